"""Scoring a classifier on labelled texts."""

import os
from pathlib import Path
from typing import Any

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import check_writable
from keras_textcls.fitting.corpus import Corpus
from keras_textcls.reports.page import write_report
from keras_textcls.reports.scores import Scores
from keras_textcls.workflows.sources import read_corpus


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
        texts: Raw strings, or with no `labels` a file, folder, name or `tf.data` dataset. Of a
            folder or name that has parts, the test part is read.
        report: Also write an HTML page here, with plots and the most confident mistakes.
        **options: Those of `read_examples`.
    """
    if report is not None:
        check_writable(report)
    if labels is None and isinstance(texts, str | os.PathLike):
        options.setdefault("split", "test")
    options.pop("multi_label", None)  # the model knows
    corpus = read_corpus(texts, labels, None, model.multi_label, options)
    scores = score(model, corpus)
    if report is not None:
        write_report(Path(report), model, corpus, scores)
    return scores


def score(model: TextClassifier, corpus: Corpus) -> Scores:
    targets = corpus.targets(model.class_names)
    probabilities = model.predict(corpus.each_text())
    answers = {name: each.numpy() for name, each in model.decision.answers(probabilities).items()}
    predictions = answers["selected" if model.multi_label else "index"].astype(targets.dtype)
    return Scores(model.class_names, targets, predictions, probabilities, answers["accepted"])
