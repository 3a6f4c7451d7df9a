"""What a model's threshold was set for. The promise stays only while the threshold does."""

from collections.abc import Sequence
from typing import Any

from keras_textcls.models.text_model import TextModel
from keras_textcls.text.corpus import Corpus, Labels, as_labels


def marked(model: TextModel, corpus: Corpus, labels: Labels | None = None) -> Corpus:
    """The corpus with these off-topic labels; by default with its own, or else the model's."""
    if labels is None:
        labels = corpus.off_topic or model.facts.off_topic_labels
    corpus = corpus.with_off_topic(as_labels(labels))
    if not corpus.in_scope():
        raise ValueError("Every row is off-topic; add rows that have one of the model's classes.")
    return corpus


def record(model: TextModel, labels: Sequence[Any], share: float = 0.0) -> None:
    """Remember the off-topic labels, and forget any promise, since the threshold is a new one."""
    model.facts.forget("off_topic", "promise")
    if labels:
        model.facts.off_topic = {"labels": list(labels), "share": share}


def record_calibration(model: TextModel, rows: Corpus, precision: float | None) -> None:
    """Remember that the threshold was set on these rows, and for which precision."""
    record(model, rows.off_topic, float(rows.is_off_topic().mean()))
    if precision is not None:
        model.facts.promise = {"precision": float(precision), "rows": len(rows)}


def describe_promise(model: TextModel) -> str:
    """In a sentence, which is empty if no precision was asked for."""
    if not (promise := model.facts.promise):
        return ""
    share = model.facts.off_topic_share
    what = "an agreement with the teacher" if promise.get("agreement") else "a precision"
    return (
        f"The threshold was set for {what} of {100 * promise['precision']:g}%, on "
        f"{promise['rows']:,} rows of which {f'{share:.1%}' if share else 'none'} were off-topic."
    )
