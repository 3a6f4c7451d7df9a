"""The keys of `text.ngrams`."""

from typing import NamedTuple

import numpy as np

from keras_textcls.onnx_builder import Value, when
from keras_textcls.serving.onnx_graph import arrays, utf8
from keras_textcls.serving.onnx_graph.arrays import take
from keras_textcls.serving.onnx_graph.fingerprint import fingerprints
from keras_textcls.text import ngrams

_SPACE = ord(" ")


class Spelling(NamedTuple):
    """The code points of some words, with a space before and after each.

    Attributes:
        firsts: Where each word starts.
        lasts: Where the space after each word is.
    """

    points: Value
    firsts: Value
    lasts: Value


def spelling_of(letters: Value, starts: Value, words: Value) -> Spelling:
    """Spell one or more words, given by their numbers. For `letters`, see `splitting.Split`."""
    own, count = take(starts, words), arrays.running_sum(letters > 0, exclusive=1)
    lengths = take(count, take(starts, words + 1)) - take(count, own)
    places, ends = arrays.ranges(own - 1, lengths + 2)
    lasts = ends - 1
    firsts = lasts - lengths
    points = arrays.put(take(letters, places) - 1, arrays.joined([firsts - 1, lasts]), _SPACE)
    return Spelling(points, firsts, lasts)


def word_hashes(words: Spelling) -> Value:
    points, firsts, lasts = words

    def as_bytes() -> list[Value]:
        data, offsets = utf8.encoded(points)
        return [data, take(offsets, firsts), take(offsets, lasts) - take(offsets, firsts)]

    beyond_ascii = arrays.reduced("Max", points, 0) > 0x7F
    hashes = fingerprints(*when(beyond_ascii, as_bytes, lambda: [points, firsts, lasts - firsts]))
    return hashes & (ngrams.WORD_BUCKETS - 1)


def word_keys(hashes: Value) -> Value:
    return _keys(_start(hashes))


def character_keys(points: Value) -> tuple[Value, Value]:
    """For each width, the key of the n-gram at each point, and whether it lies within one word."""
    widest = max(ngrams.CHARACTER_WIDTHS)
    letters = arrays.padded(points, 0, widest - 1, value=_SPACE)
    solid, letters = ~letters.equals(_SPACE), letters.astype(np.uint64)
    running, within = _start(letters[: 1 - widest]), solid[1 : 2 - widest]
    found, inside = [], []
    for last in range(1, widest):
        part = slice(last, last + 1 - widest or None)
        running = _extend(running, letters[part])
        if last + 1 in ngrams.CHARACTER_WIDTHS:
            found.append(running)
            inside.append(within)
        if 1 < last < widest - 1:  # an n-gram lies in one word if it has no space in its middle
            within = within & solid[part]
    return _keys(arrays.joined(found)) + 2**ngrams.KEY_BITS, arrays.joined(inside)


def pair_keys(hashes: Value) -> Value:
    """The key of each word together with the one before it."""
    return _keys(_extend(_start(arrays.previous(hashes)), hashes))


def _start(values: Value) -> Value:
    return values * ngrams.ODD_MULTIPLIER


def _extend(hashes: Value, values: Value) -> Value:
    return _start(hashes ^ (hashes >> ngrams.MIXING_SHIFT) ^ values)


def _keys(hashes: Value) -> Value:
    return (hashes >> (64 - ngrams.KEY_BITS)).astype(np.int32)
