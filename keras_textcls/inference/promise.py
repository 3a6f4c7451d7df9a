"""What a model's threshold was set for, as its metadata keeps it.

`metadata["off_topic"]` has the `labels` that mean "none of these", and their `share` of the rows
that the model was calibrated on. `metadata["promise"]` has the `precision` that was asked for and
the number of those `rows`. With `agreement`, their labels were a teacher's. It is there only
while the threshold is the one that they gave.
"""

from collections.abc import Sequence
from typing import Any

from keras_textcls.corpus.corpus import Corpus, Labels, as_labels
from keras_textcls.models.text_model import TextModel

OFF_TOPIC, PROMISE = "off_topic", "promise"


def off_topic_labels(model: TextModel) -> tuple[Any, ...]:
    return tuple(model.metadata.get(OFF_TOPIC, {}).get("labels", ()))


def marked(model: TextModel, corpus: Corpus, labels: Labels | None = None) -> Corpus:
    """The corpus with these off-topic labels; by default with its own, or else the model's."""
    if labels is None:
        labels = corpus.off_topic or off_topic_labels(model)
    corpus = corpus.with_off_topic(as_labels(labels))
    if not corpus.in_scope():
        raise ValueError("Every row is off-topic; add rows that have one of the model's classes.")
    return corpus


def record(model: TextModel, labels: Sequence[Any], share: float = 0.0) -> None:
    """Remember the off-topic labels, and forget any promise, since the threshold is a new one."""
    for name in (OFF_TOPIC, PROMISE):
        model.metadata.pop(name, None)
    if labels:
        model.metadata[OFF_TOPIC] = {"labels": list(labels), "share": share}


def record_calibration(model: TextModel, rows: Corpus, precision: float | None) -> None:
    """Remember that the threshold was set on these rows, and for which precision."""
    record(model, rows.off_topic, float(rows.is_off_topic().mean()))
    if precision is not None:
        model.metadata[PROMISE] = {"precision": float(precision), "rows": len(rows)}


def promised_share(model: TextModel) -> float:
    """The share of off-topic texts that the threshold allows for."""
    return float(model.metadata.get(OFF_TOPIC, {}).get("share", 0.0))


def describe_promise(model: TextModel) -> str:
    """In a sentence, which is empty if no precision was asked for."""
    if not (promise := model.metadata.get(PROMISE)):
        return ""
    share = promised_share(model)
    what = "an agreement with the teacher" if promise.get("agreement") else "a precision"
    return (
        f"The threshold was set for {what} of {100 * promise['precision']:g}%, on "
        f"{promise['rows']:,} rows of which {f'{share:.1%}' if share else 'none'} were off-topic."
    )
