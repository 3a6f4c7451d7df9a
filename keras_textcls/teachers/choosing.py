"""Choosing the texts that are most worth a paid teacher's answer."""

import numpy as np

from keras_textcls.teachers.matching import Matched
from keras_textcls.teachers.neighbours import unit

CANDIDATES_PER_CHOICE, MOST_CANDIDATES = 15, 4000
SHARPNESS = 4.0
"""How fast an answer's use to another text falls with the cosine between them."""


def choose(
    vectors: np.ndarray, matched: Matched, asked: np.ndarray, count: int, seed: int
) -> np.ndarray:
    """The indices of at most `count` texts that `asked`, a mask, does not mark.

    Each choice is the doubtful text that lies nearest to most other doubtful texts, not counting
    what earlier choices and answers cover. That passes over outliers and near-copies.
    """
    best = np.sort(matched.probabilities, axis=1)[:, -2:]
    doubt = 1 - (best[:, -1] - best[:, 0])
    unasked = np.random.default_rng(seed).permutation(np.flatnonzero(~asked))
    unasked = unasked[np.argsort(-doubt[unasked], kind="stable")]
    if not 0 < count < min(len(unasked), MOST_CANDIDATES):
        return unasked[: max(count, 0)]
    rows = unasked[: min(max(CANDIDATES_PER_CHOICE * count, 1000), MOST_CANDIDATES)]
    points = unit(vectors)
    points = unit(points - points.mean(0))
    near = np.exp(SHARPNESS * (points[rows] @ points[rows].T - 1))
    covered = np.exp(SHARPNESS * ((points[rows] @ points[asked].T).max(1, initial=-1) - 1))
    weights = doubt[rows]
    chosen: list[int] = []
    gains = np.maximum(near - covered, 0) @ weights
    while len(chosen) < count:  # Gains only fall, so just the leading one needs to be renewed.
        leader = int(gains.argmax())
        gains[leader] = np.maximum(near[leader] - covered, 0) @ weights
        if gains[leader] >= gains.max():
            chosen.append(leader)
            covered, gains[leader] = np.maximum(covered, near[leader]), -1
    return rows[chosen]
