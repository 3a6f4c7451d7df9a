"""The work on an inbox's vectors that needs no classes: centring, whitening and a kNN graph."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

NEIGHBOURS = 20
ONE_WAY = 0.1
"""The weight of a link that only one of its two texts makes. A mutual link weighs 1."""
SHRINKAGE = 3.0
"""Added to variances that average 1 before whitening, which is therefore mild."""
BLOCK = 512


class Inbox(NamedTuple):
    """The texts as points of unit length, and the links between them."""

    mean: np.ndarray
    """The mean of the normalised vectors."""
    points: np.ndarray
    """The vectors less that mean. Class names are compared with these."""
    whitener: np.ndarray
    """A matrix that damps the directions in which neighbours differ, such as phrasing."""
    whitened: np.ndarray
    """The points after whitening. Other texts are compared with these."""
    graph: sparse.csr_matrix
    """A row sums to at most 1, and to less for a text with few mutual neighbours."""


def inbox_of(vectors: np.ndarray) -> Inbox:
    normalised = unit(vectors)
    mean = normalised.mean(0)
    points = unit(normalised - mean)
    nearest = _nearest(points, min(NEIGHBOURS, len(points) - 1))
    steps = points - points[nearest[:, :3][:, -1]] if nearest.size else points
    variances, axes = np.linalg.eigh(steps.T @ steps)
    whitener = axes / np.sqrt(1 + variances / (SHRINKAGE * max(variances.mean(), 1e-9)))
    return Inbox(mean, points, whitener, unit(points @ whitener), _graph(nearest))


def unit(rows: np.ndarray) -> np.ndarray:
    """The rows at unit length. A row of zeros stays as it is."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-5), np.float32)


def _nearest(points: np.ndarray, count: int) -> np.ndarray:
    """Each point's nearest others, the nearest first."""
    nearest = np.empty((len(points), count), np.int64)
    for start in range(0, len(points), BLOCK):
        distances = -points[start : start + BLOCK] @ points.T
        np.fill_diagonal(distances[:, start:], np.inf)
        best = np.argpartition(distances, count, axis=1)[:, :count]
        order = np.take_along_axis(distances, best, 1).argsort(1)
        nearest[start : start + BLOCK] = np.take_along_axis(best, order, 1)
    return nearest


def _graph(nearest: np.ndarray) -> sparse.csr_matrix:
    """Mutual links count most, so that a large class does not swallow a small one beside it."""
    texts, count = nearest.shape
    weights = np.tile(1 / np.sqrt(1 + np.arange(count)), texts)
    links = sparse.csr_matrix(
        (weights, nearest.ravel(), count * np.arange(texts + 1)), (texts, texts)
    )
    links = (1 - 2 * ONE_WAY) * links.minimum(links.T) + ONE_WAY * (links + links.T)
    degrees = np.asarray(links.sum(1)).ravel()
    scale = sparse.diags(1 / np.maximum(degrees, max(degrees.mean(), 1e-9)))
    return sparse.csr_matrix(scale @ links, dtype=np.float32)
