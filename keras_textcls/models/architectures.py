"""The architectures that go by name, and the one that wraps a user's own function."""

from collections.abc import Callable
from typing import Any

import keras

from keras_textcls.models.architecture import EMBEDDING_SETTINGS, LAYER_SETTINGS, Architecture
from keras_textcls.models.dense_cnn import DENSE_CNN
from keras_textcls.models.pretrained import PRETRAINED
from keras_textcls.models.wide_network import WIDE

ARCHITECTURES = [DENSE_CNN, WIDE, PRETRAINED]
OWN = "own"

ArchitectureLike = str | Callable[[Any, int], keras.Model]


def find_architecture(given: ArchitectureLike) -> Architecture:
    if callable(given):
        return _own(given)
    for architecture in ARCHITECTURES:
        if architecture.name == given:
            return architecture
    names = ", ".join(f'"{each.name}"' for each in ARCHITECTURES)
    raise ValueError(
        f"There is no architecture {given!r}; choose one of {names}, or pass a function from an "
        "encoder and a class count to a Keras model."
    )


def architecture_of(network: keras.Model) -> Architecture:
    """The architecture that has the network's name, or else that of a user's own."""
    return next((x for x in ARCHITECTURES if x.name == network.name), _own(lambda *_: network))


def _own(build: Callable[[Any, int], keras.Model]) -> Architecture:
    return Architecture(
        OWN,
        lambda blueprint: build(blueprint.encoder, blueprint.num_classes),
        ignores=LAYER_SETTINGS + EMBEDDING_SETTINGS,
        recipes={"auto": {"crop_words": 0}},
        space={"schedule": ("constant",), "label_smoothing": (0.0, 0.2)},
        reads_empty_texts=False,
    )
