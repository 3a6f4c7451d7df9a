"""Linear SVMs, one for each class against the rest, on features that are a product of two matrices.

A text's character n-grams are those of its words, so the texts-by-n-grams matrix is texts-by-words
times words-by-n-grams. The two factors hold a tenth of its entries. liblinear would need the
product, and a copy of it for each class.
"""

from __future__ import annotations  # so that SciPy loads its parts only when they are used

import numpy as np
import scipy

PENALTY = 0.3
"""scikit-learn's `C`, for the squared hinge loss."""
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
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A table with a row for each feature and a column for each class, and the classes' biases.

    Args:
        left: With `right`, the factors of the `(rows, features)` matrix.
        members: `(rows, classes)`, 1 where a row has the class.
        weights: Of the rows.
    """
    rows, classes = members.shape
    left = scipy.sparse.hstack([left, np.ones((rows, 1))], "csr", np.float32)  # for the bias
    right = scipy.sparse.block_diag([right, [[1]]], "csr", np.float32)
    costs = (2 * PENALTY * weights / weights.mean()).astype(np.float32)[:, None]
    mirrored = classes == 2 and bool((members.sum(1) == 1).all())
    table = np.zeros((right.shape[1], classes), np.float16)
    step = max(MOST_CELLS // max(*left.shape, *right.shape), 1)
    for start in range(0, classes - mirrored, step):
        part = slice(start, min(start + step, classes - mirrored))
        signs = 2 * members[:, part].toarray().astype(np.float32) - 1
        table[:, part] = _conjugate_gradients(left, right, signs, costs)
    if mirrored:
        table[:, 1] = -table[:, 0]
    return table[:-1], table[-1].astype(np.float32)


def _conjugate_gradients(
    left: scipy.sparse.csr_array,
    right: scipy.sparse.csr_array,
    signs: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Polak and Ribiere's method, with each column on a course of its own."""
    table = np.zeros((right.shape[1], signs.shape[1]), np.float32)
    table[-1] = np.average(signs, 0, costs[:, 0])
    scores = np.tile(table[-1], (len(signs), 1))
    # Frequent features curve the loss far more than rare ones, so they take shorter steps.
    curvature = right.power(2).T @ (left.power(2).T @ costs)
    damping = 1 / (1 + DAMPING * curvature)
    direction = previous = np.zeros_like(table)
    length = np.ones(signs.shape[1], np.float32)
    for _ in range(MOST_STEPS):
        misses = np.where(signs * scores < 1, scores - signs, 0)
        gradient = table + right.T @ (left.T @ (costs * misses))
        damped = gradient * damping
        last_length, length = length, _dot(gradient, damped) + 1e-20
        direction *= np.maximum(length - _dot(gradient, previous), 0) / last_length
        direction, previous = direction - damped, damped
        change = left @ (right @ direction)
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
