"""What the teaching stage needs of any teacher, and the simplest kind: one that is free to ask."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.teachers.cache import CachedTeacher
from keras_textcls.training.plan import Fold
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import Texts
from keras_textcls.transformer.word_table import WordTable


@dataclass(frozen=True)
class SoftLabels:
    """A teacher's probabilities for the real texts and then the made-up ones; NaN if it has none.

    Attributes:
        of_folds: For each fold, from a teacher that has not seen what the fold holds out.
        last: For the last round.
        held: The places of the texts that can measure agreement, and `answers` about those.
        version: See `Plan`.
        facts: For the model's metadata on its teacher.
    """

    texts: Texts
    of_folds: Sequence[np.ndarray]
    last: np.ndarray
    held: np.ndarray
    answers: np.ndarray
    version: str = ""
    facts: dict[str, Any] = field(default_factory=dict)


class Labeller(ABC):
    """A teacher that is ready to be judged, and to label."""

    name: str
    word_table: WordTable | None = None

    @abstractmethod
    def validated(self, folds: Sequence[Fold]) -> list[tuple[Fold, np.ndarray]]:
        """Its probabilities for each fold's held-out rows, or for a sample of those."""

    @abstractmethod
    def soft_labels(self, folds: Sequence[Fold]) -> SoftLabels: ...

    def classifier(self) -> TextClassifier | None:
        """The transformer that was trained to teach, if there is one."""
        return None


class AskedLabeller(Labeller):
    """A teacher that was given, or has been fine-tuned. All folds share its answers."""

    def __init__(self, cached: CachedTeacher, texts: Texts, progress: Progress) -> None:
        self.cached, self.texts, self.progress = cached, texts, progress
        self.name, model = cached.teacher.name, cached.teacher.model
        if model is not None and model.architecture.has_backbone:
            self.word_table = WordTable(model.encoder, model.network)

    def validated(self, folds: Sequence[Fold]) -> list[tuple[Fold, np.ndarray]]:
        held = [list(fold.held.each_text()) for fold in folds]
        self._ask([text for texts in held for text in texts], "Validating the teacher")
        return [(fold, self.cached(texts)) for fold, texts in zip(folds, held, strict=True)]

    def soft_labels(self, folds: Sequence[Fold]) -> SoftLabels:
        real, made_up, _, reserved = self.texts
        title = f"Labelling {len(real):,} unlabelled and {len(made_up):,} made-up texts"
        rows = self._ask([*real, *made_up], title)
        return SoftLabels(
            self.texts, [rows] * len(folds), rows, np.arange(reserved), rows[:reserved]
        )

    def classifier(self) -> TextClassifier | None:
        return self.cached.teacher.model

    def _ask(self, texts: list[str], title: str) -> np.ndarray:
        return self.cached(texts, functools.partial(self.progress.track, title=title))
