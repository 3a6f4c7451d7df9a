"""Whether a new model is better than an old one, and where it is worse."""

import os
import warnings
from typing import Any

import numpy as np
import pandas as pd

from keras_textcls.classifier import TextClassifier
from keras_textcls.corpus.corpus import Corpus
from keras_textcls.corpus.reader import Reader
from keras_textcls.data import KnownColumns, is_source
from keras_textcls.loading import load_model
from keras_textcls.reports.comparison import Comparison
from keras_textcls.reports.diagnoses import trained_on
from keras_textcls.reports.listing import Listing

Model = TextClassifier | str | os.PathLike[str]
SHOWN = 20


def compare(old: Model, new: Model, texts: Any, labels: Any = None, **options: Any) -> Comparison:
    """Score two models on the same rows, with a paired test. Their classes may differ.

    As in `evaluate`, each is judged by its likeliest class, whether or not it would abstain.

    Args:
        old: A classifier or its `.keras` file.
        new: Likewise.
        texts: As for `evaluate`. Each model reads the columns that it was trained on.
        labels: As for `evaluate`.
        **options: Those of `read_examples`.

    Example:
        >>> ktc.compare(model, model, ["Is my parcel lost?"], ["shipping"]).verdict
        'unclear'
    """
    models = [x if isinstance(x, TextClassifier) else load_model(x) for x in (old, new)]
    if models[0].multi_label != models[1].multi_label:
        raise ValueError("One model is multi-label and the other is not, so they do not compare.")
    options.pop("multi_label", None)  # the models know
    corpora = _read(models, texts, labels, options)
    classes = {str(name): name for model in models for name in model.class_names}
    corpus, names = corpora[1], list(classes)
    targets = _indicators(corpus.targets(list(classes.values())), len(names))
    answers = []
    for which, model, rows in zip(("old", "new"), models, corpora, strict=True):
        for line in trained_on(model, rows):
            warnings.warn(line.replace("The model", f"The {which} model"), stacklevel=2)
        own = model.targets.predictions(model.decision.answers(model.predict(rows.each_text())))
        answers.append(np.zeros_like(targets))
        answers[-1][:, list(map(names.index, _spelled(model)))] = _indicators(
            own, model.num_classes
        )
    old_right, new_right = [(each == targets).all(1) for each in answers]
    worse, changed = _worse(names, targets, *answers), _changed(corpus, names, targets, *answers)
    return Comparison(old_right, new_right, worse, changed)


def _read(models: list[TextClassifier], texts: Any, labels: Any, options: Any) -> list[Corpus]:
    def read(model: TextClassifier) -> Corpus:
        return Reader.for_model(model, **options).corpus(texts, labels, role="test")

    columns = {KnownColumns.of(model.metadata).texts for model in models}
    if len(columns) == 1 or not (labels is None and is_source(texts)):
        return [read(models[1])] * 2
    corpora = list(map(read, models))
    if not np.array_equal(corpora[0].label_ids, corpora[1].label_ids):
        raise ValueError(
            "The models read different columns, and some rows are empty in one of them; fill or "
            "drop those rows, or give both the same --text-column."
        )
    return corpora


def _spelled(model: TextClassifier) -> list[str]:
    return list(map(str, model.class_names))


def _indicators(targets: np.ndarray, width: int) -> np.ndarray:
    return targets > 0 if targets.ndim == 2 else targets[:, None] == np.arange(width)


def _worse(names: list[str], targets: np.ndarray, old: np.ndarray, new: np.ndarray) -> Listing:
    before, now = (
        2 * (x & targets).sum(0) / np.maximum(x.sum(0) + targets.sum(0), 1) for x in (old, new)
    )
    table = pd.DataFrame({"class": names, "old_f1": before, "new_f1": now, "rows": targets.sum(0)})
    table = table.iloc[np.argsort(now - before, kind="stable")].query("new_f1 < old_f1")
    return Listing(f"Classes whose F1 fell: {len(table):,}.", table, SHOWN)


def _changed(
    corpus: Corpus, names: list[str], targets: np.ndarray, old: np.ndarray, new: np.ndarray
) -> Listing:
    gain = (new == targets).all(1).astype(int) - (old == targets).all(1)
    rows = np.flatnonzero((old != new).any(1))
    rows = rows[np.argsort(gain[rows], kind="stable")]

    def labels(indicators: np.ndarray) -> list[Any]:
        found = [[names[index] for index in np.flatnonzero(row)] for row in indicators[rows]]
        return found if corpus.multi_label else [each[0] for each in found]

    table = {
        "row": corpus.row_numbers()[rows],
        "text": list(corpus.take(rows).each_text()),
        "label": labels(targets),
        "old": labels(old),
        "new": labels(new),
        "change": [("broken", "still wrong", "fixed")[gain[row] + 1] for row in rows],
    }
    more = f" The first {SHOWN} are shown." * (len(rows) > SHOWN)
    return Listing(f"Texts whose answer changed: {len(rows):,}.{more}", pd.DataFrame(table), SHOWN)
