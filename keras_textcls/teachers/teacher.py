"""Whatever the user gave as a teacher, behind one interface."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from keras_textcls.data.messages import listed
from keras_textcls.models.text_model import TextModel
from keras_textcls.teachers.chat import ChatTeacher
from keras_textcls.teachers.fallback_cache import FallbackCache
from keras_textcls.teachers.fingerprint import fingerprint, is_estimator
from keras_textcls.teachers.forms import Classes
from keras_textcls.text.corpus import chunked
from keras_textcls.transformer.embedder import function_name

AUTO = "auto"
TeacherLike = str | os.PathLike[str] | TextModel | Callable[[list[str]], Any] | Any

FREE_BATCH, PAID_BATCH = 2048, 16
"""Texts in one call of a function. If a call fails, all its answers are lost."""


class Answer(NamedTuple):
    """The answer about a text: a row of probabilities, NaN if it is unusable, and what was said."""

    text: str
    row: np.ndarray
    said: Any = None


@dataclasses.dataclass(frozen=True)
class Teacher:
    """Gives checked probabilities, in the order of the student's classes.

    Attributes:
        given: A classifier, a scikit-learn estimator, a `ChatTeacher` or a function.
        name: For the user to read.
        paid: Whether each answer costs money. For a function that is `None` until it has answered.
        order: The order of its columns, where it has one of its own.
    """

    given: Any
    name: str
    classes: Classes
    paid: bool | None
    order: Sequence[Any] | None = None

    @classmethod
    def of(cls, given: Any, classes: Classes) -> Self:
        owner = getattr(given, "__self__", given)
        if isinstance(given, TextModel):
            if given.multi_label != classes.multi_label:
                kinds = ("not multi-label", "multi-label")
                raise ValueError(
                    f"The teacher is {kinds[given.multi_label]}, and these labels are "
                    f"{kinds[classes.multi_label]}; train it on the same kind."
                )
            name = given.recipe.backbone if given.architecture.has_backbone else None
            teacher = cls(given, name or given.network.name, classes, False, given.class_names)
        elif isinstance(given, ChatTeacher):
            teacher = cls(given, given.name, classes, True)
        elif callable(given) or hasattr(given, "predict_proba") or is_estimator(given):
            local = isinstance(owner, TextModel) or is_estimator(owner)
            order = _order_of(given, classes)
            if local:  # A method of a model gives its columns in sorted order.
                classes = dataclasses.replace(classes, as_given=())
            teacher = cls(given, function_name(given), classes, False if local else None, order)
        else:
            raise ValueError(
                f'teacher is {given!r:.60}; give "auto", a TextClassifier, a .keras file, a '
                "ChatTeacher, or a function from a list of texts to class names or probabilities."
            )
        if teacher.order is not None:
            try:
                classes.places_of(teacher.order)
            except ValueError as error:
                raise ValueError(
                    f"The teacher has {error}. Train it on the same classes."
                ) from None
        return teacher

    @property
    def model(self) -> Any:
        """The teacher itself, if it is a `TextClassifier`."""
        return self.given if isinstance(self.given, TextModel) else None

    def identity(self) -> str:
        """Tells this teacher from another. A user's own can state one, as its `identity`."""
        stated = getattr(self.given, "identity", None)
        return stated if isinstance(stated, str) else f"{self.name}#{fingerprint(self.given)[:12]}"

    def answers(self, texts: Iterable[str]) -> Generator[Answer, None, None]:
        """Ask about each text, and yield the answers as they arrive."""
        if not isinstance(self.given, ChatTeacher):
            for batch in chunked(texts, FREE_BATCH if self.paid is False else PAID_BATCH):
                yield from self.call(batch)[0]
            return
        question = self.classes.described(), self.classes.multi_label
        with contextlib.closing(self.given.replies(texts, *question, self._answer)) as replies:
            yield from (answer for _, answer in replies)

    def _answer(self, text: str, found: Any, said: str) -> Answer:
        return Answer(text, self.classes.row(found), said)

    def call(self, texts: list[str]) -> tuple[list[Answer], bool]:
        """One call's answers, and whether they give a probability for every class."""
        given = self.given
        if isinstance(given, TextModel) or (is_estimator(given) and not _has_probabilities(given)):
            said = given.predict(list(texts))
        else:
            said = getattr(given, "predict_proba", given)(list(texts))
        said = list(said) if isinstance(said, Iterator) else said
        if _has_several_outputs(given):
            pairs = zip(said, given.classes_, strict=True)
            said = np.column_stack([output @ (np.asarray(own) == 1) for output, own in pairs])
        try:
            rows = self.classes.rows(said, texts, self.order)
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"The teacher {self.name} gave {error}. For each text it should give a class name, "
                "a dict from names to probabilities, or, where classes are given in sorted order "
                f"({listed(self.classes.columns, 6)}), a row of probabilities in that order."
            ) from None
        each = [None] * len(texts) if self.classes.is_table(said) else list(said)
        return list(map(Answer, texts, rows, each)), self.classes.is_complete(said)


def classes_of(model: TextModel) -> Classes:
    """The answers that a teacher may give in this model's place."""
    facts = model.facts
    return Classes(model.class_names, model.multi_label, facts.descriptions, facts.off_topic_labels)


def with_fallback(
    model: TextModel,
    texts: list[str],
    labels: list[Any],
    given: Any,
    on_error: Callable[[str], None] = warnings.warn,
) -> list[Any]:
    """The labels, with a teacher's wherever the model abstained. Equal texts are asked once.

    If the teacher fails, `on_error` is told why, and the labels hold all that it gave until then.
    """
    teacher = Teacher.of(given, classes := classes_of(model))
    unsure = dict.fromkeys(x for x, y in zip(texts, labels, strict=True) if y is None or y == [])
    with contextlib.closing(FallbackCache(given, classes)) as cache:
        rows = {text: row for text in unsure if (row := cache.get(text)) is not None}
        try:
            for text, row, _ in teacher.answers(x for x in unsure if x not in rows):
                rows[text] = row
                cache.put(text, row)
        except Exception as error:
            on_error(
                f"The fallback {teacher.name} failed, so {len(unsure) - len(rows):,} texts stay "
                f"without a label. {type(error).__name__}: {error}"
            )
    found = {text: classes.label(row) for text, row in rows.items()}
    usable = {x: y for x, y in found.items() if y is not None and y not in classes.off_topic}
    return [usable.get(text, label) for text, label in zip(texts, labels, strict=True)]


def _has_probabilities(given: Any) -> bool:
    return hasattr(given, "predict_proba")


def _has_several_outputs(given: Any) -> bool:
    """Such an estimator gives a table for each class, whose columns are for 0 and 1."""
    own = getattr(given, "classes_", None)
    return isinstance(own, list) and np.ndim(own[0]) == 1 and _has_probabilities(given)


def _order_of(given: Any, classes: Classes) -> list[Any] | None:
    """An estimator that learned from a matrix of 0s and 1s knows its classes only by position."""
    own = getattr(given, "classes_", None)
    if own is None or np.ndim(own[0]):
        return None
    return None if classes.multi_label and list(own) == list(range(len(own))) else list(own)
