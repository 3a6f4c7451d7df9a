"""Class probabilities from a frozen encoder's vectors, the classes' names and any known answers.

`match` does everything at once. To match the same vectors again as answers arrive, make one
`Matcher(vectors, class_vectors)` and call it with `(known, trusted, seed)`: it finds the texts'
neighbours only once.
"""

import re
from typing import NamedTuple

import numpy as np

from keras_textcls.teachers.mixture import Mixture
from keras_textcls.teachers.neighbours import inbox_of, unit
from keras_textcls.teachers.regressions import linear_head
from keras_textcls.transformer.head import Head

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

    `class_vectors[k]` holds the vectors of class k's `prompts`. It has no rows for a class that is
    known only from answers.
    """

    def __init__(self, vectors: np.ndarray, class_vectors: list[np.ndarray]) -> None:
        self.vectors = np.asarray(vectors, np.float32)
        self.inbox = inbox_of(self.vectors)
        self.names = np.zeros((len(class_vectors), self.vectors.shape[1]), np.float32)
        if named := [k for k, rows in enumerate(class_vectors) if len(rows)]:
            means = np.array([unit(class_vectors[k]).mean(0) for k in named])
            # What all names share, such as the templates' words, says nothing about a class.
            self.names[named] = unit(means - (means.mean(0) if len(named) > 1 else self.inbox.mean))

    def __call__(self, known: np.ndarray, trusted: np.ndarray, seed: int = 0) -> Matched:
        """`known` is each text's class, or -1. It is kept if `trusted`, and else weighed."""
        mixture = Mixture(self.inbox, self.names, known, np.asarray(trusted, bool), seed)
        probabilities, centres = mixture.fit()
        return Matched(probabilities, linear_head(self.vectors, self.inbox, probabilities, centres))


def match(
    vectors: np.ndarray,
    class_vectors: list[np.ndarray],
    known: np.ndarray,
    trusted: np.ndarray,
    seed: int = 0,
) -> Matched:
    """Match texts to classes once. `Matcher` describes the arguments."""
    return Matcher(vectors, class_vectors)(known, trusted, seed)
