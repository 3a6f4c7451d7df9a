"""Running the network on some of a batch's texts, in small groups of like length."""

import functools
from collections.abc import Callable

import keras
import numpy as np

from keras_textcls.models.text_model import TextModel
from keras_textcls.onnx_builder import Value, op, ops, repeat
from keras_textcls.serving.onnx_graph import arrays
from keras_textcls.serving.onnx_graph.arrays import column, take
from keras_textcls.serving.onnx_graph.encoding import Ids
from keras_textcls.serving.onnx_graph.layers import RENDERERS, Masked

GROUP_SIZE = 16
"""Small groups spare the padding, stay in a CPU's cache, and bound the memory of a large batch."""


def with_network(
    model: TextModel,
    ids: dict[str, Ids],
    texts: Value,
    logits: Value,
    blend: Callable[[Value, Value], Value],
) -> Value:
    """Run the network on one or more `texts`, and put their blended scores into `logits`."""
    most = {"word_ids": model.encoder.max_words, "char_ids": model.encoder.max_characters}
    starts = {name: ids[name].bounds[:-1] + 1 for name in model.id_names}
    lengths = {x: (ids[x].bounds[1:] - starts[x]).at_most(most[x]) for x in starts}
    sizes = take(lengths[model.id_names[0]], texts)
    _, order = ops("TopK", [sizes, arrays.shape(texts)], [np.int64, np.int64])
    texts = take(texts, order)
    bounds = ids["word_ids"].bounds
    counts = (bounds[1:] - bounds[:-1] - 1).at_least(most["word_ids"]).astype(np.float32)

    def run(number: Value, logits: Value) -> list[Value]:
        first = number * [GROUP_SIZE]
        group, inputs = texts[first : first + GROUP_SIZE], {}
        for name in starts:
            length = take(lengths[name], group)
            steps = arrays.arange(arrays.reduced("Max", length, 0).at_least(1))
            real = (steps < column(length)).astype(np.int64)
            # Place 0 holds the id for padding.
            places = (column(take(starts[name], group)) + steps) * real
            inputs[name] = arrays.rows(ids[name].values, places)
        scores = _as_logits(_outputs(model.network, inputs), model.ending)
        if model.discounts:
            scores = scores * most["word_ids"] / column(take(counts, group))
        return [arrays.put_rows(logits, group, blend(scores, group))]

    return repeat((arrays.size(texts) + (GROUP_SIZE - 1)) / GROUP_SIZE, run, logits)[0]


def _outputs(network: keras.Model, inputs: dict[str, Value]) -> Value:
    """Follow the network's own config back from its output."""
    config = network.get_config()
    calls = {layer["name"]: layer["inbound_nodes"] for layer in config["layers"]}

    @functools.cache
    def output_of(name: str, call: int) -> Masked:
        if not calls[name]:
            return Masked(inputs[name])
        (given,) = calls[name][call]["args"]
        tensors = given if isinstance(given, list | tuple) else [given]
        sources = [output_of(*each["config"]["keras_history"][:2]) for each in tensors]
        layer = network.get_layer(name)
        return RENDERERS[type(layer)](layer, *sources)

    return output_of(*keras.tree.flatten(config["output_layers"])[:2]).values


def _as_logits(scores: Value, ending: str) -> Value:
    """See `models.endings`."""
    if ending == "softmax":
        return op("Log", scores + 1e-30)
    if ending == "sigmoid":
        return op("Log", scores + 1e-30) - op("Log", scores * -1 + 1 + 1e-7)
    return scores
