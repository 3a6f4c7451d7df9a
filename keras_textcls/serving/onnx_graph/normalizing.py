"""The tokenizers' folding and stripping, on a vector of code points. See `text.folding`."""

import numpy as np

from keras_textcls.onnx_builder import Value, constant, ops, repeat, when
from keras_textcls.serving.onnx_graph import arrays, characters
from keras_textcls.serving.onnx_graph.arrays import keep, put, take
from keras_textcls.serving.onnx_graph.characters import END, Runs
from keras_textcls.text import folding

_POINTS = 2**folding.POINT_BITS


def _folded(points: Value, tokenizer: str) -> Value:
    tables = folding.tables()
    parts = _replaced(points, Runs(tables.points, tables.starts, tables.lengths, tables.parts))

    def with_accents() -> list[Value]:
        (joined,) = repeat(folding.MOST_JOINED, lambda _, x: [_composed(x)], _in_order(parts))
        return [joined & (_POINTS - 1)]

    (folded,) = when(arrays.reduced("Max", parts, 0) >= _POINTS, with_accents, lambda: [parts])
    return _stripped(folded, tokenizer)


def _in_order(parts: Value) -> Value:
    classes = parts & (folding.JOINS - _POINTS)

    def by_class(places: Value) -> Value:
        runs = places - arrays.arange(arrays.size(places))
        keys = runs * folding.JOINS + take(classes, places)
        _, order = ops("TopK", [keys, arrays.shape(keys)], [np.int64, np.int64], largest=0)
        return take(parts, take(places, order))

    return arrays.patched(parts, classes > 0, by_class)


def _composed(parts: Value) -> Value:
    tables = folding.tables()
    places = arrays.places_of(parts[1:] >= folding.JOINS)
    first, second = (take(parts, each) & (_POINTS - 1) for each in (places, places + 1))
    joined = arrays.looked_up(first * _POINTS + second, tables.pairs, tables.joined, -1)
    places, joined = keep(places, joined >= 0), keep(joined, joined >= 0)
    parts = put(put(parts, places, joined), places + 1, -1)
    return keep(parts, parts >= 0)


def _lowered(points: Value, tokenizer: str) -> Value:
    points = _up_to_zero_byte(_stripped(points, tokenizer))
    runs, casing = characters.lower_case(tokenizer)
    kinds = arrays.for_each_character(casing, points)
    places = arrays.places_of(~kinds.equals(characters.IGNORED))
    letters, cased = take(points, places), take(kinds, places)
    last = arrays.previous(cased) > arrays.padded(cased, 0, 1)[1:]
    return _replaced(put(points, keep(places, letters.equals(ord("Σ")) & last), ord("ς")), runs)


def _up_to_zero_byte(points: Value) -> Value:
    """TensorFlow's lower-casing drops what follows a zero byte, so these models never see it."""
    marks, zeros = points.equals(END), arrays.running_sum(points.equals(0))
    return keep(points, zeros.equals(take(keep(zeros, marks), arrays.running_sum(marks) - 1)))


def _replaced(points: Value, runs: Runs) -> Value:
    table = np.zeros(characters.COUNT, np.int32)
    table[runs.points] = np.arange(len(runs.points)) + 1
    slots = arrays.for_each_character(table, points)
    # A character with no run is its own run, in the copy of the points that follows the parts.
    own = (arrays.arange(arrays.size(points)) + len(runs.parts)) * slots.equals(0).astype(np.int64)
    starts = take(np.r_[0, runs.starts].astype(np.int64), slots) + own
    places, _ = arrays.ranges(starts, take(np.r_[1, runs.lengths].astype(np.int64), slots))
    return take(arrays.joined([constant(runs.parts, np.int32).astype(np.int64), points]), places)


def _stripped(points: Value, tokenizer: str) -> Value:
    """Keep each character that has a solid one at or before it in its text, and one at or after."""
    marks = points.equals(END)
    loose = arrays.for_each_character(characters.kinds(tokenizer) & characters.STRIPPED, points)
    solid = (loose.equals(0) & ~marks).astype(np.int64)
    count, texts = arrays.running_sum(solid), arrays.running_sum(marks)
    at_marks = arrays.padded(keep(count, marks), 0, 1)
    inside = (count > take(at_marks, texts - 1)) & (count - solid < take(at_marks, texts))
    return keep(points, inside | marks)


FOLDS = {"unicode": _folded, "punctuation": _lowered, "spaces": _lowered}
"""For each tokenizer that the graph can hold, its `fold`."""
