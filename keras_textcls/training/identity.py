"""What the user asked for, so that a checkpoint or a sweep is never taken for another's.

No default is part of it, so it stays the same when a default changes.
"""

import dataclasses
import hashlib
import json
import os
from typing import Any

import keras
import numpy as np

from keras_textcls.models.architectures import find_architecture
from keras_textcls.models.lexicon import PRETRAINED_VECTORS
from keras_textcls.models.recipe import Recipe
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.vectors import WORD2VEC, find_vectors
from keras_textcls.training.job import Job
from keras_textcls.transformer.embedder import embedder_for

Identity = dict[str, Any]

LAYERS = "network's layers"
PROBE = "teacher's answers"
"""A function's probabilities for a few texts. They are compared within a tolerance."""
PROBE_TOLERANCE = 1e-3
WHOLE_RECIPE = "a Recipe"
_UNSET = "left to its default"


def identity_of(job: Job) -> Identity:
    weighted = job.corpus.weighted(job.class_weight, job.corpus.class_names())
    identity = {
        "training data": weighted.fingerprint(),
        "validation data": job.validation and job.validation.fingerprint(),
        "list of classes": list(map(str, job.corpus.class_names())),
        "architecture": find_architecture(job.architecture).name,
        LAYERS: _own_layers(job),
        "seed": job.seed,
        "recipe": job.recipe if isinstance(job.recipe, str) else WHOLE_RECIPE,
        **({} if isinstance(job.recipe, str) else dataclasses.asdict(job.recipe)),
        **job.given_settings(),
        "word vectors' data": job.vectors and _vectors_digest(job.vectors),
        "backbone's data": job.function and embedder_for(job.function, job.corpus).identity,
    }
    return as_stored(identity)


def as_stored(identity: Identity) -> Identity:
    return dict(json.loads(json.dumps({x: y for x, y in identity.items() if y is not None})))


def difference(stored: Identity, now: Identity, recipe: dict[str, Any] | None = None) -> str | None:
    """The first thing that has changed, in words.

    Args:
        recipe: The stored run's. A whole `Recipe` has gained fields since, which do not count.
    """
    newer = vars(Recipe()).keys() - recipe if recipe and now["recipe"] == WHOLE_RECIPE else ()
    for name in (name for name in stored | now if name not in newer):
        was, value = stored.get(name, _UNSET), now.get(name, _UNSET)
        if name == PROBE and _UNSET not in (was, value) and np.shape(was) == np.shape(value):
            if np.abs(np.subtract(was, value)).max() > PROBE_TOLERANCE:
                return "the teacher gives other answers"
        elif was != value:
            told = " and is now ".join(x if x is _UNSET else repr(x) for x in (was, value))
            verbs = {"data": "differs", "layers": "differ", "answers": "differ"}
            return f"the {name} {verbs.get(name.split()[-1], f'was {told:.200}')}"
    return None


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def layers_of(layer: keras.layers.Layer) -> list[Any]:
    """The kinds and the plain settings of a network's layers, without their names."""
    if isinstance(layer, keras.Model):
        return [layers_of(each) for each in layer.layers]
    config = layer.get_config()
    plain = {name: x for name, x in config.items() if isinstance(x, str | int | float)}
    return [type(layer).__name__, plain | {"name": None}]


def _own_layers(job: Job) -> str | None:
    """Of a user's network, built for a fixed encoder, since the real one depends on defaults."""
    if not callable(job.architecture):
        return None
    encoder = TextEncoder([str(number) for number in range(100)], "abc")
    try:
        return digest(layers_of(job.architecture(encoder, len(job.corpus.class_names()))))
    except Exception:  # Building it for the real encoder will report any real mistake.
        return None


def _vectors_digest(vectors: str | os.PathLike[str]) -> str:
    """A file of vectors may take minutes to read, so this looks at its size and its two ends."""
    if vectors in (PRETRAINED_VECTORS, WORD2VEC):
        return str(vectors)
    path = find_vectors(vectors)
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(2**20)
        file.seek(max(size - 2**20, 0))
        return f"{size}-{hashlib.sha256(start + file.read()).hexdigest()[:12]}"
