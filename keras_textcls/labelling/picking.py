"""Choosing the texts whose answers would teach the most."""

import numpy as np

from keras_textcls.teachers.choosing import choose
from keras_textcls.teachers.learner import Learner

CANDIDATES = 400
TRIES = 3
"""The search for a class's first example ends when so many of its likeliest texts were not it."""
SEARCH_EVERY = 4


def pick(
    learner: Learner, probabilities: np.ndarray, asked: np.ndarray, open_: np.ndarray, count: int
) -> list[int]:
    """The places of at most `count` of the learner's texts, the most useful first.

    No argument may depend on the answers about random texts. The picks would avoid the neighbours
    of those texts, so a model would be worse on them than on others, and the estimate too low.

    Args:
        asked: Marks the texts that were answered or skipped.
        open_: Marks the texts that may be picked.
    """
    doubt, rows = learner.kind.doubt(probabilities), np.flatnonzero(open_)
    doubtful = choose(learner.own.points, doubt, asked, rows, count, CANDIDATES).tolist()
    leads = _leads(learner, probabilities, asked, open_)
    for number, lead in enumerate(leads[:count]):
        doubtful.insert(number * SEARCH_EVERY + (-asked.sum() % SEARCH_EVERY), lead)
    return list(dict.fromkeys(doubtful))[:count]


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
