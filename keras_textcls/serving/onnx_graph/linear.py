"""The linear branch's margins. See `models.linear_branch`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from keras_textcls.layers.word_embedding import PADDING_ID, UNKNOWN_ID
from keras_textcls.onnx_builder import Value, constant, op, ops, when
from keras_textcls.serving.frozen import Frozen
from keras_textcls.serving.onnx_graph import arrays
from keras_textcls.serving.onnx_graph import ngrams as keys_of
from keras_textcls.serving.onnx_graph.arrays import joined, rows, take
from keras_textcls.serving.onnx_graph.encoding import LONGEST_DISTINCT, Encoded
from keras_textcls.serving.onnx_graph.perfect_hash import HIGH_BIT, perfect_hash
from keras_textcls.text import ngrams
from keras_textcls.text.encoder import RESERVED_IDS

_SLOTS_A_WORD, _SPARE_SLOTS = 16, 2047


def margins(texts: Encoded, frozen: Frozen) -> tuple[Value, Value]:
    """The margins, and each word's hash.

    A known word has its hash and its n-grams' sum in tables. Only the others are spelled out.
    """
    linear, table, vocabulary = frozen.model.linear, frozen.word_sums, texts.encoder.vocabulary
    assert linear is not None and table is not None
    width, (ids, bounds) = linear.num_classes + 1, texts.words
    if len(table) < len(vocabulary) + RESERVED_IDS:
        ids = (ids - UNKNOWN_ID) * (ids < len(table)).astype(np.int64) + UNKNOWN_ID
    words = tf.constant(vocabulary[: len(table) - RESERVED_IDS], tf.string)
    known = take(np.r_[ngrams.END, 0, ngrams.word_hashes(words).numpy()].astype(np.uint64), ids)
    others = arrays.places_of(ids.equals(UNKNOWN_ID))
    sums, (slots_of, entries) = rows(table.reshape(len(table), -1), ids), _finder(frozen)

    def with_others() -> list[Value]:
        # Each distinct word is spelled once. A very long word counts as unlike any other.
        spans = take(texts.starts, others + 1) - take(texts.starts, others)
        keys = take(texts.spellings, others) + others * (spans > LONGEST_DISTINCT).astype(np.int64)
        _, firsts, which = ops("Unique", [keys], [np.int64] * 3)
        spelled = keys_of.spelling_of(texts.letters, texts.starts, take(others, firsts))
        found, (keys, inside) = keys_of.word_hashes(spelled), keys_of.character_keys(spelled.points)
        slots, count = slots_of(joined([keys_of.word_keys(found), keys])), arrays.shape(found)
        parts = (slots[count:] * inside.astype(np.int32)).reshape(len(ngrams.CHARACTER_WIDTHS), -1)
        parts = arrays.reduced("Sum", entries(arrays.padded(parts, 1, 0, axis=1)), 0)
        parts = arrays.sums_between(parts, arrays.padded(spelled.lasts + 1, 1, 0))
        both = rows(joined([entries(slots[:count]), parts], 1), which)
        return [arrays.put(known, others, take(found, which)), arrays.put_rows(sums, others, both)]

    hashes, weighed = when(arrays.size(others) > 0, with_others, lambda: [known, sums])
    weighed = weighed * _factors(_counts(hashes, ids), width)
    pairs = entries(slots_of(keys_of.pair_keys(hashes)))
    totals = arrays.sums_between(joined([weighed, pairs], 1), bounds)
    # The pairs are in the same group as the words.
    totals = constant([[1, 0, 1], [0, 1, 0]], np.float32) @ totals.reshape(0, 3, width)
    lengths = op("Sqrt", totals[:, :, -1:].at_least(1e-12))
    scores = arrays.reduced("Sum", totals[:, :, :-1] / lengths, 1)
    scores = scores * linear.steps.numpy() if linear.bits == 8 else scores
    return scores + linear.bias.numpy(), hashes


def _finder(frozen: Frozen) -> tuple[Callable[[Value], Value], Callable[[Value], Value]]:
    """`LinearBranch.find` in two steps: from keys to slots, and from those to their entries.

    Slot 0 adds nothing, and slot 1 is that of an unknown n-gram. The tables go into the graph once,
    however often the functions are called.
    """
    linear = frozen.model.linear
    assert linear is not None
    moduli, holders = perfect_hash(linear.keys.numpy())

    def by_slot(values: np.ndarray, unknown: Any) -> Value:
        return constant(np.insert(np.insert(values, 0, unknown, 0)[holders + 1], 0, 0, 0))

    buckets, held = constant(moduli), constant(np.insert(linear.keys.numpy(), 0, -1)[holders + 1])
    if frozen.entries is not None:
        table, strengths = by_slot(frozen.entries[1:], frozen.entries[0]), None
    else:
        table = by_slot(linear.table.numpy(), 0)
        strengths = by_slot(linear.strengths.numpy().astype("f4"), linear.unknown_strength.numpy())

    def slots_of(keys: Value) -> Value:
        slots = (keys | HIGH_BIT) % take(buckets, keys % len(moduli))
        return slots * take(held, slots).equals(keys).astype(np.int32) + 1

    def entries(slots: Value) -> Value:
        if strengths is None:
            return rows(table, slots)
        strength = arrays.column(rows(strengths, slots))
        return joined([rows(table, slots).astype(np.float32), strength], -1) * strength

    return slots_of, entries


def _counts(hashes: Value, ids: Value) -> Value:
    """How often each word is in its text.

    `Unique` would take longer than all the rest of the linear branch. So the words are written into
    a hash table, and it counts only the few whose slot went to another word.
    """
    texts = arrays.running_sum(ids.equals(PADDING_ID)).astype(np.uint64)
    keys = ((texts * ngrams.ODD_MULTIPLIER + hashes) >> 1).astype(np.int64)
    count = arrays.shape(keys)
    room = count * _SLOTS_A_WORD + _SPARE_SLOTS
    slots, numbers = keys % room, arrays.arange(arrays.size(keys)).astype(np.int32)
    holders = take(arrays.put(arrays.filled(room, 0, np.int32), slots, numbers), slots)
    same = take(keys, holders).equals(keys)
    counts = arrays.put(arrays.filled(count, 0, np.float32), holders, same.astype(np.float32), True)

    def exactly(places: Value) -> Value:
        _, _, which, times = ops("Unique", [take(keys, places)], [np.int64] * 4)
        return take(times, which).astype(np.float32)

    return arrays.patched(take(counts, holders), ~same, exactly)


def _factors(counts: Value, width: int) -> Value:
    """Each use of a word gets its share of the damped count, or of its square for the lengths."""
    damped = op("Log", counts) + 1
    share = damped / counts
    is_length = np.tile(np.arange(width) == width - 1, 2)
    both = joined([share, share * damped]).reshape(2, -1)
    return op("Gemm", both, np.array([~is_length, is_length], np.float32), transA=1)
