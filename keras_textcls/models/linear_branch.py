"""The linear n-gram model that stands beside the network."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.text.ngrams import KEY_BITS, Ngrams

NO_KEY = np.iinfo(np.int32).max
TABLE_BYTES = 14_000_000
MAX_NGRAMS = 400_000
UNKNOWN_STRENGTH = 0.3
"""An n-gram outside the table only lengthens a text's vector, so unfamiliar text scores low."""


def table_capacity(num_classes: int) -> int:
    """The most n-grams that fit the table's budget: a key, a strength and 16-bit weights each."""
    return min(MAX_NGRAMS, max(TABLE_BYTES // (6 + 2 * num_classes), 1000))


def ngram_values(ngrams: Ngrams, strengths: tf.Tensor, num_texts: Any) -> tf.Tensor:
    """Damped counts times strengths, with each text's words and characters at unit length."""
    values = (1 + tf.math.log(tf.cast(ngrams.counts, tf.float32))) * strengths
    groups = 2 * tf.cast(ngrams.rows, tf.int32) + tf.bitwise.right_shift(ngrams.keys, KEY_BITS)
    squares = tf.math.unsorted_segment_sum(tf.square(values), groups, 2 * num_texts)
    return values * tf.gather(tf.math.rsqrt(tf.maximum(squares, 1e-12)), groups)


@keras.saving.register_keras_serializable(package="keras_textcls")
class LinearBranch(keras.layers.Layer):
    """Scores each class from a text's word and character n-grams.

    Gradient descent never touches its weights; `fitting.linear` sets them. `keys` is sorted, and
    its unused end holds `NO_KEY`.

    Args:
        capacity: N-grams that the table has room for.
        num_classes: Columns of the table.
        bits: 16, or 8 with a step for each class, as small exports use.
    """

    def __init__(self, capacity: int, num_classes: int, bits: int = 16, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.capacity = capacity
        self.num_classes = num_classes
        self.bits = bits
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

    def margins(self, ngrams: Ngrams, num_texts: Any) -> tf.Tensor:
        """`(num_texts, num_classes)` scores, positive where a class is likely."""
        distinct, columns = tf.unique(ngrams.keys, tf.int64)
        # As a tensor: once a variable is gathered from, every plain read of it is a copy.
        keys = tf.convert_to_tensor(self.keys.value)
        slots = tf.minimum(tf.searchsorted(keys, distinct), self.capacity - 1)
        known = tf.gather(keys, slots) == distinct
        strengths = tf.cast(tf.gather(self.strengths.value, slots), tf.float32)
        strengths = tf.where(known, strengths, self.unknown_strength.value)
        weights = tf.cast(tf.gather(self.table.value, slots), tf.float32)
        weights *= tf.cast(known, tf.float32)[:, None]
        features = tf.SparseTensor(
            tf.stack([ngrams.rows, columns], 1),
            ngram_values(ngrams, tf.gather(strengths, columns), num_texts),
            tf.cast(tf.stack([num_texts, tf.size(distinct)]), tf.int64),
        )
        scores = tf.sparse.sparse_dense_matmul(features, weights)
        scores = tf.ensure_shape(scores, [None, self.num_classes])
        return (scores * self.steps.value if self.bits == 8 else scores) + self.bias.value

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return None, self.num_classes

    def get_config(self) -> dict[str, Any]:
        names = ["capacity", "num_classes", "bits"]
        return super().get_config() | {name: getattr(self, name) for name in names}
