"""Choosing the texts that are most worth a paid teacher's answer."""

import numpy as np

from keras_textcls.teaching.matching import Matched


def choose(
    vectors: np.ndarray, matched: Matched, asked: np.ndarray, count: int, seed: int
) -> np.ndarray:
    """The indices of at most `count` texts that `asked`, a mask, does not mark."""
    best = np.sort(matched.probabilities, axis=1)[:, -2:]
    order = np.argsort(best[:, -1] - best[:, 0], kind="stable")
    doubtful = order[~asked[order]][: 3 * count]
    return np.random.default_rng(seed).permutation(doubtful)[:count]
