"""The graph that a SavedModel runs. It gives the model's answers from the frozen tables."""

import numpy as np
import tensorflow as tf

from keras_textcls.layers.word_embedding import UNKNOWN_ID
from keras_textcls.models.scoring import group_size, in_groups
from keras_textcls.models.text_model import TextModel, only_where
from keras_textcls.serving.frozen import freeze
from keras_textcls.serving.packed import packed
from keras_textcls.text.encoder import pad

PACKED_GROUP = 4000, 32_000
"""Texts and bytes in one group of a packed network. Smaller groups waste time on starting ops."""


class Lean:
    """Gives a model's probabilities, from a copy that no longer changes.

    Args:
        bits: 8 stores the large tables in 8 bits.

    Attributes:
        model: The copy.
        tables: The lookup tables that the graph uses.
    """

    def __init__(self, model: TextModel, bits: int | None) -> None:
        model, entries, word_sums = freeze(model, bits)
        self.model = model
        self.tables = list(model.encoder.tables)
        self._packed = packed(model.network)
        self._exits = model.decision.exits_some
        self._word_sums = None if word_sums is None else tf.Variable(word_sums, False)
        self._entries = None if entries is None else tf.Variable(entries, False)
        if model.linear is not None:
            keys = model.linear.keys.numpy()
            rows = np.arange(len(keys), dtype=np.int32) + 1
            self._index = tf.lookup.StaticHashTable(
                tf.lookup.KeyValueTensorInitializer(keys, rows), 0
            )
            self.tables.append(self._index)

    def __call__(self, texts: tf.Tensor) -> tf.Tensor:
        model = self.model
        limits = (group_size(model),) if self._packed is None else PACKED_GROUP
        run = tf.function(self._logits, [tf.TensorSpec([None], tf.string)], autograph=False)
        alone = tf.size(texts) == 1  # sorting and looping would be a fifth of one text's time
        logits = tf.cond(alone, lambda: run(texts), lambda: in_groups(run, texts, *limits))
        logits = tf.ensure_shape(logits, [None, model.num_classes])
        return model.decision.probabilities(logits)

    def _logits(self, texts: tf.Tensor) -> tf.Tensor:
        model, encoder, margins = self.model, self.model.encoder, None
        ids, words = encoder.encode(texts, model.id_names, whole=True)
        if model.linear is not None:
            margins = self._margins(words, ids.get("word_ids"))

        def network(rows: tf.Tensor | None = None) -> tf.Tensor:
            chosen = {name: encoder.cut(name, each, rows) for name, each in ids.items()}
            if self._packed is not None:
                logits = self._packed(chosen["word_ids"])
            else:
                logits = model.network_logits({name: pad(each) for name, each in chosen.items()})
            if not model.discounts:
                return logits
            shares = model.share_read(words)
            return logits * (shares if rows is None else tf.gather(shares, rows))

        if not self._exits:
            return model.decision.call(network(), margins)
        logits = only_where(~model.decision.exits(margins), network, margins)
        return model.decision.call(logits, margins)

    def _find(self, keys: tf.Tensor) -> tf.Tensor:
        assert self.model.linear is not None
        rows = self._index.lookup(keys)
        if self._entries is None:
            return self.model.linear.entries(rows - 1)
        return tf.gather(self._entries, rows)

    def _margins(self, words: tf.RaggedTensor, ids: tf.RaggedTensor | None) -> tf.Tensor:
        """A known word's n-grams are one row of a table, and only the other words are hashed."""
        linear, table, find = self.model.linear, self._word_sums, self._find
        assert linear is not None
        if table is None or ids is None:
            return linear.margins(words, find)
        count, rows = tf.size(words.row_splits) - 1, ids.flat_values
        rows = tf.where(rows < table.shape[0], rows, UNKNOWN_ID)

        def of_words(owners: tf.Tensor) -> tf.Tensor:
            sums = linear.added_up(lambda rows: tf.gather(table, rows), rows, owners, count)
            others = tf.where(rows == UNKNOWN_ID)

            def with_others() -> tf.Tensor:
                rest, theirs = (tf.gather_nd(x, others) for x in (words.flat_values, owners))
                return sums + linear.of_words(rest, theirs, count, find)

            return tf.cond(tf.size(others) > 0, with_others, lambda: sums)

        return linear.margins(words, find, of_words)
