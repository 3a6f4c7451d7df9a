"""The reports: HTML pages that need no network and run no script."""

import dataclasses
import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keras_textcls import __version__
from keras_textcls.data import atomic_path
from keras_textcls.data.messages import counted, listed
from keras_textcls.models.promise import describe_promise
from keras_textcls.reports.display import render
from keras_textcls.reports.drift import Drift, in_percent
from keras_textcls.reports.listing import Listing
from keras_textcls.reports.scores import Scores
from keras_textcls.reports.sentences import about_model, about_scores, about_threshold
from keras_textcls.text.corpus import Corpus

MISTAKES = 20
LONGEST_TABLE = 30
"""A table with more rows is set in two halves, side by side."""


def write_report(path: Path, model: Any, corpus: Corpus, scores: Scores, data: str) -> None:
    """Write a `TextClassifier`'s scores on the corpus, and its most confident mistakes.

    Args:
        data: The name of the corpus's file, if it has one.
    """
    from keras_textcls.reports import plots  # Matplotlib is slow to import

    history, rows = model.facts.history, counted(scores.rows, "labelled text")
    _write(
        path,
        "report.html",
        model,
        {"Data": f"{data}, with {rows}." if data else f"{rows}."},
        scores=scores,
        sentences=about_scores(scores),
        classes=_halves(scores.per_class.sort_values("f1", kind="stable")),
        untested=[name for name in model.class_names if name not in scores.per_class.index],
        mistakes=_mistakes(model, corpus, scores),
        curves=history and plots.training_curves(history).data_url(),
        promises=[
            plots.class_curves(scores, each).data_url()
            for each in model.facts.class_promises
            if scores.counts.support[model.class_names.index(each["label"])]
        ],
        reliability=plots.reliability(scores).data_url(),
        coverage=plots.precision_against_coverage(scores).data_url(),
    )


def write_drift_report(path: Path, model: Any, drift: Drift) -> None:
    """Write what `monitor` found for a `TextClassifier`."""
    from keras_textcls.reports import plots

    threshold = 0.0 if model.multi_label else model.threshold
    _write(
        path,
        "drift.html",
        model,
        {},
        drift=drift,
        classes=[Listing("", half) for half in _halves(in_percent(drift.classes).table)],
        phrases=in_percent(drift.phrases),
        texts=dataclasses.replace(drift.texts, shown=None),
        shares=plots.class_shares(drift.classes.table).data_url(),
        confidence=plots.confidences(drift, threshold).data_url(),
    )


def name_of(files: list[Any]) -> str:
    """The files' names without their folders, which mean nothing to a report's reader."""
    return listed((Path(x).name if x != "-" else "standard input" for x in files), 5)


def _write(path: Path, template: str, model: Any, facts: dict[str, str], **values: Any) -> None:
    facts = {"Model": about_model(model), **facts, "Threshold": about_threshold(model)}
    if promised := describe_promise(model):
        facts["Promises"] = promised
    facts["Written"] = f"On {datetime.date.today()}, by keras-textcls {__version__}."
    page = render(template, facts=facts, **values)
    with atomic_path(path) as partial:
        partial.write_text(page, encoding="utf-8")


def _halves(table: pd.DataFrame) -> list[pd.DataFrame]:
    middle = (len(table) + 1) // 2
    return [table] if len(table) <= LONGEST_TABLE else [table.iloc[:middle], table.iloc[middle:]]


def _mistakes(model: Any, corpus: Corpus, scores: Scores) -> list[dict[str, Any]]:
    """Ranked by the probability of a wrong class; multi-label: also by the doubt of a right one."""
    wrong = ~scores.right & (scores.in_scope | scores.accepted)
    mistaken = (scores.marks != scores.members) & (scores.marks | scores.multi_label)
    errors = abs(scores.probabilities - scores.members) * mistaken * wrong[:, None]
    rows = np.argsort(-errors.max(1), kind="stable")[: wrong.sum()]
    copies = pd.Series(corpus.groups[corpus.rows[rows]]).duplicated().to_numpy()
    mistakes, numbers = [], corpus.row_numbers()
    for row in rows[~copies][:MISTAKES]:
        (text,) = corpus.texts.read(corpus.rows[[row]])
        label = corpus.labels[corpus.label_ids[corpus.rows[row]]]
        explanation = model.explain(text, model.class_names[errors[row].argmax()])
        given = ", ".join(map(str, corpus.kind.named(label))) or "nothing"
        mistakes.append({"number": numbers[row], "given": given, "explanation": explanation})
    return mistakes
