"""From the graph's inputs to normalised characters, and to where words start among them."""

from typing import NamedTuple

import numpy as np

from keras_textcls.onnx_builder import Value, op, when
from keras_textcls.serving.onnx_graph import arrays, characters, utf8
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


def split_quickly(texts: Cut, tokenizer: str) -> tuple[Split, Value]:
    """`split`, with a short cut for ASCII texts, which come first. Also where each text went.

    It suits a tokenizer that strips no ASCII character but the spaces.
    """

    def every_text() -> Value:
        return arrays.arange(arrays.size(texts.sizes) - 1)

    def mixed() -> list[Value]:
        beyond_ascii = take(arrays.running_sum(texts.raw > 0x7F), texts.ends - 1)
        others = beyond_ascii > previous(beyond_ascii)
        first, second = arrays.places_of(~others), arrays.places_of(others)
        plain = _split_ascii(texts.only(first).raw, tokenizer)
        rest = split(points_of(texts.only(arrays.padded(second, 1, 0)), tokenizer), tokenizer)
        order = arrays.joined([first[1:], second]) - 1
        both = (arrays.joined([x, y[1:]]) for x, y in zip(plain, rest, strict=True))
        return [*both, arrays.put(order, order, every_text())]

    letters, starts, places = when(
        arrays.reduced("Max", texts.raw, 0) > 0x7F,
        mixed,
        lambda: [*_split_ascii(texts.raw, tokenizer), every_text()],
    )
    return Split(letters, starts), places


def _split_ascii(raw: Value, tokenizer: str) -> Split:
    """The -1 after each text reads the last entry of each table."""
    points = characters.folded_ascii(tokenizer)
    kinds = characters.kinds(tokenizer)[points]
    letters = take(np.r_[np.where(kinds & SPACE, 0, points + 1), END + 1], raw)
    in_word = take(np.r_[kinds & (SPACE | OPENS) == 0, False], raw)
    return Split(letters, (letters > 0) ^ (in_word & previous(in_word)))
