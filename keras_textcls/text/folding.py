"""Making the spellings of a word equal, in TensorFlow's core ops alone.

tensorflow-text has one op for this, but it needs Unicode data that not every TF Serving links. So
the tables come from Python's `unicodedata`, and travel in the graph. Unicode never changes them
for a character that it has assigned, so a newer Python only adds characters.
"""

import functools
import itertools
import re
import unicodedata
from typing import NamedTuple

import numpy as np
import tensorflow as tf

PLAIN = "[\t-\r -~£§©«®°»¿à-ÿа-я–—‘’“”„•€、。「」ぁ-ゖァ-ヺー一-龥가-힣]*"
"""Folding changes nothing in a text of these common characters, but for ASCII's capitals."""
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200c-\u200f\u202a-\u202e"
    "\u2060-\u206f\ufe00-\ufe0f\ufeff\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
"""Soft hyphens, joiners, direction marks and the like, which are no part of a word's spelling."""
_SPACES = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u1680\u200b\u2028\u2029]")
"""What parts words, and does not decompose to a space: controls, and the zero-width space."""
_BLOCKS = (range(0x3400), range(0xA000, 0xAC00), range(0xF900, 0x20000), range(0x2F800, 0x2FA20))
_TAGS, _HANGUL = range(0xE0000, 0xE01F0), range(0xAC00, 0xD7A4)
POINT_BITS, _ORDER_BITS = 21, 8
JOINS = 1 << (POINT_BITS + _ORDER_BITS)
MOST_JOINED = 3


class Tables(NamedTuple):
    """Each of `points` becomes a run of `parts`, and each of `pairs` becomes one of `joined`.

    A part holds a code point, its combining class, and whether it can join the one before it.
    """

    points: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    parts: np.ndarray
    pairs: np.ndarray
    joined: np.ndarray


def fold(texts: tf.Tensor) -> tf.Tensor:
    """NFKC with case folding, for a vector of any bytes. `İ` becomes `i`; outer spaces go."""
    lowered = tf.strings.lower(texts)
    others = tf.where(~tf.strings.regex_full_match(texts, PLAIN))

    def fold_others() -> tf.Tensor:
        return tf.tensor_scatter_nd_update(lowered, others, _fold(tf.gather_nd(lowered, others)))

    return tf.strings.strip(tf.cond(tf.size(others) > 0, fold_others, lambda: lowered))


def _fold(texts: tf.Tensor) -> tf.Tensor:
    # The space keeps an accent at a text's start from joining the text before it.
    decoded = tf.raw_ops.UnicodeDecode(input=texts + " ", input_encoding="UTF-8")
    parts, splits = _decomposed(decoded.char_values, decoded.row_splits)
    parts = _in_order(parts)
    for _ in range(MOST_JOINED):
        parts, splits = _composed(parts, splits)
    return tf.raw_ops.UnicodeEncode(
        input_values=_point(parts), input_splits=splits, output_encoding="UTF-8"
    )


def _decomposed(points: tf.Tensor, splits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    table = tables()
    slots, found = _find(table.points, points)
    lengths = tf.where(found, tf.gather(table.lengths, slots), 1)
    starts = tf.where(
        found, tf.gather(table.starts, slots), len(table.parts) + tf.range(tf.size(points))
    )
    runs = tf.raw_ops.RaggedRange(starts=starts, limits=starts + lengths, deltas=1)
    parts = tf.gather(tf.concat([table.parts, points], 0), runs.rt_dense_values)
    return parts, tf.gather(runs.rt_nested_splits, splits)


def _in_order(parts: tf.Tensor) -> tf.Tensor:
    """Sort each run of accents by combining class, since keyboards type them in any order."""
    classes = tf.bitwise.right_shift(tf.bitwise.bitwise_and(parts, JOINS - 1), POINT_BITS)
    places = tf.where(classes > 0)
    runs = places[:, 0] - tf.range(tf.size(places, tf.int64))
    keys = runs * 2**_ORDER_BITS + tf.cast(tf.gather_nd(classes, places), tf.int64)
    order = tf.math.top_k(-keys, tf.size(keys)).indices
    return tf.tensor_scatter_nd_update(parts, places, tf.gather_nd(parts, tf.gather(places, order)))


def _composed(parts: tf.Tensor, splits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Join each letter with the accent after it, where one character stands for both."""
    table = tables()
    places = tf.where(parts[1:] >= JOINS)
    first, second = (tf.cast(_point(tf.gather_nd(parts, places + n)), tf.int64) for n in (0, 1))
    slots, found = _find(table.pairs, first * 2**POINT_BITS + second)
    hits = tf.where(found)
    places, joined = tf.gather_nd(places, hits), tf.gather(table.joined, tf.gather_nd(slots, hits))
    parts = tf.tensor_scatter_nd_update(parts, places, joined)
    parts = tf.tensor_scatter_nd_update(parts, places + 1, -tf.ones_like(joined))
    gone = tf.searchsorted(places[:, 0], splits, out_type=tf.int64)
    return tf.gather_nd(parts, tf.where(parts >= 0)), splits - gone


def _point(parts: tf.Tensor) -> tf.Tensor:
    return tf.bitwise.bitwise_and(parts, 2**POINT_BITS - 1)


def _find(keys: np.ndarray, values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    sorted_keys = tf.constant(keys)
    slots = tf.minimum(tf.searchsorted(sorted_keys, values), len(keys) - 1)
    return slots, tf.gather(sorted_keys, slots) == values


@functools.cache
def tables() -> Tables:
    normalize = unicodedata.normalize
    characters = list(map(chr, itertools.chain(*_BLOCKS, _TAGS)))
    pairs = {("i", "\u0307"): "i"}
    for whole in [*filter(unicodedata.decomposition, characters), *map(chr, _HANGUL)]:
        apart = normalize("NFD", whole)
        if len(apart) > 1 and unicodedata.is_normalized("NFC", whole):
            pairs[normalize("NFC", apart[:-1]), apart[-1]] = whole
    pairs = {pair: pairs[pair] for pair in sorted(pairs) if len(pair[0]) == 1}
    joiners = {second for _, second in pairs}

    def part(character: str) -> int:
        order = unicodedata.combining(character) << POINT_BITS
        return ord(character) | order | JOINS * (character in joiners)

    runs = {}
    for character in characters:
        if unicodedata.category(character) != "Cn":
            folded = normalize("NFKD", normalize("NFKD", character).casefold())
            run = list(map(part, _SPACES.sub(" ", _INVISIBLE.sub("", folded))))
            if run != [ord(character)]:
                runs[ord(character)] = run
    lengths = np.array(list(map(len, runs.values())), np.int32)
    return Tables(
        np.array(list(runs), np.int32),
        np.cumsum(lengths, dtype=np.int32) - lengths,
        lengths,
        np.array(list(itertools.chain(*runs.values())), np.int32),
        np.array([ord(first) << POINT_BITS | ord(second) for first, second in pairs], np.int64),
        np.array(list(map(ord, pairs.values())), np.int32),
    )
