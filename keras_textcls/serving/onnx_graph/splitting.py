"""From the graph's inputs to normalised characters, and to where words start among them."""

from typing import NamedTuple

import numpy as np

from keras_textcls.onnx_builder import Value, op, when
from keras_textcls.serving.onnx_graph import arrays, characters, simple_text, utf8
from keras_textcls.serving.onnx_graph.arrays import previous, take
from keras_textcls.serving.onnx_graph.characters import ATTACHES, END, OPENS, SPACE
from keras_textcls.serving.onnx_graph.normalizing import FOLDS


class Cut(NamedTuple):
    """The bytes that are read of each text, each followed by -1. An empty text comes first."""

    raw: Value
    sizes: Value
    ends: Value

    def only(self, texts: Value) -> "Cut":
        sizes = take(self.sizes, texts)
        places, ends = arrays.ranges(take(self.ends, texts) - sizes, sizes)
        return Cut(take(self.raw, places), sizes, ends)


class Split(NamedTuple):
    """Each character's code point plus one, or 0 for a space, and whether a word starts there.

    The mark between two texts is a word.
    """

    letters: Value
    starts: Value


def cut(data: Value, lengths: Value, max_bytes: int) -> Cut:
    lengths = arrays.padded(lengths, 1, 0)
    # A client that counts characters in place of bytes gets an error that holds this name.
    total = arrays.reduced("Sum", lengths, 0, keepdims=True)
    data = op(
        "Reshape", data, total, allowzero=1, name="lengths must add up to the number of bytes"
    )
    sizes = lengths.at_most(max_bytes) + 1
    places, ends = arrays.ranges(arrays.running_sum(lengths, exclusive=1), sizes)
    raw = take(arrays.padded(data, 0, 1), places).astype(np.int64)
    return Cut(arrays.put(raw, ends - 1, -1), sizes, ends)


def points_of(texts: Cut, tokenizer: str) -> Value:
    """The code points of the normalised texts, with `END` before and after each."""
    points = arrays.put(utf8.decoded(texts.raw), texts.ends - 1, END)
    return FOLDS[tokenizer](arrays.keep(points, points > utf8.DROPPED), tokenizer)


def split(points: Value, tokenizer: str) -> Split:
    kinds = arrays.for_each_character(characters.kinds(tokenizer), points)
    space, opens, attaches = ((kinds & flag) > 0 for flag in (SPACE, OPENS, ATTACHES))
    # A character is split off if it opens, or if it is attached to one that is split off.
    opened, free = arrays.running_sum(opens), ~attaches
    earlier = take(arrays.keep(previous(opened), free), arrays.running_sum(free) - 1)
    after_one, marks = previous(opened > earlier), points.equals(END)
    starts = marks | previous(space | marks) | (after_one & free) | (~after_one & opens)
    return Split((points + 1) * (~space).astype(np.int64), starts & ~space)


def split_quickly(texts: Cut) -> tuple[Split, Value]:
    """`split` for the `"unicode"` tokenizer, with short cuts for ASCII and for simple texts.

    It also gives the place that each text went to, since those that are not simple come last.
    """

    def every_text() -> Value:
        return arrays.arange(arrays.size(texts.sizes) - 1)

    def plain() -> list[Value]:
        codes = simple_text.byte_codes()
        letters, in_word = take(codes >> 1, texts.raw), take(codes & 1 > 0, texts.raw)
        return [*_split_letters(letters, in_word), every_text()]

    def beyond_ascii() -> list[Value]:
        codes = simple_text.codes_of(texts.raw)
        is_mixed = arrays.reduced("Min", codes, 0).equals(simple_text.NOT_SIMPLE)
        return when(is_mixed, lambda: mixed(codes), lambda: [*_split_codes(codes), every_text()])

    def mixed(codes: Value) -> list[Value]:
        so_far = take(arrays.running_sum(codes.equals(simple_text.NOT_SIMPLE)), texts.ends - 1)
        others = so_far > previous(so_far)
        first, second = arrays.places_of(~others), arrays.places_of(others)
        simple = _split_codes(texts._replace(raw=codes).only(first).raw)
        rest = split(points_of(texts.only(arrays.padded(second, 1, 0)), "unicode"), "unicode")
        order = arrays.joined([first[1:], second]) - 1
        both = (arrays.joined([x, y[1:]]) for x, y in zip(simple, rest, strict=True))
        return [*both, arrays.put(order, order, every_text())]

    letters, starts, places = when(arrays.reduced("Max", texts.raw, 0) > 0x7F, beyond_ascii, plain)
    return Split(letters, starts), places


def _split_codes(codes: Value) -> Split:
    codes = arrays.keep(codes, codes > simple_text.DROPPED)
    return _split_letters(codes / 2, (codes & 1) > 0)


def _split_letters(letters: Value, in_word: Value) -> Split:
    return Split(letters, (letters > 0) ^ (in_word & previous(in_word)))
