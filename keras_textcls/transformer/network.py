"""A pretrained transformer as a classifier: its pieces' states, their mean, and a linear head."""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from keras_textcls.layers import TextPooling, WordEmbedding
from keras_textcls.layers.end_of_mask import EndOfMask
from keras_textcls.layers.position_embedding import PositionEmbedding
from keras_textcls.layers.transformer_block import TransformerBlock

NAME = "pretrained"
FROZEN, TUNED = "frozen", "tuned"
"""The network's two inner models: from ids to states, and from those states to logits."""


@dataclass(frozen=True, eq=False)
class Backbone:
    """A pretrained encoder as plain data.

    Attributes:
        name: Its hub name or folder.
        pieces: Its tokenizer, as `PieceEncoder` takes it.
        tokens: The vector of each piece.
        positions: The weights of a `PositionEmbedding`.
        blocks: The weights of each `TransformerBlock`, by name.
    """

    name: str
    pieces: str
    tokens: np.ndarray
    positions: list[np.ndarray]
    blocks: list[dict[str, np.ndarray]]
    heads: int
    epsilon: float

    @property
    def width(self) -> int:
        return int(self.tokens.shape[1])


def transformer_network(
    backbone: Backbone, num_classes: int, tuned_layers: int, dropout: float = 0.0
) -> keras.Model:
    """From `word_ids`, which here are a `PieceEncoder`'s, to logits.

    Args:
        tuned_layers: How many of the last blocks training changes.
    """
    boundary = max(len(backbone.blocks) - tuned_layers, 0)
    ids = keras.Input((None,), dtype="int32", name="ids")
    table = WordEmbedding(len(backbone.tokens) + 1, frozen_dim=backbone.width, name="embedding")
    positions = PositionEmbedding(len(backbone.positions[0]), backbone.epsilon, name="positions")
    states = positions(table(ids))
    table.set_weights([np.pad(backbone.tokens, [(1, 0), (0, 0)])])
    positions.set_weights(backbone.positions)
    states = EndOfMask(name="end_of_mask")(_blocks(backbone, states, range(boundary)))
    frozen = keras.Model(ids, states, name=FROZEN)
    frozen.trainable = False

    given = keras.Input((None, backbone.width), name="states")
    states = keras.layers.Masking(name="padding")(given)
    states = _blocks(backbone, states, range(boundary, len(backbone.blocks)))
    pooled = TextPooling("mean", name="pooled")(states)
    # Its statistics are set once, with the head: an encoder's vectors are far from centred.
    centre = keras.layers.BatchNormalization(
        center=False, scale=False, epsilon=1e-9, trainable=False, name="centre"
    )
    features = keras.layers.Dropout(dropout, name="dropout")(centre(pooled))
    logits = keras.layers.Dense(num_classes, dtype="float32", name="output")(features)
    tuned = keras.Model(given, logits, name=TUNED)

    word_ids = keras.Input((None,), dtype="int32", name="word_ids")
    return keras.Model(word_ids, tuned(frozen(word_ids)), name=NAME)


def is_transformer(network: keras.Model) -> bool:
    return [layer.name for layer in network.layers[1:]] == [FROZEN, TUNED]


def pooler(network: keras.Model) -> keras.Model:
    """From the frozen part's states to one vector a text."""
    tuned = network.get_layer(TUNED)
    return keras.Model(tuned.input, tuned.get_layer("pooled").output)


def _blocks(backbone: Backbone, states: Any, levels: range) -> Any:
    for level in levels:
        values = backbone.blocks[level]
        inner = len(values["inner_bias"])
        block = TransformerBlock(backbone.heads, inner, backbone.epsilon, name=f"block_{level + 1}")
        states = block(states)
        block.set_weights([values[weight.name] for weight in block.weights])
    return states
