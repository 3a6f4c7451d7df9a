"""Stopping a teacher that has gone wrong, before much is paid for or learned from it."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Generator, Iterable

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
    """Follows one teacher's answers. Code that hides its errors tends to repeat one answer."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self._unusable: list[Answer] = []
        self._labels: Counter[str] = Counter()

    def answers(self, texts: Iterable[str]) -> Generator[Answer, None, None]:
        """Asks about texts that come in no order of their classes.

        Once too many answers are unusable, or all are the same, it asks no more. It raises after
        yielding the answers that were already under way, since those are paid for.
        """
        labels: Counter[str] = Counter()
        streak, last, label, problem = 0, None, "", ""
        wanted = itertools.takewhile(lambda _: not problem, texts)
        with contextlib.closing(self._teacher.answers(wanted)) as answers:
            for answer in answers:
                yield answer
                if np.isnan(answer.row).any():
                    self._unusable.append(answer)
                else:
                    streak = streak + 1 if np.array_equal(answer.row, last) else 1  # type: ignore[arg-type]
                    last, label = answer.row, str(self._teacher.classes.label(answer.row))
                    labels[label] += 1
                problem = problem or self._too_few_usable(self._labels.total() + labels.total())
                share_before = (labels[label] - streak + 5) / (labels.total() - streak + 5)
                if streak >= LONG_STREAK and share_before < USUAL_SHARE:
                    problem = problem or self._constant(label, streak)
        was_rare = self._labels[label] < USUAL_SHARE * self._labels.total()
        if problem or (was_rare and FEWEST_ALIKE <= streak == labels.total()):
            raise BrokenTeacherError(problem or self._constant(label, streak))
        self._labels += labels

    def _too_few_usable(self, usable: int) -> str:
        count, teacher = len(self._unusable), self._teacher
        seen = usable + count
        if not any(seen >= least and count > share * seen for least, share in UNUSABLE_LIMITS):
            return ""
        said = listed(dict.fromkeys(f"{x.said!r:.40}" for x in self._unusable), 3)
        return (
            f"{count:,} of the {seen:,} answers of the teacher {teacher.name} name none of the "
            f"classes (such as {said}). It should answer with "
            f"{listed(teacher.classes.columns, 6)}, and nothing else; if it may say that no class "
            "fits, name that answer with off_topic."
        )

    def _constant(self, label: str, count: int) -> str:
        return (
            f"The teacher {self._teacher.name} gave one and the same answer, {label:.60}, to its "
            f"last {count:,} texts, unlike before; it may be hiding an error."
        )
