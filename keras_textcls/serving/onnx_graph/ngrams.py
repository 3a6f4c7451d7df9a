"""The keys of `text.ngrams`."""

from typing import NamedTuple

import numpy as np

from keras_textcls.onnx_builder import Value, when
from keras_textcls.serving.onnx_graph import arrays, utf8
from keras_textcls.serving.onnx_graph.arrays import take
from keras_textcls.serving.onnx_graph.encoding import Encoded
from keras_textcls.serving.onnx_graph.fingerprint import fingerprints
from keras_textcls.text import ngrams

_SPACE = ord(" ")


class Spelled(NamedTuple):
    """What the characters of some words give.

    Attributes:
        hashes: Of each word.
        keys: Of each word, and then for each width, of the n-gram at each character.
        inside: For each of those n-grams, whether it lies within one word.
        ends: Where each word's characters end.
    """

    hashes: Value
    keys: Value
    inside: Value
    ends: Value


def spelled(texts: Encoded, words: Value) -> Spelled:
    """For one or more of the texts' words, by their numbers."""
    starts, count = take(texts.starts, words), arrays.running_sum(texts.letters > 0, exclusive=1)
    lengths = take(count, take(texts.starts, words + 1)) - take(count, starts)
    places, ends = arrays.ranges(starts - 1, lengths + 2)
    lasts = ends - 1
    firsts = lasts - lengths
    points = arrays.put(take(texts.letters, places) - 1, arrays.joined([firsts - 1, lasts]), _SPACE)

    def as_bytes() -> list[Value]:
        data, offsets = utf8.encoded(points)
        return [data, take(offsets, firsts), take(offsets, lasts) - take(offsets, firsts)]

    beyond_ascii = arrays.reduced("Max", points, 0) > 0x7F
    hashes = fingerprints(*when(beyond_ascii, as_bytes, lambda: [points, firsts, lengths]))
    hashes = hashes & (ngrams.WORD_BUCKETS - 1)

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
    keys = [_keys(_start(hashes)), _keys(arrays.joined(found)) + 2**ngrams.KEY_BITS]
    return Spelled(hashes, arrays.joined(keys), arrays.joined(inside), ends)


def pair_keys(hashes: Value) -> Value:
    """Of each word with the one before it."""
    return _keys(_extend(_start(arrays.previous(hashes)), hashes))


def _start(values: Value) -> Value:
    return values * ngrams.ODD_MULTIPLIER


def _extend(hashes: Value, values: Value) -> Value:
    return _start(hashes ^ (hashes >> ngrams.MIXING_SHIFT) ^ values)


def _keys(hashes: Value) -> Value:
    return (hashes >> (64 - ngrams.KEY_BITS)).astype(np.int32)
