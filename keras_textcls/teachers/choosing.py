"""Choosing the texts that are most worth an answer, be it a person's or a paid teacher's."""

import numpy as np

SHARPNESS = 4.0
"""How fast an answer's use to another text falls with the cosine between them."""


def choose(
    points: np.ndarray,
    doubt: np.ndarray,
    asked: np.ndarray,
    rows: np.ndarray,
    count: int,
    pool: int,
) -> np.ndarray:
    """At most `count` of the `rows`, from the `pool` most doubtful ones. `asked` is a mask.

    Each choice is the doubtful text that lies nearest to most other doubtful texts, not counting
    what earlier choices and answers cover. That passes over outliers and near copies.
    """
    rows = rows[np.argsort(-doubt[rows], kind="stable")[: max(pool, count)]]
    if count >= min(len(rows), pool):
        return rows
    near = np.exp(SHARPNESS * (points[rows] @ points[rows].T - 1))
    covered = np.exp(SHARPNESS * ((points[rows] @ points[asked].T).max(1, initial=-1) - 1))
    chosen: list[int] = []
    gains = np.maximum(near - covered, 0) @ doubt[rows]
    while len(chosen) < count:  # Gains only fall, so just the leading one needs to be renewed.
        leader = int(gains.argmax())
        gains[leader] = np.maximum(near[leader] - covered, 0) @ doubt[rows]
        if gains[leader] >= gains.max():
            chosen.append(leader)
            covered, gains[leader] = np.maximum(covered, near[leader]), -1
    return rows[chosen]
