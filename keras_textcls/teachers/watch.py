"""Stopping a teacher that has gone wrong, before much is paid for or learned from it."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from keras_textcls.data.messages import listed
from keras_textcls.teachers.teacher import Answer, Teacher

UNUSABLE_LIMITS = ((16, 0.6), (100, 0.3))
"""After so many answers, the largest share of them that may be unusable."""
LONG_STREAK, USUAL_SHARE = 64, 0.7
"""So many equal answers in a row are no chance, if that answer had less than this share before."""
FEWEST_ALIKE = 20


class BrokenTeacherError(ValueError):
    """The teacher's answers are of no use."""


class Watch:
    """Follows one teacher's answers. A rate limit or a caught error leaves a streak of one."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self._unusable: list[Answer] = []
        self._labels: Counter[str] = Counter()

    def over(self, answers: Iterable[Answer]) -> Iterator[Answer]:
        """Pass on the answers about some texts, which come in no order of their classes.

        It raises after the answer that shows too many to be unusable, or all to be the same.
        """
        labels: Counter[str] = Counter()
        streak, last, label = 0, None, ""
        for answer in answers:
            yield answer
            if np.isnan(answer.row).any():
                self._unusable.append(answer)
            else:
                streak = streak + 1 if np.array_equal(answer.row, last) else 1  # type: ignore[arg-type]
                last, label = answer.row, str(self._teacher.classes.label(answer.row))
                labels[label] += 1
            self._check_unusable(self._labels.total() + labels.total() + len(self._unusable))
            share_before = (labels[label] - streak + 5) / (labels.total() - streak + 5)
            if streak >= LONG_STREAK and share_before < USUAL_SHARE:
                raise self._constant(label, streak)
        was_rare = self._labels[label] < USUAL_SHARE * self._labels.total()
        if was_rare and FEWEST_ALIKE <= streak == labels.total():
            raise self._constant(label, streak)
        self._labels += labels

    def _check_unusable(self, seen: int) -> None:
        count, teacher = len(self._unusable), self._teacher
        if any(seen >= least and count > share * seen for least, share in UNUSABLE_LIMITS):
            said = listed(dict.fromkeys(f"{x.said!r:.40}" for x in self._unusable), 3)
            raise BrokenTeacherError(
                f"{count:,} of the {seen:,} answers of the teacher {teacher.name} name none of the "
                f"classes (such as {said}). It should answer with "
                f"{listed(teacher.classes.columns, 6)}; if it may say that no class fits, name "
                "that answer with off_topic."
            )

    def _constant(self, label: str, count: int) -> BrokenTeacherError:
        return BrokenTeacherError(
            f"The teacher {self._teacher.name} gave one and the same answer, {label:.60}, to its "
            f"last {count:,} texts, unlike before; it may be hiding an error."
        )
