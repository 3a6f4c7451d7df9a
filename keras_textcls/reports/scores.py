"""How well a model did on labelled texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Group
from rich.table import Table

from keras_textcls.data.messages import counted, quoted
from keras_textcls.models.balance import is_skewed
from keras_textcls.models.intervals import wilson
from keras_textcls.reports.display import Shown, plain
from keras_textcls.reports.measures import Counts
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.label_kinds import NO_CLASS, kind_of
from keras_textcls.text.near_copies import count_copies

LARGEST_MATRIX = 15
CALIBRATION_BINS = 15
FEWEST_MISSED = 3
"""A class with fewer rows can be missed by chance, so the headline does not name it."""
FOLD_VARIANCE = 1.6
"""Folds share their training rows, so their errors are not independent, and a plain interval is
too narrow (Bates, Hastie and Tibshirani 2024). This widens it by about a quarter."""


@dataclass(frozen=True, repr=False, eq=False)
class Scores(Shown):
    """Scores in all and by class. Draws itself in a notebook, and prints as tables.

    The scores judge the model's class for every row, whether or not it abstains;
    `coverage` and `precision` say what abstaining does. A multi-label row is right when exactly
    its labels are selected.

    Off-topic rows have no right class, so the accuracy and the scores by class leave them out.
    They count in `coverage` and `precision`, where an answer to one is wrong. In multi-label data
    they are simply rows with no labels.

    Attributes:
        class_names: The model's classes.
        targets: Each row's class index, or -1 if it is off-topic; multi-label: 0s and 1s.
        predictions: The model's, in the same form.
        probabilities: `(rows, classes)`.
        accepted: Whether the model answered each row.
        folds: Above 1, the rows were scored by cross-validation.
        copies: The rows that are near copies of others, and so add nothing to the evidence.
        by_teacher: Whether the labels are a teacher's answers, so that the scores are agreement.
        warnings: What these rows show to be wrong with the model, or with the test.
    """

    class_names: list[Any]
    targets: np.ndarray
    predictions: np.ndarray
    probabilities: np.ndarray
    accepted: np.ndarray
    folds: int = 1
    copies: int = 0
    warnings: Sequence[str] = ()
    by_teacher: bool = False
    macro = "scores"

    @property
    def rows(self) -> int:
        return len(self.targets)

    @property
    def multi_label(self) -> bool:
        return self.targets.ndim == 2

    @cached_property
    def members(self) -> np.ndarray:
        """The targets, as a truth value for each row and class."""
        return kind_of(self.multi_label).members(self.targets, len(self.class_names))

    @cached_property
    def marks(self) -> np.ndarray:
        """The predictions, in the same form."""
        return kind_of(self.multi_label).members(self.predictions, len(self.class_names))

    @cached_property
    def in_scope(self) -> np.ndarray:
        """Whether each row is not off-topic."""
        return np.ones(self.rows, bool) if self.multi_label else self.targets != NO_CLASS

    @cached_property
    def counts(self) -> Counts:
        """Each class's hits, picks and support, among the rows that are in scope."""
        return Counts.of(self.members[self.in_scope], self.marks[self.in_scope])

    @cached_property
    def right(self) -> np.ndarray:
        """Whether each row's prediction is right. An off-topic row's never is."""
        return (self.targets == self.predictions).reshape(self.rows, -1).all(1)

    @property
    def accuracy(self) -> float:
        return float(self.right[self.in_scope].mean())

    @property
    def distinct_rows(self) -> float:
        """About how many of the rows that are in scope are no copies of others."""
        return (self.rows - self.copies) * float(self.in_scope.mean())

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, for as many independent rows as these are worth."""
        rows = self.distinct_rows / (FOLD_VARIANCE if self.folds > 1 else 1)
        low, high = np.clip(wilson(self.accuracy, rows, 0.975), 0, 1)
        return min(float(low), self.accuracy), max(float(high), self.accuracy)

    @property
    def macro_f1(self) -> float:
        """The mean over the classes that occur, among the labels or the predictions."""
        return float(self.counts.macro_f1)

    @property
    def skewed(self) -> bool:
        """Whether some class is so rare that a high accuracy could hide missing it."""
        return is_skewed(self.counts.support, self.rows, self.multi_label)

    @property
    def ranking_score(self) -> float:
        """What models are ranked by: the accuracy, or on skewed classes its mean with macro-F1."""
        return (self.accuracy + self.macro_f1) / 2 if self.skewed else self.accuracy

    @property
    def ranking_noise(self) -> float:
        """Half the width of the 95% interval around `ranking_score`."""
        half = float(np.diff(self.accuracy_interval)[0]) / 2
        return (half + 1.96 * self.counts.macro_f1_error) / 2 if self.skewed else half

    @property
    def micro_f1(self) -> float:
        return float(Counts(*np.sum(self.counts, 1)).f1)

    @property
    def coverage(self) -> float:
        return float(self.accepted.mean())

    @property
    def answered_accuracy(self) -> float | None:
        return float(self.right[self.accepted].mean()) if self.accepted.any() else None

    @property
    def precision(self) -> float | None:
        """The share of the answers that are right; multi-label: of the selected labels."""
        given = self.marks & self.accepted[:, None]
        return float(self.members[given].mean()) if given.any() else None

    @property
    def off_topic_share(self) -> float:
        return float(np.mean(~self.in_scope))

    @property
    def in_scope_coverage(self) -> float:
        """The share of the texts that have a class and get an answer, of all that have a class."""
        return float(self.accepted[self.in_scope].mean())

    @property
    def off_topic_abstained(self) -> float | None:
        """The share of the off-topic texts that rightly get no answer, if there are any."""
        return float(np.mean(~self.accepted[~self.in_scope])) if self.off_topic_share else None

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """`precision`, `recall`, `f1` and `support` of each class that occurs."""
        table = {x: getattr(self.counts, x) for x in ("precision", "recall", "f1", "support")}
        names = pd.Index(self.class_names, dtype=object, name="class")
        return pd.DataFrame(table, names)[self.counts.occurs]

    @cached_property
    def confusion(self) -> np.ndarray | None:
        """Counts, with true classes down and predicted ones across. Not for multi-label data."""
        if self.multi_label:
            return None
        counts = np.zeros((len(self.class_names),) * 2, int)
        np.add.at(counts, (self.targets[self.in_scope], self.predictions[self.in_scope]), 1)
        return counts

    @property
    def shows_matrix(self) -> bool:
        return not self.multi_label and len(self.class_names) <= LARGEST_MATRIX

    def confusions(self, top: int = 15) -> list[tuple[Any, Any, int]]:
        """The most frequent mistakes, as true class, predicted class and count."""
        if self.multi_label:
            return []
        pairs = pd.DataFrame({"true": self.targets, "predicted": self.predictions})
        counts = pairs[~self.right & self.in_scope].value_counts().head(top).items()
        return [(self.class_names[a], self.class_names[b], count) for (a, b), count in counts]

    def claims(self) -> tuple[np.ndarray, np.ndarray]:
        """Each confidence and whether it came true: one a row; multi-label: one a row and class."""
        claimed = self.marks | self.multi_label
        return self.probabilities[claimed], self.members[claimed]

    def reliability(self) -> pd.DataFrame:
        """Mean `confidence`, share `right` and `count` in equal-width bins of confidence."""
        confidence, right = self.claims()
        bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        groups = pd.DataFrame({"confidence": confidence, "right": right}).groupby(bins)
        return groups.mean().assign(count=groups.size())

    @property
    def calibration_error(self) -> float:
        """The expected calibration error: the mean gap between confidence and accuracy."""
        bins = self.reliability()
        return float(np.average(abs(bins["confidence"] - bins["right"]), weights=bins["count"]))

    def summary(self) -> dict[str, Any]:
        names = ["rows", "accuracy", "accuracy_interval", "macro_f1", "micro_f1"]
        names += ["calibration_error", "coverage", "answered_accuracy", "folds", "precision"]
        names += ["off_topic_share", "in_scope_coverage", "off_topic_abstained"]
        figures = {name: getattr(self, name) for name in names}
        return figures | {"accuracy_interval": list(self.accuracy_interval)}  # JSON has no tuples.

    def to_dict(self) -> dict[str, Any]:
        word = "agreement" if self.by_teacher else "accuracy"
        return {name.replace("accuracy", word): x for name, x in self.summary().items()} | {
            "classes": self.class_names,
            "warnings": list(self.warnings),
            "per_class": self.per_class.rename(index=str).to_dict("index"),
            "confusion": None if self.confusion is None else self.confusion.tolist(),
        }

    def missed(self) -> str:
        """On skewed classes, a sentence on those that are mostly missed. It may be empty."""
        hits, _, support = self.counts
        poor = np.flatnonzero((2 * hits < support) & (support >= FEWEST_MISSED))
        if not (self.skewed and len(poor)):
            return ""
        worst = poor[wilson(self.counts.recall[poor], support[poor], 0.975)[1].argmin()]
        line = (
            f"But it finds only {self.counts.recall[worst]:.0%} of the class "
            f"{quoted(self.class_names[worst])} ({hits[worst]:,} of {support[worst]:,} rows)"
        )
        return (
            line + f", and under half of {counted(len(poor) - 1, 'other')}" * (len(poor) > 1) + "."
        )

    def headline(self) -> str:
        low, high = self.accuracy_interval
        name = "Exact match" if self.multi_label else "Accuracy"
        line = f"{'Agreement with the teacher' if self.by_teacher else name} {self.accuracy:.1%} "
        line += f"(95% interval {low:.1%} to {high:.1%}), macro-F1 {self.macro_f1:.1%}, "
        line += f"on {self.in_scope.sum():,} {'in-scope rows' if self.off_topic_share else 'rows'}"
        line += f" in {self.folds} folds." if self.folds > 1 else "."
        if self.off_topic_share:
            line += (
                f" Answers {self.in_scope_coverage:.1%} of them, and abstains on "
                f"{self.off_topic_abstained:.1%} of the {np.sum(~self.in_scope):,} off-topic ones "
                f"({self.off_topic_share:.1%} of all)."
            )
            if self.precision is not None:
                line += f" {self.precision:.1%} of all its answers are right."
        elif self.coverage < 1 and self.answered_accuracy is not None and not self.multi_label:
            line += f" Answers {self.coverage:.1%} of them, {self.answered_accuracy:.1%} rightly."
        return f"{line} {self.missed()}".strip()

    def __rich__(self) -> Group:
        classes = _table("class", "precision", "recall", "f1", "support")
        for name, precision, recall, f1, support in self.per_class.itertuples():
            classes.add_row(
                plain(name), *map("{:.1%}".format, (precision, recall, f1)), f"{support:,}"
            )
        if self.confusion is not None and self.shows_matrix:
            numbers = [str(number + 1) for number in range(len(self.class_names))]
            mistakes = _table("true \\ predicted", *numbers)
            for number, name, row in zip(numbers, self.class_names, self.confusion, strict=True):
                mistakes.add_row(plain(f"{number:>2} {name}"), *map(str, row))
        else:
            mistakes = _table("true", "predicted", "rows")
            for row in self.confusions():
                mistakes.add_row(*map(plain, row))
        parts: list[Any] = [plain(self.headline()), "", classes]
        return Group(*parts, "", mistakes) if mistakes.rows else Group(*parts)


def scores_of(model: Any, corpus: Corpus, probabilities: Any, answers: dict[str, Any]) -> Scores:
    """Score a `TextClassifier`'s probabilities for the corpus, and the answers made of them."""
    return Scores(
        model.class_names,
        corpus.targets(model.class_names),
        model.targets.predictions(answers),
        np.asarray(probabilities),
        np.asarray(answers["accepted"]),
        copies=count_copies(corpus),
        by_teacher=is_by_teacher(corpus),
    )


def plain_scores(probabilities: np.ndarray, held: Corpus, names: list[Any]) -> Scores:
    """Score probabilities that come with no thresholds. An unusable answer counts as a guess."""
    probabilities, accepted = np.nan_to_num(probabilities), np.ones(len(held), bool)
    predictions = held.kind.as_targets(held.kind.marks(probabilities))
    return Scores(names, held.targets(names), predictions, probabilities, accepted)


def is_by_teacher(corpus: Corpus) -> bool:
    """Whether the rows were read from a file of a teacher's answers."""
    return any(x.worksheet == "answers" for x in (corpus.source.tables if corpus.source else ()))


def _table(first: str, *others: str) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1))
    table.add_column(first, overflow="fold")
    for name in others:
        table.add_column(name, justify="right", overflow="fold")
    return table
