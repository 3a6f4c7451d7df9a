"""Finding the rows whose labels are likeliest wrong."""

from typing import Any

import numpy as np
import pandas as pd

from keras_textcls.data.messages import counted
from keras_textcls.data.overwriting import files_in
from keras_textcls.models.calibration import calibrate
from keras_textcls.models.decision import Decision
from keras_textcls.models.linear_branch import LinearBranch, table_capacity
from keras_textcls.models.linear_fitting import held_out_margins
from keras_textcls.models.recipe import Recipe
from keras_textcls.models.scoring import check_top
from keras_textcls.reports.listing import Listing
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.reader import Reader
from keras_textcls.text.splits import divide

FOLDS, FOLDS_OF_MANY, MANY_ROWS = 10, 4, 5000


def review(
    texts: Any,
    labels: Any = None,
    *,
    top: int = 50,
    multi_label: bool = False,
    seed: int = 0,
    **options: Any,
) -> Listing:
    """The rows whose labels are likeliest wrong, the likeliest first. It takes seconds.

    Each row is judged by a linear model that learned from the other rows, less its near copies.
    Equal texts that have different labels come first, since one of those must be wrong.

    Args:
        texts: As for `train`.
        labels: As for `train`.
        top: How many rows to give.
        multi_label: Whether a row has any number of labels.
        seed: For the folds.
        **options: Those of `read_examples`.

    Returns:
        A table with each `row`'s number from 1, its `text` and `label`, the `suggested` label and
        the `confidence` in it, the `reason`, and for a file the `place` in it. Save it,
        correct its `label` column, and give it to `train` after the data; `original` keeps each
        label as it was, so that only your corrections are applied.

    Example:
        >>> texts, labels = ktc.read_examples("sample")
        >>> labels[texts.index("My parcel has not arrived yet.")] = "billing"
        >>> ktc.review(texts, labels, top=1).table[["text", "suggested"]].values.tolist()
        [['My parcel has not arrived yet.', 'shipping']]
    """
    check_top(top)
    corpus = Reader(multi_label, options).corpus(texts, labels)
    names = corpus.class_names()
    members, probabilities = corpus.members(names), _out_of_fold(corpus, names, seed)
    if corpus.multi_label:
        confidence = doubt = abs(probabilities - members).max(1)
    else:  # Another class is suggested, however likely the row's own is.
        own, probabilities = probabilities[members], probabilities * ~members
        confidence = probabilities.max(1)
        doubt = confidence - own
    given, suggested = (
        [corpus.kind.label(row, names) for row in marks]
        for marks in (members, corpus.kind.marks(probabilities))
    )
    numbers = corpus.row_numbers()
    places = [x for _, x in corpus.source.places()] if corpus.source else [""] * len(corpus)
    rivals = _rivals(corpus, doubt)
    rows = np.lexsort((-doubt, ~np.isin(corpus.rows, list(rivals))))
    if corpus.multi_label:  # Where every label is confirmed, there is nothing else to suggest.
        rows = rows[(doubt[rows] > 0.5) | np.isin(rows, list(rivals))]
    rows = rows[:top]
    table = {
        "row": numbers[rows],
        "text": list(corpus.take(rows).each_text()),
        "label": [given[row] for row in rows],
        "suggested": [given[rivals[x]] if x in rivals else suggested[x] for x in rows],
        "confidence": confidence[rows].astype(float).round(4),
        "reason": [
            f"row {numbers[rivals[row]]} has the same text" if row in rivals else "unlike its class"
            for row in rows
        ],
        "place": [places[row] for row in rows],
        "original": [given[row] for row in rows],
    }
    headline = f"The {len(rows):,} of {len(corpus):,} rows whose labels are likeliest wrong."
    if rivals:
        headline += f" In {counted(len(rivals), 'row')}, the text also stands under another label."
    return Listing(
        headline, pd.DataFrame(table, rows), source=files_in(texts if labels is None else ())
    )


def _out_of_fold(corpus: Corpus, names: list[Any], seed: int) -> np.ndarray:
    folds = divide(corpus, FOLDS if len(corpus) <= MANY_ROWS else FOLDS_OF_MANY, seed)
    if len(folds) < 2:
        raise ValueError(
            "The rows are all copies of one text, so none can be judged by the others."
        )
    encoder, branch = (
        TextEncoder(max_words=400),
        LinearBranch(table_capacity(len(names)), len(names)),
    )
    margins = np.zeros((len(corpus), len(names)), np.float32)
    unweighted = Recipe()  # Weighing rare classes up would cast doubt on the common ones' rows.
    for fold in folds:
        rows = corpus.without(fold), fold
        margins[fold.rows] = held_out_margins(branch, *rows, encoder, names, seed, unweighted)
    decision = Decision(len(names), corpus.multi_label)
    calibrate(decision, margins, None, corpus.targets(names), None)
    return np.array(decision.probabilities(decision(margins)))


def _rivals(corpus: Corpus, doubt: np.ndarray) -> dict[int, int]:
    """For each row whose text has another label elsewhere, a row with the likelier label."""
    rows = pd.DataFrame({"text": corpus.groups, "label": corpus.label_ids, "doubt": doubt})
    rows = rows[rows.groupby("text")["label"].transform("nunique") > 1]
    rows["votes"] = -rows.groupby(["text", "label"])["label"].transform("size")
    rivals: dict[int, int] = {}
    for _, same in rows.sort_values(["votes", "doubt"]).groupby("text"):
        losers = same.index[same["label"] != same["label"].iloc[0]]
        rivals |= dict.fromkeys(losers.tolist(), int(same.index[0]))
    return rivals
