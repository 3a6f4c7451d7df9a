"""The table of texts to label: some chosen to teach a model, and some random ones to test it."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from keras_textcls.data.formulas import guarded
from keras_textcls.data.overwriting import files_in
from keras_textcls.reports.listing import Listing
from keras_textcls.text import sketches
from keras_textcls.text.corpus import chunked
from keras_textcls.text.reader import Reader
from keras_textcls.text.sampling import Sample, without_copies

Rows = list[tuple[int, str]]
"""Texts, each after the number of its row."""

RANDOM_SHARE = 0.3
"""Of a table to label. Only these rows can measure a model, since the others are hard ones."""
CANDIDATES = 4
"""For each text that is asked for, how many of the most uncertain are considered."""
VARIETY = 1.0
"""The penalty for resembling a text that is already chosen. Uncertainty is scaled from 0 to 1."""
CHUNK_ROWS = 8192


def suggest(
    model: Any,
    source: Any,
    top: int,
    *,
    random: bool = False,
    seed: int = 0,
    exclude: Any = None,
    **options: Any,
) -> Listing:
    """For a `TextClassifier`. Only the candidates so far are held in memory.

    Args:
        random: Draw all the rows at random, copies included, to measure accuracy on.
        seed: For the rows that are drawn at random.
        exclude: Texts to leave out, or files of them, such as the lists of earlier rounds.
    """
    excluded = sketches.groups_of(() if exclude is None else Reader().unlabelled(exclude))
    # The two kinds of table draw different rows, since one may test a model that learned the other.
    sample = Sample(top, seed if random else f"suggest {seed}")
    unsure: list[tuple[float, tuple[int, str]]] = []
    count = 0
    for chunk in chunked(Reader.for_model(model, **options).unlabelled(source), CHUNK_ROWS):
        groups = sketches.groups_of(chunk)
        wanted = np.array([bool(text.strip()) for text in chunk]) & ~np.isin(groups, excluded)
        if not random:
            # A list that lost its other columns is trained on with its guarding apostrophes.
            for spelling in (groups, sketches.groups_of(map(guarded, chunk))):
                wanted &= ~sketches.has_met(model.seen, spelling)
        rows = list(itertools.compress(enumerate(chunk, count + 1), wanted))
        count += len(chunk)
        sample.add(rows)
        if not random:
            unsure = _least_sure(model, unsure, rows, CANDIDATES * top)
    if not count:
        raise ValueError("There are no texts to choose from.")
    if random:
        table = _table(model, [], sample.rows())
        headline = f"A random sample of {len(table):,} texts, of {count:,}."
    else:
        table = to_label(model, _varied([row for _, row in unsure], top), sample.rows(), top)
        # Spread the random rows evenly, since people often stop before the end.
        places = table.assign(n=table.index).groupby("picked")["n"].rank(pct=True)
        table = table.iloc[np.argsort(places, kind="stable")].reset_index(drop=True)
        headline = (
            f"{len(table):,} texts to label, of {count:,}: {sum(table['picked'] == 'chosen'):,} "
            "that the model is least sure of, and the rest at random to measure it."
        )
    if model.multi_label:
        headline += " Put | between a text's labels, and write [] if it has none."
    return Listing(headline, table, source=files_in(source, exclude))


def to_label(model: Any, chosen: Rows, drawn: Rows, top: int) -> pd.DataFrame:
    """At most `top` distinct texts: the first of `chosen`, and then the first of `drawn`."""
    drawn = without_copies(drawn)[: int(RANDOM_SHARE * min(top, len(chosen)))]
    return _table(model, without_copies(drawn + chosen)[len(drawn) : top], drawn)


def _table(model: Any, chosen: Rows, drawn: Rows) -> pd.DataFrame:
    """A random row shows no answer of the model, which would sway the label that judges it."""
    suggested, confidence = [], []
    if chosen:
        answers = model.decision.answers(model.predict([text for _, text in chosen]))
        confidence = np.asarray(answers["confidence"], float).round(4).tolist()
        answers["accepted"] = [True] * len(chosen)
        suggested = model.targets.labels(answers, model.class_names)
    table = {
        "text": pd.Series([text for _, text in chosen + drawn], dtype=object),
        "label": "",
        "suggested": pd.Series(suggested + [""] * len(drawn), dtype=object),
        "confidence": confidence + [np.nan] * len(drawn),
        "row": [row for row, _ in chosen + drawn],
        "picked": ["chosen"] * len(chosen) + ["random"] * len(drawn),
    }
    return pd.DataFrame(table)


def _least_sure(
    model: Any, kept: list[tuple[float, tuple[int, str]]], rows: Rows, most: int
) -> list[tuple[float, tuple[int, str]]]:
    """Of `kept` and `rows`, the distinct texts that are nearest to getting another answer."""
    probabilities = model.predict([text for _, text in rows])
    if model.multi_label:
        leads = abs(probabilities - model.decision.bars()).min(1)
    else:
        weighed = probabilities * model.decision.favour.numpy()
        leads = np.diff(np.partition(weighed, -2, 1)[:, -2:])[:, 0] / weighed.sum(1)
    lead_of = {row: lead for lead, row in [*kept, *zip(leads.tolist(), rows, strict=True)]}
    return sorted((lead_of[row], row) for row in without_copies(lead_of))[:most]


def _varied(rows: Rows, count: int) -> Rows:
    """One by one, the most uncertain text that is unlike those already chosen."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    if not rows:
        return []
    reader = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
    vectors = reader.fit_transform(text[:2000] for _, text in rows)
    across = vectors.T.tocsr()
    cost, likeness, chosen = np.linspace(0, 1, len(rows)), np.zeros(len(rows)), []
    for _ in range(min(count, len(rows))):
        best = int(np.argmin(cost + VARIETY * likeness**2 / (1.01 - likeness)))
        chosen.append(rows[best])
        cost[best] = np.inf
        likeness = np.maximum(likeness, (vectors[best] @ across).toarray()[0].clip(max=1))
    return chosen
