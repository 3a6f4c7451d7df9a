"""Class probabilities from a frozen encoder's vectors, the classes' names and any known answers."""

import re
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from keras_textcls.transformer.head import Head

TEMPLATES = ("{}", "This text is about {}.", "Topic: {}", "A question about {}.")
SHARPNESS = 20.0


class Matched(NamedTuple):
    """The probabilities of the matched texts, and a linear head for other texts."""

    probabilities: np.ndarray
    head: Head


def prompts(name: str, description: str = "") -> list[str]:
    """The texts to embed for one class. There are none for a bare number with no description."""
    words = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).replace("/", " / ").split())
    phrases = [x for x in (words, description.strip()) if any(map(str.isalpha, x))]
    return [template.format(phrase) for phrase in phrases for template in TEMPLATES]


def match(
    vectors: np.ndarray,
    class_vectors: list[np.ndarray],
    known: np.ndarray,
    trusted: np.ndarray,
    seed: int = 0,
) -> Matched:
    """Match texts to classes. `known` is a class or -1, and `trusted` marks a user's labels."""
    mean = vectors.mean(0)
    points, given = _unit(vectors - mean), known >= 0
    named = [k for k, rows in enumerate(class_vectors) if len(rows)]
    anchors = np.zeros((len(class_vectors), vectors.shape[1]))
    if named:
        names = np.array([class_vectors[k].mean(0) for k in named])
        anchors[named] = _unit(names - (names.mean(0) if len(named) > 1 else mean))
    np.add.at(anchors, known[given], points[given])
    centres = _unit(anchors)
    for _ in range(4):
        guessed = softmax(SHARPNESS * points @ centres.T, axis=1)
        centres = _unit(_unit(anchors) + _unit(guessed.T @ points))
    variance = max(float(vectors.var(0).mean()), 1e-9)
    kernel = SHARPNESS * centres.T / np.sqrt(vectors.shape[1])
    head = Head(mean, variance, kernel, np.zeros(len(centres)))
    probabilities = softmax(head.logits(vectors), axis=1)
    probabilities[given] = 0
    probabilities[given, known[given]] = 1
    return Matched(probabilities, head)


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))
