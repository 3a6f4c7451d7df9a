"""Whatever the user gave as a teacher, behind one interface."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from keras_textcls.data.messages import listed
from keras_textcls.models.text_model import TextModel
from keras_textcls.teachers.fingerprint import fingerprint, is_estimator
from keras_textcls.teachers.forms import Classes
from keras_textcls.transformer.embedder import function_name
from keras_textcls.transformer.network import is_transformer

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
            name = given.recipe.backbone if is_transformer(given.network) else None
            teacher = cls(given, name or given.network.name, classes, False, given.class_names)
        elif _is_chat(given):
            teacher = cls(given, given.name, classes, True)
        elif callable(given) or hasattr(given, "predict_proba") or is_estimator(given):
            local = isinstance(owner, TextModel) or is_estimator(owner)
            order = _order_of(given, classes)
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

    def answers(self, texts: Sequence[str]) -> Generator[Answer, None, None]:
        """Ask about each text, and yield the answers as they arrive."""
        if _is_chat(self.given):
            classes = self.classes.described(), self.classes.multi_label
            with contextlib.closing(self.given.answers(texts, *classes)) as replies:
                for index, said in replies:
                    yield Answer(texts[index], self.classes.row(said), said)
            return
        size = FREE_BATCH if self.paid is False else PAID_BATCH
        for start in range(0, len(texts), size):
            yield from self.call(list(texts[start : start + size]))[0]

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
                f"or probabilities in the order {listed(self.classes.names, 6)}."
            ) from None
        each = [None] * len(texts) if self.classes.is_table(said) else list(said)
        return list(map(Answer, texts, rows, each)), self.classes.is_complete(said)


def classes_of(model: TextModel) -> Classes:
    """The answers that a teacher may give in this model's place."""
    facts = model.facts
    return Classes(model.class_names, model.multi_label, facts.descriptions, facts.off_topic_labels)


def with_fallback(model: TextModel, texts: list[str], labels: list[Any], given: Any) -> list[Any]:
    """The labels, with a teacher's wherever the model abstained. Equal texts are asked once."""
    teacher = Teacher.of(given, classes := classes_of(model))
    unsure = [x for x, label in zip(texts, labels, strict=True) if label is None or label == []]
    answers = teacher.answers(list(dict.fromkeys(unsure)))
    found = {answer.text: classes.label(answer.row) for answer in answers}
    usable = {x: y for x, y in found.items() if y is not None and y not in classes.off_topic}
    return [usable.get(text, label) for text, label in zip(texts, labels, strict=True)]


def _is_chat(given: Any) -> bool:
    return callable(getattr(given, "answers", None)) and not callable(given)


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
