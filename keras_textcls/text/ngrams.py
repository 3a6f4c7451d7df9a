"""Word and character n-grams as integer keys, for the linear branch.

Saved models store these keys, so the hash can never change.
"""

from typing import NamedTuple

import tensorflow as tf

CHARACTER_WIDTHS = (3, 4, 5)
KEY_BITS = 30
"""A key's low bits are its hash. The next bit is set for character n-grams."""

_ODD_MULTIPLIER = 0x9E3779B97F4A7C15


class Ngrams(NamedTuple):
    """The distinct n-grams of each text in a batch, as three vectors of one length."""

    rows: tf.Tensor
    keys: tf.Tensor
    counts: tf.Tensor


def count_ngrams(words: tf.RaggedTensor) -> Ngrams:
    """Count words, pairs of words (a text's two ends included), and pieces of words."""
    word_rows = words.value_rowids()
    hashes = tf.strings.to_hash_bucket_fast(words.flat_values, 2**62)
    ends = tf.ones([words.nrows(), 1], tf.int64)
    framed = tf.concat([ends, words.with_flat_values(hashes), ends], 1)
    entries = [_entries(word_rows, _extend(tf.zeros_like(hashes, tf.uint64), hashes), 0)]
    entries += _windows(framed, tf.range(words.nrows()), [2], 0)
    pieces = tf.strings.unicode_decode(" " + words.flat_values + " ", "UTF-8")
    entries += _windows(pieces, word_rows, list(CHARACTER_WIDTHS), 1)
    distinct, _, counts = tf.unique_with_counts(tf.concat(entries, 0))
    keys = tf.cast(tf.bitwise.bitwise_and(distinct, 2 ** (KEY_BITS + 1) - 1), tf.int32)
    return Ngrams(tf.bitwise.right_shift(distinct, KEY_BITS + 1), keys, counts)


def _windows(
    sequences: tf.RaggedTensor, rows: tf.Tensor, widths: list[int], group: int
) -> list[tf.Tensor]:
    """Hash each window that lies within one sequence; `rows` names each sequence's text."""
    values, owners = sequences.flat_values, sequences.value_rowids()
    rows = tf.gather(rows, owners)
    hashes, entries = tf.zeros_like(values, tf.uint64), []
    for last in range(max(widths)):
        hashes = _extend(hashes[:-1] if last else hashes, values[last:])
        if last + 1 in widths:
            inside = tf.where(owners[last:] == owners[: -last or None])[:, 0]
            entries.append(tf.gather(_entries(rows[last:], hashes, group), inside))
    return entries


def _extend(hashes: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    mixed = tf.bitwise.bitwise_xor(hashes, tf.bitwise.right_shift(hashes, 29))
    mixed = tf.bitwise.bitwise_xor(mixed, tf.cast(values, tf.uint64))
    return mixed * tf.constant(_ODD_MULTIPLIER, tf.uint64)


def _entries(rows: tf.Tensor, hashes: tf.Tensor, group: int) -> tf.Tensor:
    """Pack a text's row, the group and the hash into one integer."""
    keys = tf.cast(tf.bitwise.right_shift(hashes, 64 - KEY_BITS), tf.int64)
    return (rows * 2 + group) * 2**KEY_BITS + keys
