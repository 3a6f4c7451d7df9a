"""Scoring a classifier on labelled texts."""

import dataclasses
import os
import warnings
from pathlib import Path
from typing import Any

from keras_textcls.classifier import TextClassifier
from keras_textcls.corpus.reader import Reader
from keras_textcls.data import check_writable
from keras_textcls.reports.diagnoses import diagnose, trained_on
from keras_textcls.reports.page import write_report
from keras_textcls.reports.scores import Scores, score


def evaluate(
    model: TextClassifier,
    texts: Any,
    labels: Any = None,
    *,
    report: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Scores:
    """Scores in all and by class. The result draws itself in a notebook.

    Args:
        model: A trained classifier.
        texts: Raw strings, or with no `labels` files, a name, a table or a `tf.data` dataset.
            Of a folder or name that has parts, the test part is read.
        labels: One for each text; for a multi-label model, a list for each.
        report: Also write an HTML page here, with plots and the most confident mistakes.
        **options: Those of `read_examples`.

    Example:
        >>> ktc.evaluate(model, ["Where is my parcel?"], ["shipping"]).accuracy
        1.0
    """
    if report is not None:
        check_writable(report)
    options.pop("multi_label", None)  # the model knows
    corpus = Reader.for_model(model, **options).corpus(texts, labels, role="test")
    scores = score(model, corpus)
    found = [*trained_on(model, corpus), *diagnose(model, corpus, scores)]
    scores = dataclasses.replace(scores, warnings=found)
    for line in found:
        warnings.warn(line, stacklevel=2)
    if report is not None:
        write_report(Path(report), model, corpus, scores)
    return scores
