"""Word and character n-grams as integer keys, for the linear branch.

Saved models store these keys, so the hash can never change.
"""

from typing import NamedTuple

import tensorflow as tf

CHARACTER_WIDTHS = (3, 4, 5)
KEY_BITS = 30
"""A key's low bits are its hash. The next bit is set for character n-grams."""

WORD_BUCKETS = 2**62
ODD_MULTIPLIER, MIXING_SHIFT = 0x9E3779B97F4A7C15, 29
END = 1
"""Stands for the hash of a word before a text's first, and after its last."""


class Ngrams(NamedTuple):
    """N-grams, and the text or the word that each is in, as two vectors of one length."""

    owners: tf.Tensor
    keys: tf.Tensor


def owners_of(rows: tf.RaggedTensor) -> tf.Tensor:
    """The row of each value. `value_rowids` takes several times as many ops, and as long."""
    splits = tf.cast(rows.row_splits, tf.int32)
    starts = tf.scatter_nd(splits[1:, None], tf.ones_like(splits[1:]), splits[-1:] + 1)
    return tf.cumsum(starts)[:-1]


def word_pairs(words: tf.RaggedTensor) -> Ngrams:
    """Each text's pairs of neighbours, with its two ends as words, in the order of the texts."""
    splits = tf.cast(words.row_splits, tf.int32)
    ends, places = tf.raw_ops.RaggedRange(
        starts=splits[:-1], limits=splits[1:] + 1, deltas=1, Tsplits=tf.int32
    )
    # Each text is followed by an end, which is also the start of the next.
    seconds = tf.gather(tf.pad(word_hashes(words.flat_values), [[0, 1]]), places)
    seconds = tf.tensor_scatter_nd_update(
        seconds, ends[1:, None] - 1, tf.fill(tf.shape(splits) - 1, tf.constant(END, tf.int64))
    )
    firsts = tf.pad(seconds, [[1, 0]], constant_values=END)[:-1]
    return Ngrams(tf.range(tf.size(places)) - places, _keys(_extend(_start(firsts), seconds), 0))


def word_parts(words: tf.Tensor) -> Ngrams:
    """Give the keys of whole words, and then those of their character n-grams, spaces included."""
    letters = tf.raw_ops.UnicodeDecode(input=" " + words + " ", input_encoding="UTF-8")
    values = letters.char_values
    owners = owners_of(tf.RaggedTensor.from_row_splits(values, letters.row_splits, validate=False))
    found = [Ngrams(tf.range(tf.size(words)), word_keys(words))]
    hashes = _start(values)
    for last in range(1, max(CHARACTER_WIDTHS)):
        hashes = _extend(hashes[:-1], values[last:])
        if last + 1 in CHARACTER_WIDTHS:
            inside = tf.where(owners[last:] == owners[:-last])
            found.append(
                Ngrams(tf.gather_nd(owners, inside), tf.gather_nd(_keys(hashes, 1), inside))
            )
    return Ngrams(*(tf.concat(list(part), 0) for part in zip(*found, strict=True)))


def counted(owners: tf.Tensor, values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The distinct pairs of an owner and a value, in their order, and each one's damped count."""
    both = tf.cast(owners, tf.int64) * 2**31 + tf.cast(values, tf.int64)
    distinct, _, counts = tf.unique_with_counts(both)
    return (
        tf.cast(tf.bitwise.right_shift(distinct, 31), tf.int32),
        tf.cast(tf.bitwise.bitwise_and(distinct, 2**31 - 1), tf.int32),
        1 + tf.math.log(tf.cast(counts, tf.float32)),
    )


def every_ngram(words: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Count each n-gram over its whole text, as the linear branch of model format 1 does."""
    owners = owners_of(words)
    pairs, parts = word_pairs(words), word_parts(words.flat_values)
    texts = tf.concat([pairs.owners, tf.gather(owners, parts.owners)], 0)
    return counted(texts, tf.concat([pairs.keys, parts.keys], 0))


def word_keys(words: tf.Tensor) -> tf.Tensor:
    """The key of each whole word. It is also the fingerprint that stands for a rare word."""
    return _keys(_start(word_hashes(words)), 0)


def word_hashes(words: tf.Tensor) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(words, WORD_BUCKETS)


def _start(values: tf.Tensor) -> tf.Tensor:
    return tf.cast(values, tf.uint64) * tf.constant(ODD_MULTIPLIER, tf.uint64)


def _extend(hashes: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    mixed = tf.bitwise.bitwise_xor(hashes, tf.bitwise.right_shift(hashes, MIXING_SHIFT))
    return _start(tf.bitwise.bitwise_xor(mixed, tf.cast(values, tf.uint64)))


def _keys(hashes: tf.Tensor, group: int) -> tf.Tensor:
    keys = tf.cast(tf.bitwise.right_shift(hashes, 64 - KEY_BITS), tf.int32)
    return keys + 2**KEY_BITS if group else keys
