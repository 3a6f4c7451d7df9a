"""Two models on the same rows: the result of `compare`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from keras_textcls.reports.display import Shown
from keras_textcls.reports.listing import Listing
from keras_textcls.reports.measures import Counts

SIGNIFICANCE = 0.05
ROUNDS, SWAPS = 50, 100
"""The permutation test swaps the models' answers this many times in each round."""
SHOWN = 20


class Side(NamedTuple):
    """One model's figures, as `evaluate` gives them."""

    accuracy: float
    coverage: float
    precision: float | None

    def described(self) -> str:
        if self.precision is None:
            return "answers none of the texts"
        return f"answers {self.coverage:.1%} of the texts, with a precision of {self.precision:.1%}"


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Shown):
    """Draws itself in a notebook, and prints as tables.

    Attributes:
        class_names: Those of both models.
        targets: For each row and class, whether the row has that class.
        answers: The old model's and the new one's, in the same form.
        changed: The texts that got another answer, with those that broke first.
        old: The first model's `accuracy`, `coverage` and `precision`.
        new: The second's.
        skewed: Whether some class is rare, so that the verdict weighs macro-F1 too.
        off_topic_rows: With any, a row is right if it is answered rightly or rightly abstained on.
        copies: How many rows were left out as copies of others.
        measure: `"accuracy"`, or `"agreement"` if the labels are a teacher's answers.
        warnings: What makes the comparison less than fair.
    """

    class_names: list[str]
    targets: np.ndarray
    answers: Sequence[np.ndarray]
    changed: Listing
    old: Side
    new: Side
    skewed: bool = False
    off_topic_rows: int = 0
    copies: int = 0
    measure: str = "accuracy"
    warnings: Sequence[str] = ()

    @property
    def old_accuracy(self) -> float:
        return self.old.accuracy

    @property
    def new_accuracy(self) -> float:
        return self.new.accuracy

    @property
    def old_macro_f1(self) -> float:
        return float(self._counts[0].macro_f1)

    @property
    def new_macro_f1(self) -> float:
        return float(self._counts[1].macro_f1)

    @cached_property
    def old_right(self) -> np.ndarray:
        return np.asarray((self.answers[0] == self.targets).all(1))

    @cached_property
    def new_right(self) -> np.ndarray:
        return np.asarray((self.answers[1] == self.targets).all(1))

    @property
    def fixed(self) -> int:
        return int((self.new_right & ~self.old_right).sum())

    @property
    def broken(self) -> int:
        return int((self.old_right & ~self.new_right).sum())

    @cached_property
    def _counts(self) -> list[Counts]:
        return [Counts.of(self.targets, each) for each in self.answers]

    @cached_property
    def worse(self) -> Listing:
        """The classes whose F1 fell, the largest fall first."""
        old, new = self._counts
        table = {"class": self.class_names, "old_f1": old.f1, "new_f1": new.f1, "rows": old.support}
        fell = pd.DataFrame(table).iloc[np.argsort(new.f1 - old.f1, kind="stable")]
        fell = fell.query("new_f1 < old_f1")
        return Listing(f"Classes whose F1 fell: {len(fell):,}.", fell, SHOWN, self.changed.source)

    @cached_property
    def p_value(self) -> float:
        """The chance of so large a lead, if each row's two answers could as well be swapped.

        For the accuracy alone, that is McNemar's exact test. On skewed classes the lead takes in
        macro-F1, and the swaps are drawn at random (Yeh 2000).
        """
        if not self.skewed:
            differing = self.fixed + self.broken
            return float(scipy.stats.binomtest(self.fixed, differing).pvalue) if differing else 1.0
        random, reached = np.random.default_rng(0), 0
        for _ in range(ROUNDS):
            swapped = random.random((SWAPS, self._changes[0].shape[0])) < 0.5
            reached += int(np.sum(abs(self._leads(swapped)) >= abs(self._lead) - 1e-12))
        return (reached + 1) / (ROUNDS * SWAPS + 1)

    @cached_property
    def _changes(self) -> list[Any]:
        """What each row with a new answer adds to the right rows, the hits and the picks."""
        rows = (self.answers[0] != self.answers[1]).any(1)
        picks = self.answers[1][rows].astype(np.int8) - self.answers[0][rows]
        right = self.new_right[rows, None].astype(np.int8) - self.old_right[rows, None]
        changes = right, picks * self.targets[rows], picks
        return [scipy.sparse.csr_array(each, dtype=float) for each in changes]

    def _leads(self, swapped: np.ndarray) -> np.ndarray:
        """For each choice of rows to swap, the new model's lead in accuracy plus macro-F1."""
        right, hits, picks = (swapped @ each for each in self._changes)
        old, new = self._counts
        before = Counts(old.hits + hits, old.picks + picks, old.support)
        now = Counts(new.hits - hits, new.picks - picks, new.support)
        lead = (self.fixed - self.broken - 2 * right[:, 0]) / len(self.targets)
        return np.asarray(lead + self.skewed * (now.macro_f1 - before.macro_f1))

    @cached_property
    def _lead(self) -> float:
        return float(self._leads(np.zeros((1, self._changes[0].shape[0])))[0])

    @property
    def verdict(self) -> str:
        """`"better"`, `"worse"` or `"unclear"`, of the new model."""
        if self.p_value >= SIGNIFICANCE:
            return "unclear"
        return "better" if self._lead > 0 else "worse"

    def headline(self) -> str:
        line = f"The new model is {self.verdict}"
        if self.verdict == "unclear":
            line = "These rows do not show either model to be better"
        line += f", by {self.measure} and macro-F1 together" * self.skewed
        right = "rightly answered or rightly abstained on" if self.off_topic_rows else self.measure
        line += (
            f" (p = {self.p_value:.2g}): {right} {self.old_right.mean():.1%} before and "
            f"{self.new_right.mean():.1%} now, macro-F1 {self.old_macro_f1:.1%} before and "
            f"{self.new_macro_f1:.1%} now, on {len(self.targets):,} rows"
        )
        line += f", of which {self.off_topic_rows:,} are off-topic" * bool(self.off_topic_rows)
        line += f". It fixes {self.fixed:,} and breaks {self.broken:,}."
        return line + f" Copies count once, which leaves out {self.copies:,}." * bool(self.copies)

    def parts(self) -> list[str | Shown]:
        abstaining = f"The old model {self.old.described()}. The new one {self.new.described()}."
        return [self.headline(), abstaining, self.worse, self.changed]

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the texts that changed, as `Listing.save` does."""
        self.changed.save(path, overwrite=overwrite)

    def to_dict(self) -> dict[str, Any]:
        sides = {"old": self.old._asdict(), "new": self.new._asdict()}
        names = ["old_macro_f1", "new_macro_f1", "fixed", "broken", "p_value", "verdict"]
        return {
            "rows": len(self.targets),
            **{f"{which}_{x}": side[x] for x in Side._fields for which, side in sides.items()},
            **{
                x: getattr(self, x)
                for x in (*names, "measure", "skewed", "off_topic_rows", "copies")
            },
            **{name: list(getattr(self, name)) for name in ("warnings", "worse", "changed")},
        }
