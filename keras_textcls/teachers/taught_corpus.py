"""A student's rows: the user's labelled texts, and more texts that a teacher has labelled."""

import copy
import hashlib
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from keras_textcls.data import Example
from keras_textcls.text.corpus import Corpus

MOST_LABEL_WEIGHT = 4.0


class TaughtCorpus(Corpus):
    """The labelled rows keep their places, and the teacher's texts follow them.

    Train on what `answered` gives. Every fold's answers share this one store of texts.

    Args:
        labelled: Every row of the user's store, which may be empty.
        real: The unlabelled texts.
        made_up: The texts that augmentation made. Only the network learns from those.
    """

    def __init__(self, labelled: Corpus, real: list[str], made_up: list[str]) -> None:
        texts, weights = [*real, *made_up], labelled.weights
        usual = float(weights[weights > 0].mean()) if weights.any() else 1.0
        # A true label is worth more than the teacher's guess, and must not drown among the guesses.
        boost = float(np.clip(math.sqrt(len(texts) / max(len(labelled), 1)), 1, MOST_LABEL_WEIGHT))
        rows = zip(labelled.each_text(), labelled.label_ids, weights, strict=True)
        own = (Example(text, labelled.labels[x], weight / usual) for text, x, weight in rows)
        others = (Example(text, (), 1 / boost) for text in texts)
        super().__init__(itertools.chain(own, others), labelled.multi_label)
        self.columns, self.declared = labelled.columns, labelled.class_names()
        self.off_topic = labelled.off_topic
        self.source, self._labelled = labelled.source, labelled
        self._natural_rows = len(labelled) + len(real)
        self.soft = np.zeros((0, len(self.declared)), np.float16)

    def answered(self, probabilities: np.ndarray) -> Self:
        """With a teacher's probabilities for its texts. Their labels are the likeliest classes.

        A last column may stand for "none of these". The network learns that as even odds.
        """
        own, names = self._labelled, self.class_names()
        labels = [own.labels[index] for index in own.label_ids]
        if self.multi_label:
            labels += [tuple(itertools.compress(names, row)) for row in probabilities >= 0.5]
        else:
            columns = [*names, *self.off_topic[:1]]
            labels += [columns[index] for index in probabilities.argmax(1)]
            none = probabilities[:, len(names) :].sum(1, keepdims=True)
            probabilities = probabilities[:, : len(names)] + none / len(names)
        numbers: dict[Any, int] = {}
        other = copy.copy(self)
        other.label_ids = np.array([numbers.setdefault(x, len(numbers)) for x in labels], np.int32)
        other.labels = list(numbers)
        true = own.target_rows(names)(own.rows)
        other.soft = np.concatenate([true, probabilities], dtype=np.float16)
        other._content = self._content + hashlib.sha256(other.soft.tobytes()).digest()
        return other

    def natural(self) -> Self:
        return self.take(self.rows[self.rows < self._natural_rows])

    def labelled(self) -> Self:
        return self.take(self.rows[self.rows < len(self._labelled)])

    def target_rows(self, class_names: Sequence[Any]) -> Callable[[np.ndarray], np.ndarray]:
        return lambda rows: self.soft[rows].astype(np.float32)
