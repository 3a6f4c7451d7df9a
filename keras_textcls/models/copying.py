"""Plain copies of a model: float32, on one device, without optimiser state."""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.layers import WordEmbedding
from keras_textcls.models.linear_branch import NO_KEY, LinearBranch
from keras_textcls.models.text_model import TextModel

Model = TypeVar("Model", bound=TextModel)
Result = TypeVar("Result")


def outside_strategy(work: Callable[[], Result]) -> Result:
    """Do the work as if in no strategy's scope. A scope does not reach into a new thread."""
    if not tf.distribute.has_strategy():
        return work()
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def plain_copy(model: Model, for_export: bool = False, bits: int | None = None) -> Model:
    """Copy a model, whatever strategy and precision it was trained under.

    Args:
        model: What to copy.
        for_export: Drop the linear table's spare room, and keep LSTMs off cuDNN.
        bits: 8 stores the word and n-gram tables in 8 bits.
    """
    config = copy.deepcopy(model.get_config())
    _edit(config, for_export, bits)
    if for_export and model.linear is not None:
        config["linear"]["capacity"] = max(int(np.sum(model.linear.keys.numpy() != NO_KEY)), 1)
        config["linear"]["bits"] = bits or 16
    layers = _all_layers(model)

    def build() -> Model:
        own_classes = {type(layer).__name__: type(layer) for layer in layers}
        wrapped = {
            "class_name": "Copy",
            "registered_name": "Copy",
            "module": None,
            "config": config,
        }
        # The config never left this process, so a Lambda layer in it is the user's own code.
        objects = own_classes | {"Copy": type(model)}
        return keras.saving.deserialize_keras_object(wrapped, objects, safe_mode=False)

    duplicate = outside_strategy(build)
    for source, target in zip(layers, _all_layers(duplicate), strict=True):
        _copy_weights(source, target)
    return duplicate


def _all_layers(model: keras.Model) -> list[keras.layers.Layer]:
    nested = (
        _all_layers(each) if isinstance(each, keras.Model) else [each] for each in model.layers
    )
    return [layer for layers in nested for layer in layers]


def _edit(node: Any, for_export: bool, bits: int | None) -> None:
    if isinstance(node, list | tuple):
        for child in node:
            _edit(child, for_export, bits)
    elif isinstance(node, dict):
        for key in ("name", "dtype"):
            if node.get(key) in ("mixed_float16", "mixed_bfloat16"):
                node[key] = "float32"
        if bits and node.get("class_name") == "WordEmbedding":
            node["config"]["bits"] = bits
        if for_export and node.get("class_name") in ("LSTM", "GRU"):
            node["config"]["use_cudnn"] = False
        _edit([child for key, child in node.items() if key != "metadata"], for_export, bits)


def _copy_weights(source: keras.layers.Layer, target: keras.layers.Layer) -> None:
    if isinstance(target, WordEmbedding) and target.bits == 8:
        for name, table in source.tables.items():
            _quantize(table.numpy(), target.tables[name], target.steps[name], axis=1)
    elif isinstance(target, LinearBranch):
        for weight in source.weights:
            value = weight.numpy()
            if weight.name in ("keys", "strengths", "table"):
                value = value[: target.capacity]
            if weight.name == "table" and target.bits == 8:
                _quantize(value.astype(np.float32), target.table, target.steps, axis=0)
            else:
                getattr(target, weight.name).assign(value)
    else:
        target.set_weights(source.get_weights())


def _quantize(values: np.ndarray, table: keras.Variable, steps: keras.Variable, axis: int) -> None:
    step = np.maximum(np.abs(values).max(axis, keepdims=True) / 127, 1e-12)
    table.assign(np.rint(values / step).astype(np.int8))
    steps.assign(step.reshape(steps.shape))
