"""Linear SVMs, one for each class against the rest, on features that are a product of two matrices.

A text's character n-grams are those of its words, so the texts-by-n-grams matrix is texts-by-words
times words-by-n-grams. The two factors hold a tenth of its entries. liblinear would need the
product, and a copy of it for each class.
"""

from __future__ import annotations  # so that SciPy loads its parts only when they are used

from collections.abc import Callable

import numpy as np
import scipy

TOLERANCE = 1e-3
"""A class is solved once a step lowers its loss by less than this share."""
MOST_STEPS = 100
DAMPING = 0.02
MOST_CELLS = 4_000_000
"""Of each array that the solver holds. Classes beyond that wait for their turn."""


def solve_svms(
    left: scipy.sparse.csr_array,
    right: scipy.sparse.csr_array,
    members: scipy.sparse.csr_array,
    costs: np.ndarray,
    spreads: Callable[[slice], np.ndarray] | None = None,
    start: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """A table with a row for each feature and a column for each class, and the classes' biases.

    Args:
        left: With `right`, the factors of the `(rows, features)` matrix.
        members: `(rows, classes)`, 1 where a row has the class.
        costs: For each row, scikit-learn's `C` for the squared hinge loss.
        spreads: For some of the classes, what each feature is multiplied by. The larger that is,
            the less a weight is held back.
        start: `(rows, classes)` margins that the table adds to. The biases are then 0.
    """
    rows, classes = members.shape
    constant = np.full((rows, 1), float(start is None))  # The biases are this feature's weights.
    left = scipy.sparse.hstack([left, constant], "csr", np.float32)
    right = scipy.sparse.block_diag([right, [[1]]], "csr", np.float32)
    costs = (2 * costs).astype(np.float32)[:, None]
    curvature = right.power(2).T @ (left.power(2).T @ costs)
    mirrored = classes == 2 and bool((members.sum(1) == 1).all())
    table = np.zeros((right.shape[1], classes), np.float16)
    step = max(MOST_CELLS // max(*left.shape, *right.shape), 1)
    for first in range(0, classes - mirrored, step):
        part = slice(first, min(first + step, classes - mirrored))
        signs = 2 * members[:, part].toarray().astype(np.float32) - 1
        spread = np.ones((len(table), signs.shape[1] if spreads else 1), np.float32)
        if spreads:
            spread[:-1] = spreads(part)
        bias = np.average(signs, 0, costs[:, 0]) * (start is None)
        scores = np.tile(bias, (rows, 1)) if start is None else start[:, part].astype(np.float32)
        # Frequent features curve the loss far more than rare ones, so they take shorter steps.
        damping = 1 / (1 + DAMPING * curvature * spread**2)
        solved = _conjugate_gradients(left, right, signs, costs, spread, damping, bias, scores)
        table[:, part] = spread * solved
    if mirrored:
        table[:, 1] = -table[:, 0]
    return table[:-1], table[-1].astype(np.float32)


def _conjugate_gradients(
    left: scipy.sparse.csr_array,
    right: scipy.sparse.csr_array,
    signs: np.ndarray,
    costs: np.ndarray,
    spread: np.ndarray,
    damping: np.ndarray,
    bias: np.ndarray,
    scores: np.ndarray,
) -> np.ndarray:
    """Polak and Ribiere's method, for each column on its own, from this bias and these scores."""
    table = np.zeros((right.shape[1], signs.shape[1]), np.float32)
    table[-1] = bias
    direction = previous = np.zeros_like(table)
    length = np.ones(signs.shape[1], np.float32)
    for _ in range(MOST_STEPS):
        misses = np.where(signs * scores < 1, scores - signs, 0)
        gradient = table + spread * (right.T @ (left.T @ (costs * misses)))
        damped = gradient * damping
        last_length, length = length, _dot(gradient, damped) + 1e-20
        direction *= np.maximum(length - _dot(gradient, previous), 0) / last_length
        direction, previous = direction - damped, damped
        change = left @ (right @ (spread * direction))
        along, square = _dot(table, direction), _dot(direction, direction) + 1e-20
        size = np.zeros_like(length)
        for _ in range(2):  # Newton's method along the direction
            moved = scores + size * change
            pulled = np.where(signs * moved < 1, costs * change, 0)
            slope = along + size * square + _dot(pulled, moved - signs)
            size -= slope / (square + _dot(pulled, change))
        gain = -size * _dot(gradient, direction)
        loss = _dot(table, table) + _dot(costs * misses, misses)
        table += size * direction
        scores += size * change
        if (gain <= TOLERANCE * loss).all():
            break
    return table


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)
