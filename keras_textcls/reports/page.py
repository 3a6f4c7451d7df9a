"""The report: one HTML page that needs no network and runs no script."""

from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.corpus.corpus import Corpus
from keras_textcls.data import atomic_path
from keras_textcls.reports.display import render
from keras_textcls.reports.scores import Scores

MISTAKES = 20


def write_report(path: Path, model: Any, corpus: Corpus, scores: Scores) -> None:
    """Write a `TextClassifier`'s scores on the corpus, and its most confident mistakes."""
    from keras_textcls.reports import plots  # Matplotlib is slow to import

    # The probability of what is not so; multi-label: also the doubt about what is.
    if scores.multi_label:
        errors = np.abs(scores.probabilities - scores.targets) * (
            scores.predictions != scores.targets
        )
    else:
        errors = scores.probabilities * ~scores.right[:, None]
    mistakes = []
    for row in np.argsort(-errors.max(1), kind="stable")[: min(MISTAKES, (~scores.right).sum())]:
        (text,) = corpus.texts.read(corpus.rows[[row]])
        label = corpus.labels[corpus.label_ids[corpus.rows[row]]]
        explanation = model.explain(text, model.class_names[errors[row].argmax()])
        given = ", ".join(map(str, label)) or "nothing" if scores.multi_label else label
        mistakes.append({"number": row + 1, "given": given, "explanation": explanation})
    history = model.metadata.get("history")
    page = render(
        "report.html",
        scores=scores,
        mistakes=mistakes,
        training_warnings=model.metadata.get("warnings", []),
        curves=history and plots.training_curves(history).data_url(),
        reliability=plots.reliability(scores).data_url(),
        coverage=plots.precision_against_coverage(scores).data_url(),
    )
    with atomic_path(path) as partial:
        partial.write_text(page, encoding="utf-8")
