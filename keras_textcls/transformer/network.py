"""A pretrained transformer as a classifier: its pieces' states, their pooling, and a head."""

import dataclasses
import functools
import hashlib
from typing import Any, NamedTuple

import keras
import numpy as np

from keras_textcls.layers import TextPooling, WordEmbedding
from keras_textcls.layers.end_of_mask import EndOfMask
from keras_textcls.layers.position_embedding import PositionEmbedding
from keras_textcls.layers.transformer_block import TransformerBlock
from keras_textcls.transformer.piece_files import without

NAME = "pretrained"
FROZEN, TUNED = "frozen", "tuned"
"""The network's two inner models: from ids to states, and from those states to logits."""


class Projection(NamedTuple):
    """A backbone's own dense layer after its pooling."""

    kernel: np.ndarray
    bias: np.ndarray
    activation: str


@dataclasses.dataclass(frozen=True, eq=False)
class Backbone:
    """A pretrained encoder as plain data.

    Attributes:
        name: Its hub name or folder.
        pieces: Its tokenizer, as `PieceEncoder` takes it.
        tokens: The vector of each piece.
        positions: The weights of a `PositionEmbedding`.
        blocks: The weights of each `TransformerBlock`, by name.
        pooling: A mode of `TextPooling`.
        unit_length: Whether a text's vector is normalised, after the projections.
        commit: The hub's commit that it was read from.
        format_2: Whether it is to give exactly the numbers that it gave in that format.
    """

    name: str
    pieces: str
    tokens: np.ndarray
    positions: list[np.ndarray]
    blocks: list[dict[str, np.ndarray]]
    heads: int
    epsilon: float
    activation: str = "gelu"
    pooling: str = "mean"
    projections: tuple[Projection, ...] = ()
    unit_length: bool = False
    commit: str | None = None
    format_2: bool = False

    @property
    def width(self) -> int:
        return int(self.tokens.shape[1])

    @property
    def output_width(self) -> int:
        return len(self.projections[-1].bias) if self.projections else self.width

    @functools.cached_property
    def digest(self) -> str:
        """A hash of all that its vectors depend on."""
        settings = self.pieces, self.heads, self.epsilon, self.activation, self.pooling
        later = [self.unit_length, *(each.activation for each in self.projections)]
        digest = hashlib.sha256(ascii([settings, later]).encode())
        blocks = [values for block in self.blocks for values in block.values()]
        projections = [values for each in self.projections for values in each[:2]]
        for values in [self.tokens, *self.positions, *blocks, *projections]:
            digest.update(values.ravel("K").data)
        return digest.hexdigest()

    def without_prefix(self) -> "Backbone":
        return dataclasses.replace(self, pieces=without(self.pieces, "prompt"))

    def first_blocks(self, count: int) -> "Backbone":
        """Cut short, with mean pooling and nothing after it."""
        changes: dict[str, Any] = {"pooling": "mean", "projections": ()}
        return dataclasses.replace(self, blocks=self.blocks[:count], **changes)

    def as_in_format_2(self) -> "Backbone":
        """The bare encoder with mean pooling, which is what a checkpoint of that format trained."""
        pieces = without(self.pieces, "prompt", "lower", "added")
        weights = self.tokens, self.positions, self.blocks
        return Backbone(
            self.name, pieces, *weights, self.heads, self.epsilon, commit=self.commit, format_2=True
        )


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
    pooled = TextPooling(backbone.pooling, name="pooled")(states)
    for number, (kernel, bias, activation) in enumerate(backbone.projections, 1):
        dense = keras.layers.Dense(len(bias), activation, trainable=False, name=f"dense_{number}")
        pooled = dense(pooled)
        dense.set_weights([kernel, bias])
    if backbone.unit_length:
        pooled = keras.layers.UnitNormalization(dtype="float32", name="unit_length")(pooled)
    # Its statistics are set once, with the head: an encoder's vectors are far from centred.
    centre = keras.layers.BatchNormalization(
        center=False, scale=False, epsilon=1e-9, trainable=False, name="centre"
    )
    features = keras.layers.Dropout(dropout, name="dropout")(centre(pooled))
    logits = keras.layers.Dense(num_classes, dtype="float32", name="output")(features)
    tuned = keras.Model(given, logits, name=TUNED)

    word_ids = keras.Input((None,), dtype="int32", name="word_ids")
    return keras.Model(word_ids, tuned(frozen(word_ids)), name=NAME)


def most_pieces(network: keras.Model) -> int | None:
    """The longest input that a transformer has positions for. Other networks have no such limit."""
    if network.name != NAME:
        return None
    return int(network.get_layer(FROZEN).get_layer("positions").positions)


def pooler(network: keras.Model) -> keras.Model:
    """From the frozen part's states to one vector a text."""
    tuned = network.get_layer(TUNED)
    return keras.Model(tuned.input, tuned.get_layer("centre").input)


def _blocks(backbone: Backbone, states: Any, levels: range) -> Any:
    for level in levels:
        values = backbone.blocks[level]
        sizes = backbone.heads, len(values["inner_bias"]), backbone.epsilon
        block = TransformerBlock(*sizes, backbone.activation, name=f"block_{level + 1}")
        states = block(states)
        block.set_weights([values[weight.name] for weight in block.weights])
    return states
