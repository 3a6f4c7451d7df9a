"""A few kilobytes from which a model can tell whether it was trained on some texts.

A sketch is the lowest hashes of the texts, which are a fair sample of them. It holds no text.
"""

import base64

import numpy as np

from keras_textcls.corpus.corpus import Corpus

MOST_HASHES = 10_000
_BITS = 48


def with_rows(sketch: str, corpus: Corpus) -> str:
    kept = np.union1d(_hashes(sketch), _of(corpus.groups[corpus.rows]))[:MOST_HASHES]
    return base64.b64encode(kept.astype("<u8").tobytes()).decode()


def holds(sketch: str, groups: np.ndarray) -> np.ndarray:
    """Which of these texts, given by `group_of`, the sketch has. A full one has only a sample."""
    return np.isin(_of(groups), _hashes(sketch))


def share_seen(sketch: str, corpus: Corpus) -> float:
    """About what share of the corpus's rows went into the sketch."""
    kept, groups = _hashes(sketch), corpus.groups[corpus.rows]
    if len(kept) == MOST_HASHES:
        groups = groups[_of(groups) <= kept[-1]]
    return float(holds(sketch, groups).mean()) if len(groups) else 0.0


def _of(groups: np.ndarray) -> np.ndarray:
    return groups >> np.uint64(64 - _BITS)


def _hashes(sketch: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(sketch), "<u8")
