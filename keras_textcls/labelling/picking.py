"""Choosing the texts whose answers would teach the most."""

import numpy as np

from keras_textcls.teachers.learner import Learner

CANDIDATES = 400
SHARPNESS = 4.0
"""How fast an answer's use to another text falls with the cosine between them."""
TRIES = 3
"""The search for a class's first example ends when so many of its likeliest texts were not it."""
SEARCH_EVERY = 4


def pick(
    learner: Learner, probabilities: np.ndarray, asked: np.ndarray, open_: np.ndarray, count: int
) -> list[int]:
    """The places of at most `count` of the learner's texts, the most useful first.

    Args:
        asked: Marks the texts that were answered or skipped.
        open_: Marks the texts that may be picked.
    """
    doubtful = _doubtful(learner, probabilities, asked, open_, count)
    leads = _leads(learner, probabilities, asked, open_)
    for number, lead in enumerate(leads[:count]):
        doubtful.insert(number * SEARCH_EVERY + (-asked.sum() % SEARCH_EVERY), lead)
    return list(dict.fromkeys(doubtful))[:count]


def _doubtful(
    learner: Learner, probabilities: np.ndarray, asked: np.ndarray, open_: np.ndarray, count: int
) -> list[int]:
    """Each is the doubtful text nearest to most others that no earlier pick or answer covers.

    That passes over outliers and near copies.
    """
    if learner.multi_label:
        doubt = np.minimum(probabilities, 1 - probabilities).sum(1)
    else:
        second, best = np.partition(probabilities, -2, axis=1)[:, -2:].T
        doubt = 1 - (best - second)
    rows = np.flatnonzero(open_)
    rows = rows[np.argsort(-doubt[rows], kind="stable")[: max(CANDIDATES, count)]]
    points = learner.own.points
    near = np.exp(SHARPNESS * (points[rows] @ points[rows].T - 1))
    covered = np.exp(SHARPNESS * ((points[rows] @ points[asked].T).max(1, initial=-1) - 1))
    picked: list[int] = []
    for _ in range(min(count, len(rows))):
        gains = np.maximum(near - covered, 0) @ doubt[rows]
        gains[picked] = -1
        picked.append(int(gains.argmax()))
        covered = np.maximum(covered, near[picked[-1]])
    return rows[picked].tolist()


def _leads(
    learner: Learner, probabilities: np.ndarray, asked: np.ndarray, open_: np.ndarray
) -> list[int]:
    """For each class without an example, the text that its name fits best; the best first."""
    names = learner.own.names
    lacking = np.flatnonzero(names.any(0) & ~(probabilities[asked] == 1).any(0))
    fits = names[:, lacking] - (names.max(1, keepdims=True) / 2)
    leads = []
    for fit, column in zip(fits.T, lacking, strict=True):
        rows = np.flatnonzero(asked | open_)
        likeliest = rows[np.argsort(-fit[rows])[:TRIES]]
        if len(untried := likeliest[open_[likeliest]]):
            leads.append((-len(untried), -probabilities[:, column].sum(), int(untried[0])))
    return [row for *_, row in sorted(leads)]
