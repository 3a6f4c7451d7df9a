"""Each layer of the two networks, on a padded batch. Padding always comes out as zeros."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np

from keras_textcls import layers
from keras_textcls.layers.repeat_words import RepeatWords
from keras_textcls.layers.word_embedding import PADDING_ID, UNKNOWN_ID
from keras_textcls.onnx_builder import Value, op, ops
from keras_textcls.serving.folded import block_weights
from keras_textcls.serving.onnx_graph import arrays
from keras_textcls.serving.onnx_graph.arrays import joined, padded, reduced, rows

ACTIVATIONS = {"linear": "Identity", "relu": "Relu", "softmax": "Softmax", "sigmoid": "Sigmoid"}
_LOWEST = -1e30


class Masked(NamedTuple):
    """A layer's output. The mask is `(batch, length, 1)`, with 0 for padding and otherwise 1."""

    values: Value
    mask: Any = None


def _unchanged(layer: keras.Layer, inputs: Masked) -> Masked:
    return inputs


def _dense(layer: keras.layers.Dense, inputs: Masked) -> Masked:
    total = inputs.values @ layer.kernel.numpy() + layer.bias.numpy()
    return Masked(op(ACTIVATIONS[layer.activation.__name__], total))


def _concatenate(layer: keras.layers.Concatenate, *inputs: Masked) -> Masked:
    return Masked(joined([each.values for each in inputs], layer.axis))


def _repeat(layer: RepeatWords, ids: Masked) -> Masked:
    counts = reduced("Sum", ids.values.at_most(1), 1, keepdims=True).at_least(1)
    places = op("Mod", np.arange(layer.length), counts)
    return Masked(op("GatherElements", ids.values, places, axis=1))


def _embedding(layer: layers.WordEmbedding, inputs: Masked) -> Masked:
    parts = []
    for name, weight in layer.tables.items():
        ids, table = inputs.values, np.array(weight.numpy())
        table[PADDING_ID] = 0
        if len(table) < layer.vocabulary_size:
            ids = (ids - UNKNOWN_ID) * (ids < len(table)).astype(np.int64) + UNKNOWN_ID
        part = rows(table, ids)
        if layer.bits == 8:
            part = part.astype(np.float32) * rows(layer.steps[name].numpy(), ids)
        parts.append(part)
    return Masked(joined(parts, 2), arrays.column((inputs.values > PADDING_ID).astype(np.float32)))


