"""Stopping a teacher that has gone wrong, before much is paid for or learned from it."""

from collections import Counter

import numpy as np

from keras_textcls.data.messages import listed
from keras_textcls.teachers.teacher import Answer, Teacher

UNUSABLE_LIMITS = ((16, 0.6), (100, 0.3))
"""After so many answers, the largest share of them that may be unusable."""
LONG_STREAK, SHORTEST_STREAK = 64, 20
STREAK_CHANCE = 1e-9


class BrokenTeacherError(ValueError):
    """The teacher's answers are of no use."""


class Watch:
    """Follows one teacher's answers, in the order that they arrive.

    Attributes:
        unusable: The answers that named no class.
    """

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher
        self.unusable: list[Answer] = []
        self._labels: Counter[str] = Counter()
        self._streak: list[np.ndarray] = []

    def see(self, answer: Answer, among: int) -> None:
        """Raise if too many answers are unusable, or if all have become the same.

        Args:
            among: How many texts are being asked about together.
        """
        if np.isnan(answer.row).any():
            self.unusable.append(answer)
        else:
            self._follow_streak(answer.row, min(max(among, SHORTEST_STREAK), LONG_STREAK))
        seen = self._labels.total() + len(self.unusable)
        if any(seen >= n and len(self.unusable) > share * seen for n, share in UNUSABLE_LIMITS):
            said = listed(dict.fromkeys(f"{x.said!r:.40}" for x in self.unusable), 3)
            raise BrokenTeacherError(
                f"{len(self.unusable):,} of the {seen:,} answers of the teacher "
                f"{self.teacher.name} name none of the classes (such as {said}). It should answer "
                f"with {listed(self.teacher.classes.columns, 6)}; if it may say that no class "
                "fits, name that answer with off_topic."
            )

    def _follow_streak(self, row: np.ndarray, longest: int) -> None:
        """Rate limits and caught errors leave such streaks. Skewed texts do too, but all along."""
        label = str(self.teacher.classes.label(row))
        self._labels[label] += 1
        if self._streak and not np.array_equal(row, self._streak[0]):
            self._streak = []
        self._streak.append(row)
        length = len(self._streak)
        usual = (self._labels[label] - length + 5) / (self._labels.total() - length + 5)
        if length >= longest and usual**length < max(STREAK_CHANCE, 0.7**longest):
            raise BrokenTeacherError(
                f"The teacher {self.teacher.name} gave one and the same answer, {label:.60}, to "
                f"its last {length:,} texts, unlike before; it may be hiding an error."
            )
