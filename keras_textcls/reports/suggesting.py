"""Choosing texts to label: those that would teach a model most, or a random sample to test it."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from keras_textcls.data import is_source
from keras_textcls.data.formulas import guarded
from keras_textcls.reports.listing import Listing
from keras_textcls.text import sketches
from keras_textcls.text.corpus import chunked
from keras_textcls.text.reader import Reader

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
        random: Draw every row with the same chance, to measure accuracy on.
        seed: For that draw.
        exclude: Texts to leave out, or files of them, such as the lists of earlier rounds.
    """
    reader = Reader.for_model(model, **options)
    excluded = sketches.groups_of(() if exclude is None else Reader().unlabelled(exclude))
    inbox = _Inbox(reader.unlabelled(source), excluded)
    if random:
        table = _random_sample(inbox, top, seed)
        headline = f"A random sample of {len(table):,} texts, of {inbox.rows:,}."
    else:
        table = _most_useful(model, inbox, top)
        headline = f"The {len(table):,} texts most worth labelling, of {inbox.rows:,}."
    if model.multi_label:
        headline += " Put | between a text's labels, and write [] if it has none."
    return Listing(headline, table, source=source if is_source(source) else None)


class _Inbox:
    """The texts in chunks, with their row numbers, but for the empty and the excluded ones."""

    def __init__(self, texts: Iterable[str], excluded: np.ndarray) -> None:
        self._texts, self._excluded = texts, excluded
        self.rows = 0

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for chunk in chunked(self._texts, CHUNK_ROWS):
            numbers, groups = self.rows + 1 + np.arange(len(chunk)), sketches.groups_of(chunk)
            texts = pd.Series(chunk, dtype=object)
            self.rows += len(chunk)
            wanted = (texts.str.strip() != "") & ~np.isin(groups, self._excluded)
            yield pd.DataFrame({"row": numbers, "text": texts, "group": groups})[wanted]
        if not self.rows:
            raise ValueError("There are no texts to choose from.")


def _random_sample(inbox: _Inbox, top: int, seed: int) -> pd.DataFrame:
    """Copies stay, since they are traffic too. The order is random, so any top part is a sample."""
    random, kept = np.random.default_rng(seed), pd.DataFrame()
    for found in inbox:
        found = found.assign(draw=random.random(len(found)))
        kept = (pd.concat([kept, found]) if len(kept) else found).nsmallest(top, "draw")
    return pd.DataFrame({"text": list(kept["text"]), "label": "", "random_row": list(kept["row"])})


def _most_useful(model: Any, inbox: _Inbox, top: int) -> pd.DataFrame:
    kept = pd.DataFrame()
    for found in inbox:
        # A list that lost its other columns is trained on with its guarding apostrophes.
        spellings = found["group"].to_numpy(), sketches.groups_of(map(guarded, found["text"]))
        found = found[~np.any([sketches.has_met(model.seen, x) for x in spellings], 0)]
        found = found.assign(lead=_leads(model, model.predict(list(found["text"]))))
        kept = pd.concat([kept, found]) if len(kept) else found
        kept = kept.drop_duplicates("group").nsmallest(CANDIDATES * top, "lead")
    chosen = kept.iloc[_varied(list(kept["text"]), top)]
    probabilities = model.predict(list(chosen["text"]))
    likeliest = [model.class_names[index] for index in probabilities.argmax(1)]
    table = {
        "text": list(chosen["text"]),
        "label": "",
        "suggested": model.labels_for(probabilities) if model.multi_label else likeliest,
        "confidence": probabilities.max(1).astype(float).round(4),
        "row": list(chosen["row"]),
    }
    return pd.DataFrame(table)


def _leads(model: Any, probabilities: np.ndarray) -> np.ndarray:
    """How far each text is from getting another answer."""
    if model.multi_label:
        return np.asarray(abs(probabilities - model.decision.class_thresholds.numpy()).min(1))
    best = np.partition(probabilities, -2, 1)
    return np.asarray(best[:, -1] - best[:, -2])


def _varied(texts: list[str], count: int) -> list[int]:
    """One by one, the most uncertain text that is unlike those already chosen."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    if not texts:
        return []
    reader = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
    vectors = reader.fit_transform(text[:2000] for text in texts)
    across = vectors.T.tocsr()
    cost, likeness, chosen = np.linspace(0, 1, len(texts)), np.zeros(len(texts)), []
    for _ in range(min(count, len(texts))):
        chosen.append(best := int(np.argmin(cost + VARIETY * likeness**2 / (1.01 - likeness))))
        cost[best] = np.inf
        likeness = np.maximum(likeness, (vectors[best] @ across).toarray()[0].clip(max=1))
    return chosen
