"""Operations on vectors, each in the ops that ONNX Runtime runs fastest.

For each element, `Gather` and `Where` cost it ten times as much as `GatherElements` and `Mul`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import numpy_helper

from keras_textcls.onnx_builder import Value, constant, op, when

_BLOCK = 128


def take(vector: Any, places: Value) -> Value:
    return op("GatherElements", vector, places)


def rows(table: Any, places: Any, axis: int = 0) -> Value:
    return op("Gather", table, places, axis=axis)


def put(vector: Value, places: Value, values: Any, add: bool = False) -> Value:
    """A copy of the vector with values, or one number, written or added at some places."""
    if not isinstance(values, Value):
        values = filled(shape(places), values, vector.dtype)
    return op("ScatterElements", vector, places, values, reduction="add" if add else "none")


def put_rows(matrix: Value, places: Value, values: Value) -> Value:
    return op("ScatterND", matrix, column(places), values)


def keep(vector: Value, wanted: Value) -> Value:
    return op("Compress", vector, wanted, axis=0)


def places_of(wanted: Value) -> Value:
    return op("Squeeze", op("NonZero", wanted, dtype=np.int64), [0])


def shape(tensor: Value, **axes: int) -> Value:
    return op("Shape", tensor, dtype=np.int64, **axes)


def size(tensor: Value) -> Value:
    return op("Size", tensor, dtype=np.int64)


def arange(count: Value) -> Value:
    return op("Range", 0, count, 1)


def filled(lengths: Value, value: Any, dtype: Any = np.int64) -> Value:
    fill = numpy_helper.from_array(np.array([value], dtype))
    return op("ConstantOfShape", lengths, value=fill, dtype=dtype)


def column(tensor: Value) -> Value:
    return op("Unsqueeze", tensor, [-1])


def joined(parts: Sequence[Any], axis: int = 0) -> Value:
    return op("Concat", *parts, axis=axis) if len(parts) > 1 else parts[0]


def padded(tensor: Value, before: int, after: int, axis: int = 0, value: int = 0) -> Value:
    return op("Pad", tensor, [before, after], constant(value, tensor.dtype), [axis])


def previous(vector: Value, first: int = 0) -> Value:
    """The element before each element."""
    return joined([np.array([first], vector.dtype), vector[:-1]])


def running_sum(tensor: Value, **attributes: int) -> Value:
    numbers = tensor.astype(np.int64) if tensor.dtype == bool else tensor
    return op("CumSum", numbers, 0, **attributes)


def reduced(kind: str, tensor: Value, axis: int, keepdims: bool = False) -> Value:
    return op(f"Reduce{kind}", tensor, [axis], keepdims=int(keepdims))


def ranges(starts: Value, lengths: Value) -> tuple[Value, Value]:
    """The numbers of one or more ranges, end to end, and where in them each range ends."""
    ends = running_sum(lengths)
    firsts = ends - lengths
    offsets = starts - firsts
    steps = put(filled(ends[-1:] + 1, 1), firsts, offsets - previous(offsets, 1), add=True)
    return running_sum(steps)[:-1], ends


def sums_between(matrix: Value, bounds: Value) -> Value:
    """For each two neighbouring bounds, the sum of the rows after the first, up to the second.

    The running sum is in 64 bits, so that a text's result does not depend on those before it.
    """
    totals = rows(running_sum(matrix.astype(np.float64)), bounds)
    return (totals[1:] - totals[:-1]).astype(np.float32)


def patched(vector: Value, wanted: Value, compute: Callable[[Value], Value]) -> Value:
    """The vector with `compute(places)` at the wanted places. It runs only if there are any."""
    places = places_of(wanted)
    return when(size(places) > 0, lambda: [put(vector, places, compute(places))], lambda: [vector])[
        0
    ]


def looked_up(keys: Value, known: np.ndarray, values: np.ndarray, default: int) -> Value:
    """The value of each key, in a hash table."""
    return op(
        "LabelEncoder",
        keys,
        domain="ai.onnx.ml",
        keys_int64s=known.tolist(),
        values_int64s=values.tolist(),
        default_int64=default,
    )


def for_each_character(table: np.ndarray, points: Value) -> Value:
    """Look code points up in a table with an entry for each. Equal blocks are stored once."""
    blocks: dict[bytes, int] = {}
    parts = table.astype(np.int32).reshape(-1, _BLOCK)
    numbers = np.array([blocks.setdefault(part.tobytes(), len(blocks)) for part in parts])
    offsets = (numbers - np.arange(len(numbers))) * _BLOCK
    places = take(offsets.astype(np.int32), points / _BLOCK).astype(np.int64) + points
    return take(np.frombuffer(b"".join(blocks), np.int32), places).astype(np.int64)
