"""Scoring a classifier on labelled texts."""

import dataclasses
import os
import warnings
from pathlib import Path
from typing import Any

from keras_textcls.data.overwriting import check_report, files_in
from keras_textcls.models import promise
from keras_textcls.reports.diagnoses import diagnose, more_off_topic, trained_on, typical_rows
from keras_textcls.reports.page import name_of, write_report
from keras_textcls.reports.scores import Scores, scores_of
from keras_textcls.text.corpus import Labels
from keras_textcls.text.reader import Reader
from keras_textcls.workflows.opening import Model, opened


def evaluate(
    model: Model,
    texts: Any,
    labels: Any = None,
    *,
    report: str | os.PathLike[str] | None = None,
    off_topic: Labels | None = None,
    **options: Any,
) -> Scores:
    """Scores in all and by class. The result draws itself in a notebook.

    Args:
        model: A trained classifier or its `.keras` file.
        texts: Raw strings, or with no `labels` files, a name, a table or a `tf.data` dataset.
            Of a folder or name that has parts, the test part is read.
        labels: One for each text; for a multi-label model, a list for each.
        report: Also write an HTML page here, with plots and the most confident mistakes.
        off_topic: A label, or several, that means "none of these". For those rows abstaining is
            right. By default they are those that the model was trained or calibrated with.
        **options: Those of `read_examples`.

    Example:
        >>> ktc.evaluate(model, ["Where is my parcel?"], ["shipping"]).accuracy
        1.0
    """
    files = files_in(texts) if labels is None else []
    if report is not None:
        check_report(report, model, files)
    model = opened(model)
    options.pop("multi_label", None)  # the model knows
    corpus = Reader.for_model(model, **options).corpus(texts, labels, role="test")
    corpus, found = typical_rows(corpus)
    corpus = promise.marked(model, corpus, off_topic)
    probabilities = model.predict(corpus.each_text())
    scores = scores_of(model, corpus, probabilities, model.decision.answers(probabilities))
    found += trained_on(model, corpus) + diagnose(model, corpus, scores)
    found += more_off_topic(model, scores)
    scores = dataclasses.replace(scores, warnings=found)
    for line in found:
        warnings.warn(line, stacklevel=2)
    if report is not None:
        write_report(Path(report), model, corpus, scores, name_of(files))
    return scores