def _block(layer: layers.DenseConvBlock, *inputs: Masked) -> Masked:
    (kernel, bias), width, mask = block_weights(layer), layer.window_size, inputs[0].mask
    features = padded(joined([each.values for each in inputs], 2), (width - 1) // 2, width // 2, 1)
    return Masked(op("Relu", _convolved(features, kernel) + bias) * mask, mask)


def _convolved(features: Value, kernel: np.ndarray) -> Value:
    """As one matrix product, since `Conv` wants its features on another axis and is slower."""
    width, depth, filters = kernel.shape
    count = op("Squeeze", arrays.shape(features, start=1, end=2)) - (width - 1)
    windows = rows(features, arrays.column(arrays.arange(count)) + np.arange(width), axis=1)
    return windows.reshape(0, 0, width * depth) @ kernel.reshape(-1, filters)


def _scale_pooling(layer: layers.ScalePooling, inputs: Masked) -> Masked:
    features = padded(inputs.values, 0, 2, 1)
    total = op("Sum", features[:, :-2:2], features[:, 1:-1:2], features[:, 2::2])
    return Masked(total / 3, inputs.mask[:, ::2])


def _attention(layer: layers.MultiScaleAttention, *scales: Masked) -> Masked:
    scores = Masked(joined([reduced("Mean", x.values, 2, keepdims=True) for x in scales], 2))
    for dense in layer.mlp:
        scores = _dense(dense, scores)
    weights, count = op("Softmax", scores.values), len(scales)
    shares = ops("Split", [weights], [np.float32] * count, axis=2, num_outputs=count)
    parts = [scale.values * share for scale, share in zip(scales, shares, strict=True)]
    return Masked(op("Sum", *parts), scales[0].mask)


def _text_pooling(layer: layers.TextPooling, inputs: Masked) -> Masked:
    features, pooled = inputs.values, []
    if layer.mode == "flatten":
        assert layer.length is not None
        return Masked(op("Flatten", padded(features, 0, layer.length, 1)[:, : layer.length]))
    if "max" in layer.mode:
        padding = _LOWEST if layer.padding_value is None else layer.padding_value
        highest = reduced("Max", features + (inputs.mask * -padding + padding), 1)
        pooled.append(highest * reduced("Max", inputs.mask, 1))  # An empty text gives zeros.
    if "mean" in layer.mode:
        pooled.append(reduced("Sum", features, 1) / reduced("Sum", inputs.mask, 1).at_least(1))
    return Masked(joined(pooled, 1))


def _char_convolutions(layer: layers.CharConvMax, inputs: Masked) -> Masked:
    ids, maxima = padded(inputs.values, 0, max(layer.widths), 1), []
    for width, kernel in zip(layer.widths, layer.kernels, strict=True):
        tables = np.pad(kernel.numpy(), [(0, 0), (1, 1), (0, 0)])  # padding and other characters
        parts = [rows(tables[n], ids[:, n : n - width + 1 or None]) for n in range(width)]
        maxima.append(reduced("Max", op("Sum", *parts), 1))
    return Masked(op("Relu", joined(maxima, 1) + layer.bias.numpy()))


def _word_convolutions(layer: layers.WordConvMax, inputs: Masked) -> Masked:
    vectors = padded(inputs.values, max(layer.widths) - 1, max(layer.widths), 1)
    maxima = [reduced("Max", _convolved(vectors, each.numpy()), 1) for each in layer.kernels]
    return Masked(op("Relu", joined(maxima, 1) + layer.bias.numpy()))


def _lstms(layer: layers.BiLSTM, inputs: Masked) -> Masked:
    def of_both(name: str) -> np.ndarray:
        both = [getattr(lstm.cell, name).numpy().T for lstm in (layer.forwards, layer.backwards)]
        entry, forget, candidate, output = np.split(np.stack(both), 4, 1)
        return np.concatenate([entry, output, forget, candidate], 1)

    bias = np.pad(of_both("bias"), [(0, 0), (0, 4 * layer.units)])  # ONNX adds a second one
    lengths = reduced("Sum", inputs.mask, 1).at_least(1).astype(np.int32).reshape(-1)
    steps = op("Transpose", inputs.values, perm=[1, 0, 2])
    given = [steps, of_both("kernel"), of_both("recurrent_kernel"), bias, lengths]
    settings = {"direction": "bidirectional", "hidden_size": layer.units}
    _, last = ops("LSTM", given, [np.float32] * 2, **settings)
    return Masked(op("Flatten", op("Transpose", last, perm=[1, 0, 2])))


RENDERERS: dict[type, Callable[..., Masked]] = {
    keras.layers.Concatenate: _concatenate,
    keras.layers.Dense: _dense,
    keras.layers.Dropout: _unchanged,
    keras.layers.Identity: _unchanged,
    keras.layers.InputLayer: _unchanged,
    keras.layers.Rescaling: lambda layer, x: Masked(x.values * layer.scale + layer.offset),
    layers.BiLSTM: _lstms,
    layers.CharConvMax: _char_convolutions,
    layers.DenseConvBlock: _block,
    layers.MultiScaleAttention: _attention,
    layers.ScalePooling: _scale_pooling,
    layers.TextPooling: _text_pooling,
    layers.WordConvMax: _word_convolutions,
    layers.WordEmbedding: _embedding,
    RepeatWords: _repeat,
}
