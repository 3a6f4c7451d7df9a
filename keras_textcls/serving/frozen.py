"""What both exports are made from: a copy of the model, and tables worked out beforehand."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_textcls.models.copying import plain_copy
from keras_textcls.models.text_model import TextModel
from keras_textcls.serving.folded import folded
from keras_textcls.text.encoder import RESERVED_IDS
from keras_textcls.transformer.pieces import PieceEncoder

WORD_SUMS_BYTES = 12_000_000
"""Room for the known words' sums. The words that do not fit are hashed like unknown ones."""
ENTRIES_BYTES = 9_000_000
"""Room for the n-grams' entries, ready to add up. A larger table stays in its 16 bits."""


class Frozen(NamedTuple):
    """A model that no longer changes.

    Attributes:
        model: The copy, in float32, with the dense network's first block folded into its table.
        entries: The linear branch's `entries` for no n-gram and then for each, if they fit.
        word_sums: Its sum for each of the first word ids, if it counts by word.
    """

    model: TextModel
    entries: np.ndarray | None
    word_sums: np.ndarray | None


def freeze(model: TextModel, bits: int | None) -> Frozen:
    """With `bits=8`, the large tables are stored in 8 bits."""
    plain = plain_copy(model)
    parts = {name: getattr(plain, name) for name in ("recipe", "multi_label", "linear", "ending")}
    parts["merged"] = plain.decision.merged
    shorter = TextModel(plain.encoder, folded(plain.network), plain.class_names, **parts)
    shorter.decision.set_weights(plain.decision.get_weights())
    model = plain_copy(shorter, for_export=True, bits=bits)
    linear, width, entries, word_sums = model.linear, model.decision.columns + 1, None, None
    if linear is not None and not bits and 4 * linear.capacity * width <= ENTRIES_BYTES:
        entries = linear.entries(np.arange(-1, linear.capacity, dtype=np.int32)).numpy()
    if linear is not None and linear.by_word and not isinstance(model.encoder, PieceEncoder):
        room = WORD_SUMS_BYTES * (bits or 32) // 32 // (8 * width)
        sums = linear.of_each_word(tf.constant(model.encoder.vocabulary[:room], tf.string))
        word_sums = np.pad(sums, [(RESERVED_IDS, 0), (0, 0), (0, 0)])
    return Frozen(model, entries, word_sums)
