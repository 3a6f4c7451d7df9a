"""Choosing the unlabelled texts whose labels would teach a model most."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from keras_textcls.corpus import sketches
from keras_textcls.corpus.corpus import chunked, group_of
from keras_textcls.corpus.reader import Reader
from keras_textcls.data import is_source
from keras_textcls.data.results import inert
from keras_textcls.reports.listing import Listing

CANDIDATES = 4
"""For each text that is asked for, how many of the most uncertain are considered."""
VARIETY = 1.0
"""What being a copy of a chosen text costs, where the least uncertain candidate is 1 behind."""
CHUNK_ROWS = 8192


def suggest(model: Any, source: Any, top: int, **options: Any) -> Listing:
    """For a `TextClassifier`. Only the candidates so far are held in memory."""
    texts = Reader.for_model(model, **options).unlabelled(source)
    kept = pd.DataFrame({"row": [], "text": [], "group": [], "lead": []})
    read = 0
    for chunk in chunked(texts, CHUNK_ROWS):
        groups = _groups(chunk)
        found = pd.DataFrame(
            {"row": read + 1 + np.arange(len(chunk)), "text": chunk, "group": groups}
        )
        found["lead"] = _leads(model, model.predict(chunk))
        saved = _groups(map(inert, chunk))  # as they come back from a file that was filled in
        seen = sketches.holds(model.seen, groups) | sketches.holds(model.seen, saved)
        found = found[~seen & (found["text"].str.strip() != "")]
        kept = pd.concat([kept, found]) if read else found
        kept = kept.drop_duplicates("group").nsmallest(CANDIDATES * top, "lead")
        read += len(chunk)
    if not read:
        raise ValueError("There are no texts to choose from.")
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
    headline = f"The {len(chosen):,} texts most worth labelling, of {read:,}."
    return Listing(headline, pd.DataFrame(table), source=source if is_source(source) else None)


def _groups(texts: Iterable[str]) -> np.ndarray:
    return np.frombuffer(b"".join(map(group_of, texts)), np.uint64)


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
