"""A folded dense network, run on all the words of some texts as one matrix, with no padding.

Padding and its masks cost the network about as much as its matrix products do.
"""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.layers import DenseConvBlock, MultiScaleAttention, TextPooling, WordEmbedding
from keras_textcls.serving.folded import block_weights
from keras_textcls.text.ngrams import owners_of

_KINDS = (
    DenseConvBlock,
    MultiScaleAttention,
    TextPooling,
    WordEmbedding,
    keras.layers.Dense,
    keras.layers.Dropout,
    keras.layers.Identity,
    keras.layers.InputLayer,
)


def packed(network: keras.Model) -> Callable[[tf.RaggedTensor], tf.Tensor] | None:
    """From unpadded word ids to the network's outputs; `None` if its positions are not words."""
    layers = {layer.name: layer for layer in network.layers}
    if not (
        type(layers.get("block_1")) is keras.layers.Identity
        and all(type(layer) in _KINDS for layer in network.layers)
        and layers["head"].mode != "flatten"
    ):
        return None
    blocks = [_weights(layer) for layer in network.layers if isinstance(layer, DenseConvBlock)]
    window = layers["block_2"].window_size if blocks else 1
    last = network.layers[network.layers.index(layers["head"]) + 1 :]

    def run(ids: tf.RaggedTensor) -> tf.Tensor:
        owners = owners_of(ids)
        neighbours = _neighbours(owners, window)
        scales, windows = [layers["embedding"](ids.flat_values)], []
        for kernels, bias in blocks:
            rows = tf.gather(tf.concat([tf.zeros_like(bias)[None], scales[-1]], 0), neighbours)
            windows.append(tf.reshape(rows, [-1, window * len(bias)]))
            total = tf.add_n([x @ kernel for x, kernel in zip(windows, kernels, strict=True)])
            scales.append(tf.nn.relu(tf.nn.bias_add(total, bias)))
        features = _attended(layers["attention"], scales) if "attention" in layers else scales[-1]
        ways = {"max": tf.math.segment_max, "mean": tf.math.segment_mean}
        features = tf.concat([ways[x](features, owners) for x in layers["head"].mode.split("_")], 1)
        missing = tf.size(ids.row_splits) - 1 - tf.shape(features)[0]  # empty texts at the end
        features = tf.pad(features, [[0, missing], [0, 0]])
        for layer in last:
            features = layer(features)
        return features

    return run


def _attended(attention: MultiScaleAttention, scales: list[tf.Tensor]) -> tf.Tensor:
    """With the words along the last axis: a CPU is slow at many rows of three numbers each."""
    scores = tf.stack([tf.reduce_mean(scale, 1) for scale in scales])
    for layer in attention.mlp:
        scores = tf.matmul(layer.kernel, scores, transpose_a=True) + layer.bias[:, None]
        scores = layer.activation(scores)
    weights = tf.exp(scores - tf.reduce_max(scores, 0))
    weights = tf.unstack((weights / tf.reduce_sum(weights, 0))[:, :, None], len(scales))
    return tf.add_n([weight * scale for weight, scale in zip(weights, scales, strict=True)])


def _neighbours(owners: tf.Tensor, window: int) -> tf.Tensor:
    """`(words, window)`: the words around each, numbered from 1, with 0 outside its text."""
    count = tf.size(owners)
    framed = tf.pad(owners, [[window, window]], constant_values=-1)
    columns = [
        tf.where(framed[window + shift :][:count] == owners, tf.range(count) + shift + 1, 0)
        for shift in range(-((window - 1) // 2), window // 2 + 1)
    ]
    return tf.stack(columns, 1)


def _weights(block: DenseConvBlock) -> tuple[list[np.ndarray], np.ndarray]:
    """A matrix for each earlier scale's windows, and the bias, with the normalisation in them."""
    kernel, bias = block_weights(block)
    parts = np.split(kernel, kernel.shape[1] // block.filters, 1)
    return [part.reshape(-1, block.filters) for part in parts], bias
