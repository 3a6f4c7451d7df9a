"""The dense network with its first block worked out beforehand, for every known word."""

from typing import Any

import keras
import numpy as np

from keras_textcls.layers import DenseConvBlock, WordEmbedding
from keras_textcls.models.dense_cnn import DENSE_CNN


def folded(network: keras.Model) -> keras.Model:
    """A network with the same scores, which shares its other layers. Other kinds stay as they are.

    The first block reads one word at a time, so its output is a table. With wide word vectors, that
    table is also the smaller one.
    """
    layers = {layer.name: layer for layer in network.layers}
    words, first = layers.get("embedding"), layers.get("block_1")
    if not (
        network.name == DENSE_CNN.name
        and type(words) is WordEmbedding
        and type(first) is DenseConvBlock
        and first.window_size == 1
    ):
        return network
    ids = np.array_split(np.arange(words.vocabulary_size), 1 + words.vocabulary_size // 10_000)
    values = np.concatenate([first(words(part[None]))[0] for part in ids])
    table = WordEmbedding(len(values), frozen_dim=first.filters, name="embedding")
    table.build(None)
    table.set_weights([values])
    others = {"embedding": table, "block_1": keras.layers.Identity(name="block_1")}
    others["embedding_dropout"] = keras.layers.Identity(name="embedding_dropout")

    def call(layer: Any, *inputs: Any, **arguments: Any) -> Any:
        return (
            layer(*inputs) if type(layer) is keras.layers.Identity else layer(*inputs, **arguments)
        )

    return keras.models.clone_model(
        network, clone_function=lambda layer: others.get(layer.name, layer), call_function=call
    )


def block_weights(block: DenseConvBlock) -> tuple[np.ndarray, np.ndarray]:
    """A block's kernel and bias, with the normalisation folded into them."""
    scale, shift = block.normalisation(block.moving_mean, block.moving_variance)
    return block.kernel.numpy() * scale.numpy(), shift.numpy()
