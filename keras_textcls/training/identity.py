"""What a training depends on, so that a checkpoint or a sweep is never taken for another's."""

import dataclasses
import hashlib
import json
import re
from typing import Any

import keras

from keras_textcls.classifier import TextClassifier
from keras_textcls.models.architectures import architecture_of
from keras_textcls.models.recipe import Recipe
from keras_textcls.training.job import Job
from keras_textcls.training.rows import Rows
from keras_textcls.transformer.network import is_transformer

LAYERS = "network's layers"
"""Only in the identity of a user's own network, and never in one that format 1 stored."""
_LAST_SETTING_OF_FORMAT_1 = "refit"


def identity_of(model: TextClassifier, rows: Rows) -> dict[str, Any]:
    """Taken from the untrained model. A sweep's folder is named by its hash, order and all."""
    frozen = hashlib.sha256()
    coverage = model.metadata.get("vector_coverage")
    if coverage or is_transformer(model.network):
        frozen.update(ascii([model.encoder.vocabulary, coverage]).encode())
        for weight in model.network.non_trainable_weights:
            frozen.update(weight.numpy().tobytes())
    settings = dataclasses.asdict(model.recipe)
    later = list(settings)[list(settings).index(_LAST_SETTING_OF_FORMAT_1) + 1 :]
    identity = {
        "training data": rows.everything.fingerprint(),
        "architecture": stable_name(model.network.name),
        "seed": model.metadata["seed"],
        **{name: x for name, x in settings.items() if name not in later or x is not None},
        "validation data": rows.validation and rows.validation.fingerprint(),
        "word vectors' data": frozen.hexdigest(),
        "number of parameters": model.count_params(),
    }
    if architecture_of(model.network) is None:
        identity[LAYERS] = digest(_layers(model.network))
    return identity


def teaching_identity(job: Job) -> dict[str, Any]:
    """A student's defaults are not the untaught model's, so the settings given count too."""
    if job.teacher is None:
        return {}
    recipe = Recipe().replace(**job.settings)
    return {
        "teacher": getattr(job.teacher, "identity", job.teacher),
        "unlabelled data": digest(job.unlabelled),
        "list of settings given": {name: getattr(recipe, name) for name in sorted(job.settings)},
    }


def as_format_1(identity: dict[str, Any], model: TextClassifier) -> dict[str, Any]:
    """The identity that the first release gave the same training."""
    kept = {name: value for name, value in identity.items() if name != LAYERS}
    return kept | {"architecture": model.network.name}


def stable_name(name: str) -> str:
    """Keras numbers the models that have no name in the order that a process builds them."""
    return re.sub(r"^(functional|sequential)_\d+$", r"\1", name)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _layers(layer: keras.layers.Layer) -> list[Any]:
    if isinstance(layer, keras.Model):
        return [_layers(each) for each in layer.layers]
    config = layer.get_config()
    plain = {name: x for name, x in config.items() if isinstance(x, str | int | float)}
    return [type(layer).__name__, plain | {"name": None}]
