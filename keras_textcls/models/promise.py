"""What users ask a model to promise, and the sentences that say what its rows showed."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from keras_textcls.data.messages import listed, quoted
from keras_textcls.models.facts import ClassPromise, Facts
from keras_textcls.models.text_model import TextModel
from keras_textcls.text.corpus import Corpus, Labels, as_labels

ByClass = Mapping[Any, float]


@dataclass(frozen=True)
class Asked:
    """The arguments `precision` and `recall`, checked.

    Attributes:
        precision: Over all the answers.
        recalls: By the index of the class, and so are `precisions`.
        names: The model's classes.
        least_threshold: The model's earlier threshold, where it must not answer more than before.
    """

    precision: float | None = None
    recalls: dict[int, float] = field(default_factory=dict)
    precisions: dict[int, float] = field(default_factory=dict)
    names: Sequence[Any] = ()
    least_threshold: float = 0.0

    @classmethod
    def of(
        cls, precision: float | ByClass | None, recall: ByClass | None, names: Sequence[Any]
    ) -> "Asked":
        check_promises(precision, recall)
        places = {str(name): place for place, name in enumerate(names)}

        def by_index(shares: Any) -> dict[int, float]:
            given = dict(shares) if hasattr(shares, "items") else {}
            for label in (label for label in given if str(label) not in places):
                raise ValueError(
                    f"A promise names {quoted(label)}, which is not a class. The classes are "
                    f"{listed(names, 8)}."
                )
            return {places[str(label)]: float(share) for label, share in given.items()}

        overall = float(precision) if isinstance(precision, numbers.Real) else None
        return cls(overall, by_index(recall), by_index(precision), names)

    def __bool__(self) -> bool:
        return bool(self.precision or self.recalls or self.precisions)

    def arguments(self) -> dict[str, Any]:
        """`precision` and `recall` as JSON holds them."""
        recall, precision = (
            {str(self.names[index]): share for index, share in each.items()} or None
            for each in (self.recalls, self.precisions)
        )
        return {"precision": precision or self.precision, "recall": recall}


def check_promises(precision: Any, recall: Any) -> None:
    if not (recall is None or hasattr(recall, "items")):
        raise ValueError(f'recall is {recall!r:.40}; name the class, as in {{"complaint": 0.95}}.')
    is_fraction = isinstance(precision, numbers.Real) and 0 < float(precision) <= 1
    if not (precision is None or is_fraction or hasattr(precision, "items")):
        raise ValueError(f"precision is {precision!r:.40}, but must be a fraction such as 0.95.")
    for measure, shares in {"precision": precision, "recall": recall}.items():
        for label, share in shares.items() if hasattr(shares, "items") else ():
            if not (isinstance(share, numbers.Real) and 0 < float(share) < 1):
                raise ValueError(
                    f"The {measure} of {quoted(label)} is {share!r:.40}, but must be a fraction "
                    "below 1, such as 0.95."
                )


def last_asked(facts: Facts) -> dict[str, Any]:
    """The `precision` and the `recall` that a model's thresholds were last set for."""
    found: dict[str, Any] = {"precision": None, "recall": None}
    for each in facts.class_promises:
        found[each["measure"]] = (found[each["measure"]] or {}) | {each["label"]: each["asked"]}
    if facts.promise:
        found["precision"] = facts.promise.get("asked", facts.promise["precision"])
    return found


def marked(model: TextModel, corpus: Corpus, labels: Labels | None = None) -> Corpus:
    """The corpus with the names that `relabel` gave, and with these off-topic labels.

    By default those are the corpus's own, or else the model's.
    """
    if labels is None:
        labels = corpus.off_topic or model.facts.off_topic_labels
    corpus = corpus.renamed(model.facts.former_names).with_off_topic(as_labels(labels))
    if not corpus.in_scope():
        raise ValueError("Every row is off-topic; add rows that have one of the model's classes.")
    return corpus


def describe_promise(model: TextModel) -> str:
    """All that the model promises, in sentences. It is empty if there is no promise."""
    lines = list(map(describe_class_promise, model.facts.class_promises))
    if promise := model.facts.promise:
        share = model.facts.off_topic_share
        what = "an agreement with the teacher" if promise.get("agreement") else "a precision"
        line = (
            f"The threshold was set for {what} of {100 * promise['precision']:g}%, on "
            f"{promise['rows']:,} rows of which {f'{share:.1%}' if share else 'none'} were "
            "off-topic."
        )
        lines.insert(0, line)
    return " ".join(lines)


def describe_class_promise(promise: ClassPromise) -> str:
    label, share = quoted(promise["label"]), f"{100 * promise['shown']:g}%"
    agreement = promise.get("agreement")
    if promise["measure"] == "recall":
        whose = "the teacher's" if agreement else "the"
        claim = f"The model finds at least {share} of {whose} texts of {label}"
    else:
        verdict = "agree with the teacher" if agreement else "are right"
        claim = f"At least {share} of the answers {label} {verdict}"
    return (
        f"{claim}, as {promise['rows']:,} of them show with 95% confidence. For that it flags "
        f"{100 * promise['flagged']:.3g}% of all texts."
    )
