"""Class probabilities from a frozen encoder's vectors, the classes' names and any known answers.

A `Matcher` finds the texts' neighbours once, and can then be called again as answers arrive.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from keras_textcls.teachers.mixture import Mixture
from keras_textcls.teachers.neighbours import inbox_of, unit
from keras_textcls.teachers.regressions import linear_head
from keras_textcls.transformer.regression import Head

TEMPLATES = (
    "{}",
    "This text is about {}.",
    "A question about {}.",
    "An example of {}.",
    "{} news",
    "Can you tell me about {}?",
)
SPELLED_OUT = {"pos": "positive", "neg": "negative", "neu": "neutral"}
"""Usual short names of classes, which an encoder takes for other words."""
_SUBJECTS = """
animals art banking beauty books business cars celebrities children clothes computers cooking crime
dating drinks education films fitness food gambling games gardening geography health history
holidays housing insurance investing jobs jokes languages law mathematics medicine music nature
phones politics religion science shopping social_media space sports taxes television travel war
weather
"""
OTHER_SUBJECTS = [form.format(x.replace("_", " ")) for x in _SUBJECTS.split() for form in TEMPLATES]
"""The prompts of the class "none of these": everyday subjects, which compete with the names."""
STRAY_GAP = 4.25
"""How far a stray's best name falls behind the usual text's, in deviations among the subjects."""


class Matched(NamedTuple):
    """The probabilities of the matched texts, and a linear head for other texts."""

    probabilities: np.ndarray
    head: Head


def prompts(name: str, description: str = "") -> list[str]:
    """The texts to embed for one class. There are none for a bare number with no description.

    >>> prompts("card_arrival")[:2]
    ['card arrival', 'This text is about card arrival.']
    """
    return [form.format(phrase) for phrase in phrases(name, description) for form in TEMPLATES]


def phrases(name: str, description: str = "") -> list[str]:
    """The class's name in plain words, and its description."""
    words = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", name).replace("/", " / ").split())
    words = SPELLED_OUT.get(words.lower(), words)
    return [x for x in (words, description.strip().rstrip(".")) if any(map(str.isalpha, x))]


class Matcher:
    """Matches one inbox to classes.

    Args:
        class_vectors: For each class, the vectors of its `prompts`. A class that is known only
            from answers has no rows.
        off_topic: Whether the last class is "none of these". Its vectors are then those of
            `OTHER_SUBJECTS`, and it gets the texts that are about one of those and of no class.
    """

    def __init__(
        self, vectors: np.ndarray, class_vectors: list[np.ndarray], off_topic: bool = False
    ) -> None:
        self.vectors = np.asarray(vectors, np.float32)
        self.inbox = inbox_of(self.vectors)
        self.names = np.zeros((len(class_vectors), self.vectors.shape[1]), np.float32)
        self.nearness = np.zeros((len(self.vectors), len(class_vectors)), np.float32)
        self.foreign: np.ndarray | None = None
        own = class_vectors[:-1] if off_topic else class_vectors
        if named := [k for k, rows in enumerate(own) if len(rows)]:
            means = np.array([unit(class_vectors[k]).mean(0) for k in named])
            # What all names share, such as the templates' words, says nothing about a class.
            self.names[named] = unit(means - (means.mean(0) if len(named) > 1 else self.inbox.mean))
            self.nearness[:, named] = unit(self.vectors) @ unit(means).T
            if off_topic and len(subjects := class_vectors[-1]):
                self.foreign = self._foreign(self.nearness[:, named].max(1), subjects)

    def __call__(self, known: np.ndarray, trusted: np.ndarray, seed: int = 0) -> Matched:
        """`known` is each text's class, or -1. It is kept if `trusted`, and else weighed."""
        mixture = Mixture(self.inbox, self.names, self.nearness, known, trusted, seed)
        probabilities, centres = mixture.fit(self.foreign)
        return Matched(probabilities, linear_head(self.vectors, self.inbox, probabilities, centres))

    def _foreign(self, nearness: np.ndarray, subjects: np.ndarray) -> np.ndarray:
        """Each text's chance of being about one of the other subjects.

        A subject must be nearer than every name, to the text and to its neighbours. In an inbox of
        film reviews, "films" always is, so the text must also stand out from the rest.
        """
        subjects = unit(subjects).reshape(-1, len(TEMPLATES), subjects.shape[1]).mean(1)
        others = unit(self.vectors) @ unit(subjects).T
        spread = max(float(others.std(1).mean()), 1e-6)
        smooth = gaps = (nearness - others.max(1)) / spread
        degrees = self.inbox.graph @ np.ones_like(gaps) + 1e-9
        for _ in range(5):
            smooth = 0.3 * gaps + 0.7 * (self.inbox.graph @ smooth) / degrees
        return np.asarray(expit(4 * (min(0, np.quantile(smooth, 0.75) - STRAY_GAP) - smooth)))


def matcher_for(
    vectors: np.ndarray,
    embed: Callable[[list[str]], np.ndarray],
    descriptions: Mapping[str, str],
    off_topic: bool,
) -> Matcher:
    """For the classes in `descriptions`, and with `off_topic` a last one for "none of these"."""
    texts = [prompts(*each) for each in descriptions.items()] + [OTHER_SUBJECTS] * off_topic
    found = embed([text for each in texts for text in each])
    return Matcher(vectors, np.split(found, np.cumsum(list(map(len, texts)))[:-1]), off_topic)
