"""The linear n-gram model that stands beside the network."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.text import ngrams

NO_KEY = np.iinfo(np.int32).max
TABLE_BYTES = 14_000_000
MAX_NGRAMS = 400_000
UNKNOWN_STRENGTH = 0.3
"""An n-gram outside the table only lengthens a text's vector, so unfamiliar text scores low."""

LookUp = Callable[[tf.Tensor], tf.Tensor]


def table_capacity(num_classes: int) -> int:
    """The most n-grams that fit the table's budget: a key, a strength and 16-bit weights each."""
    return min(MAX_NGRAMS, max(TABLE_BYTES // (6 + 2 * num_classes), 1000))


@keras.saving.register_keras_serializable(package="keras_textcls")
class LinearBranch(keras.layers.Layer):
    """Scores each class from a text's word and character n-grams.

    Gradient descent never touches its weights; `linear_fitting` sets them. `keys` is sorted, and
    its unused end holds `NO_KEY`.

    A text's words and pairs are one group of features, and its character n-grams another. Each
    group is scaled to unit length. So whatever is added up here is a *sum*, of shape `(2,
    num_classes + 1)`: for each group, the classes' scores and then the squared length.

    Args:
        capacity: N-grams that the table has room for.
        num_classes: Columns of the table.
        bits: 16, or 8 with a step for each class, as small exports use.
        by_word: Count a text's words, and take each word's n-grams as one. An export can then
            keep one sum for each known word. Models of format 1 count each n-gram over the text.
    """

    def __init__(
        self, capacity: int, num_classes: int, bits: int = 16, by_word: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.capacity = capacity
        self.num_classes = num_classes
        self.bits = bits
        self.by_word = by_word
        self.keys = self._add("keys", (capacity,), "int32", int(NO_KEY))
        self.strengths = self._add("strengths", (capacity,), "float16")
        self.table = self._add("table", (capacity, num_classes), {16: "float16", 8: "int8"}[bits])
        self.bias = self._add("bias", (num_classes,), "float32")
        self.unknown_strength = self._add("unknown_strength", (), "float32")
        self.trained_rows = self._add("trained_rows", (), "float32")
        if bits == 8:
            self.steps = self._add("steps", (num_classes,), "float32")
        self.built = True

    def _add(self, name: str, shape: tuple[int, ...], dtype: str, value: int = 0) -> keras.Variable:
        initializer = keras.initializers.Constant(value)
        return self.add_weight(
            shape, initializer, dtype, trainable=False, autocast=False, name=name
        )

    def margins(
        self,
        words: tf.RaggedTensor,
        find: LookUp | None = None,
        of_words: Callable[[tf.Tensor], tf.Tensor] | None = None,
    ) -> tf.Tensor:
        """Score each class for each text. A score is positive where the class is likely.

        Args:
            find: An export's faster replacement for `find`.
            of_words: An export's replacement for `of_words`. It is given each word's text.
        """
        count, find = tf.size(words.row_splits) - 1, find or self.find
        if self.by_word:
            owners = ngrams.owners_of(words)
            pairs = ngrams.word_pairs(words)
            sums = (
                of_words(owners)
                if of_words
                else self.of_words(words.flat_values, owners, count, find)
            )
            of_pairs = tf.math.segment_sum(find(pairs.keys), pairs.owners)
            sums += tf.pad(of_pairs[:, None], [[0, 0], [0, 1], [0, 0]])
        else:
            owners, keys, counts = ngrams.every_ngram(words)
            sums = self._by_group(ngrams.Ngrams(owners, keys), count, find, counts)
        lengths = tf.math.rsqrt(tf.maximum(sums[:, :, -1:], 1e-12))
        scores = tf.reduce_sum(sums[:, :, :-1] * lengths, 1)
        scores = tf.ensure_shape(scores, [None, self.num_classes])
        return (scores * self.steps.value if self.bits == 8 else scores) + self.bias.value

    def of_words(
        self, words: tf.Tensor, owners: tf.Tensor, count: Any, find: LookUp | None = None
    ) -> tf.Tensor:
        """Add up the words of `count` texts. `owners` gives the number of each word's text."""
        distinct, places = tf.unique(words)
        sums = self.of_each_word(distinct, find)
        return self.added_up(lambda rows: tf.gather(sums, rows), places, owners, count)

    def of_each_word(self, words: tf.Tensor, find: LookUp | None = None) -> tf.Tensor:
        """Add up each word's own n-grams."""
        return self._by_group(ngrams.word_parts(words), tf.size(words), find or self.find)

    def added_up(
        self, take: Callable[[tf.Tensor], tf.Tensor], rows: tf.Tensor, owners: tf.Tensor, count: Any
    ) -> tf.Tensor:
        """Add up each text's `rows` of a table of words' sums. A repeated word counts less."""
        owners, rows, counts = ngrams.counted(owners, rows)
        sums = tf.reshape(take(rows), [-1, 2 * (self.num_classes + 1)])
        sums = tf.math.unsorted_segment_sum(sums * self._factors(counts, 2), owners, count)
        return tf.reshape(sums, [-1, 2, self.num_classes + 1])

    def find(self, keys: tf.Tensor) -> tf.Tensor:
        """Look up the `entries` of some n-grams by their keys."""
        # As a tensor: once a variable is gathered from, every plain read of it is a copy.
        known = tf.convert_to_tensor(self.keys.value)
        slots = tf.minimum(tf.searchsorted(known, keys), self.capacity - 1)
        return self.entries(tf.where(tf.gather(known, slots) == keys, slots, -1))

    def entries(self, slots: tf.Tensor) -> tf.Tensor:
        """What each row of the table adds to the scores and the squared length. -1 is no row."""
        known, slots = tf.cast(slots >= 0, tf.float32), tf.maximum(slots, 0)
        strengths = tf.cast(tf.gather(self.strengths.value, slots), tf.float32) * known
        weights = tf.cast(tf.gather(self.table.value, slots), tf.float32)
        squares = tf.square(strengths + (1 - known) * self.unknown_strength.value)
        return tf.concat([weights * strengths[:, None], squares[:, None]], 1)

    def _by_group(
        self, found: ngrams.Ngrams, count: Any, find: LookUp, counts: tf.Tensor | None = None
    ) -> tf.Tensor:
        entries = find(found.keys)
        if counts is not None:
            entries *= self._factors(counts, 1)
        groups = 2 * found.owners + tf.bitwise.right_shift(found.keys, ngrams.KEY_BITS)
        sums = tf.math.unsorted_segment_sum(entries, groups, 2 * count)
        return tf.reshape(sums, [-1, 2, self.num_classes + 1])

    def _factors(self, counts: tf.Tensor, groups: int) -> tf.Tensor:
        """A count multiplies the scores, and its square the squared length."""
        is_length = np.tile(np.arange(self.num_classes + 1) == self.num_classes, groups)
        choice = np.array([~is_length, is_length], np.float32)
        return tf.matmul(tf.stack([counts, tf.square(counts)]), choice, transpose_a=True)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return None, self.num_classes

    def get_config(self) -> dict[str, Any]:
        names = ["capacity", "num_classes", "bits", "by_word"]
        return super().get_config() | {name: getattr(self, name) for name in names}
