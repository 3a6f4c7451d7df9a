"""What the user asked of a teacher, and what a first call shows about it."""

import dataclasses
from pathlib import Path
from typing import Any, Self

import numpy as np

from keras_textcls.teachers.answers_file import AnswersFile
from keras_textcls.teachers.forms import Classes
from keras_textcls.teachers.matching import phrases
from keras_textcls.teachers.teacher import AUTO, PAID_BATCH, Answer, Teacher
from keras_textcls.training.identity import PROBE, Identity, as_stored, digest
from keras_textcls.training.job import Job
from keras_textcls.training.plan import lacks_random_rows
from keras_textcls.training.progress import Progress

PROBED_TEXTS = 64
FEWEST_LABELS, FEWEST_LABELS_A_CLASS = 40, 2
"""Fewer labels than these say too little about accuracy, so all of them go to the teacher."""


@dataclasses.dataclass(frozen=True)
class Teaching:
    """The fields are `train`'s arguments, read and checked.

    Attributes:
        teacher: `None` for a transformer that is yet to be trained.
        named: Whether the user gave `classes`, so that their names count as evidence.
        unlabelled: A sample of those texts in a random order, of `unlabelled_rows` in all.
        answers_path: Where a paid teacher's answers go; by default, to the user's cache.
        earlier: Other files that may hold its answers; see `AnswersFile`.
        answers: Those answers, once the teacher is known to be paid.
        probe: A free function's first answers, which tell it from others of its name.
        trusted: Whether the teacher is taken to be free and unchanged, without asking it anything.
    """

    teacher: Teacher | None
    classes: Classes
    named: bool
    unlabelled: list[str]
    unlabelled_rows: int
    budget: int | None = None
    answers_path: Path | None = None
    keep_teacher: Path | None = None
    answers: AnswersFile | None = None
    probe: tuple[Answer, ...] = ()
    earlier: list[Path] | None = None
    trusted: bool = False

    def by_agreement(self, job: Job) -> bool:
        """Whether the student is judged against its teacher, for want of labels."""
        enough = max(FEWEST_LABELS, FEWEST_LABELS_A_CLASS * len(job.corpus.class_counts()))
        may = self.named or self.budget is not None
        few = len(job.corpus) < enough or lacks_random_rows(job.corpus)
        return may and bool(self.unlabelled) and job.validation is None and few

    def named_examples(self) -> list[tuple[str, int]]:
        """Each class's name and description, with its place. It may have no other texts."""
        names = map(str, self.classes.names if self.named else ())
        described = enumerate(phrases(x, self.classes.descriptions.get(x, "")) for x in names)
        return [(text, place) for place, texts in described for text in texts]

    def examined(self, job: Job, progress: Progress) -> Self:
        """Knowing whether the teacher is paid. A function that answers with class names is."""
        teacher = self.teacher
        if teacher is None or teacher.model is not None:
            return self
        if self.trusted:
            return dataclasses.replace(self, teacher=dataclasses.replace(teacher, paid=False))
        answers, first = AnswersFile(self.answers_path, teacher, self.earlier), list[Answer]()
        if teacher.paid or (teacher.paid is None and answers.is_begun()):
            return self._paid(teacher, answers, [])
        texts = (self.unlabelled or list(dict.fromkeys(job.corpus.each_text())))[:PROBED_TEXTS]
        if teacher.paid is None:
            progress.say(
                f"{teacher.name} will be asked about up to "
                f"{len(self.unlabelled) + len(job.validation or job.corpus):,} real texts, and if "
                "it gives probabilities, about made-up ones too. If it gives class names, the "
                "limit is 1,000 texts; budget sets another."
            )
            first, complete = teacher.call(texts[:PAID_BATCH])
            if not complete:
                return self._paid(teacher, answers, first)
        teacher = dataclasses.replace(teacher, paid=False)
        probe = (*first, *teacher.answers(texts[len(first) :]))
        return dataclasses.replace(self, teacher=teacher, probe=probe)

    def identity(self) -> Identity:
        """A paid teacher is not part of it: its answers file knows who gave the answers."""
        teacher, rows = self.teacher, np.array([answer.row for answer in self.probe], float)
        identity: dict[str, Any] = {
            "teacher": teacher.identity() if teacher and teacher.model else self.name,
            PROBE: np.nan_to_num(rows).round(5).tolist() if self.probe else None,
            "unlabelled data": digest(self.unlabelled),
            "classes' data": digest(self.classes.described()) if self.named else None,
            "budget": self.budget,
        }
        return as_stored(identity)

    @property
    def name(self) -> str:
        return self.teacher.name if self.teacher else AUTO

    def _paid(self, teacher: Teacher, answers: AnswersFile, first: list[Answer]) -> Self:
        with answers.opened():
            for answer in first:
                answers.append(answer, random=bool(self.unlabelled))
        return dataclasses.replace(
            self, teacher=dataclasses.replace(teacher, paid=True), answers=answers
        )
