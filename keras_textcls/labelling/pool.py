"""The texts that the encoder has read so far, and the learner on them."""

import itertools
import threading
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.labelling.sheet import Contents
from keras_textcls.teachers.forms import NONE_OF_THESE
from keras_textcls.teachers.learner import MOST_IN_KERNEL, Learned, Learner
from keras_textcls.teachers.matching import matcher_for
from keras_textcls.teachers.sampling import LONGEST_TEXT
from keras_textcls.text import sketches
from keras_textcls.text.corpus import group_of
from keras_textcls.transformer.embedder import Embedder

MOST_TEXTS = 4000
"""The unanswered texts to pick from. More would slow each round, and teach hardly more."""
REFILL = 500
"""After so many answers, as many new texts join the pool."""
FEWEST_TEXTS, GROWTH = 48, 1.6
"""The learner is first made on so many texts, and again when they have grown by this factor."""
STEP_SECONDS, CHUNK = 0.5, 16


class Basis(NamedTuple):
    """A learner, with the place of each of its texts and the description of each of its classes."""

    learner: Learner
    places: dict[bytes, int]
    texts: list[str]
    columns: dict[str, str]


class Fit(NamedTuple):
    """The model after some answers, and the texts that it would most like answered next."""

    contents: Contents
    basis: Basis
    learned: Learned
    picks: list[str]


class Pool:
    """Reads the answered texts and a sample of the others, a little at a time.

    Attributes:
        missing: How many texts are yet to be read.
    """

    def __init__(self, embedder: Embedder, model: TextClassifier | None) -> None:
        self._embedder, self._model, self._lock = embedder, model, threading.Lock()
        self._vectors: dict[bytes, np.ndarray] = {}
        self._basis: Basis | None = None
        self.missing = 0

    def read_more(self, inbox: Mapping[bytes, str], contents: Contents) -> bool:
        """Encode texts for a moment, and say whether there was anything to do."""
        wanted, end = _wanted(inbox, contents), time.monotonic() + STEP_SECONDS
        missing = [key for key in wanted if key not in self._vectors]
        for start in range(0, len(missing), CHUNK):
            keys = missing[start : start + CHUNK]
            self._vectors.update(zip(keys, self.embed([wanted[x] for x in keys]), strict=True))
            self.missing = len(missing) - start - len(keys)
            if time.monotonic() > end:
                break
        return bool(missing)

    def basis(self, inbox: Mapping[bytes, str], contents: Contents) -> Basis | None:
        """The learner, made again if the classes or the texts have changed enough."""
        wanted, old, columns = _wanted(inbox, contents), self._basis, _columns(contents)
        keys = [key for key in wanted if key in self._vectors]
        if old and list(old.columns.items()) == list(columns.items()):
            new = sum(key not in old.places for key in keys)
            answered = unknown(old, contents)
            due = len(keys) == len(wanted) or new >= (GROWTH - 1) * len(old.places)
            due |= bool(answered) and all(key in self._vectors for key in answered)
            if not (new and due):
                return old
        if len(keys) >= min(FEWEST_TEXTS, len(wanted)):
            texts, vectors = [wanted[x] for x in keys], np.array([self._vectors[x] for x in keys])
            off_topic = len(columns) > len(contents.classes)
            matcher = matcher_for(vectors, self.embed, contents.classes, off_topic)
            guesses = self._guesses(texts, list(columns), contents)
            learner = Learner(texts, matcher, contents.multi_label, guesses)
            self._basis = Basis(learner, {key: n for n, key in enumerate(keys)}, texts, columns)
        return self._basis

    def probabilities(self, fit: Fit, texts: list[str]) -> np.ndarray:
        """For any texts. The encoder reads those outside the pool, unless they are blank."""
        places = np.array([fit.basis.places.get(group_of(text), -1) for text in texts])
        probabilities = fit.learned.probabilities[places]
        outside = (places < 0) & list(map(bool, texts))
        if others := list(itertools.compress(texts, outside)):
            guesses = self._guesses(others, list(fit.basis.columns), fit.contents)
            features = fit.basis.learner.features(others, self.embed(others), guesses)
            probabilities[outside] = fit.learned.predict(features)
        return probabilities

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Texts are cut as `train` cuts them, so that it finds their vectors in the cache."""
        with self._lock:
            return self._embedder([text[:LONGEST_TEXT].strip() for text in texts])

    def _guesses(
        self, texts: list[str], columns: list[str], contents: Contents
    ) -> np.ndarray | None:
        """The earlier model's probabilities, except for the texts whose labels it has learned."""
        if (model := self._model) is None:
            return None
        with self._lock:
            probabilities = model.predict(texts, verbose=0)
        names = [contents.spelled(str(name)) for name in model.class_names]
        belongs = np.equal.outer(np.array(names, object), np.array(columns, object))
        guesses = np.where(belongs.any(0), probabilities @ belongs, np.nan)
        guesses[sketches.has_learned(model.seen, sketches.groups_of(texts))] = np.nan
        return guesses


def unknown(basis: Basis, contents: Contents) -> list[bytes]:
    """The answered texts that the learner should have, and lacks."""
    return [key for key in list(contents.answers)[-MOST_IN_KERNEL:] if key not in basis.places]


def _wanted(inbox: Mapping[bytes, str], contents: Contents) -> dict[bytes, str]:
    """The latest answered texts take turns with the inbox's, so that the pool soon has both."""
    answered = [(key, x.text) for key, x in reversed(contents.answers.items())][:MOST_IN_KERNEL]
    count = MOST_TEXTS + len(contents.answers) // REFILL * REFILL
    turns = itertools.zip_longest(answered, itertools.islice(inbox.items(), count))
    return dict(filter(None, itertools.chain.from_iterable(turns)))


def _columns(contents: Contents) -> dict[str, str]:
    """The classes, and last "none of these" if the user has named it or answered with it."""
    named = contents.off_topic[0] != NONE_OF_THESE and not contents.multi_label
    return contents.classes | ({contents.off_topic[0]: ""} if named or contents.strays else {})
