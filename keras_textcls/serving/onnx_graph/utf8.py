"""Between UTF-8 and code points."""

import numpy as np

from keras_textcls.onnx_builder import Value, constant
from keras_textcls.serving.onnx_graph import arrays
from keras_textcls.serving.onnx_graph.arrays import keep, put, take

REPLACEMENT = 0xFFFD
DROPPED = -1


def decoded(raw: Value) -> Value:
    """Each character's code point in the place of its first byte, and `DROPPED` in its others.

    As in TensorFlow and Python, the longest start of a character that cannot be completed becomes
    one replacement character.
    """
    byte = np.arange(256)
    needs = np.select([byte > 0xF4, byte >= 0xF0, byte >= 0xE0, byte >= 0xC2], [0, 3, 2, 1])
    # The second byte's range rules out overlong forms, surrogates, and what lies beyond Unicode.
    lowest = np.select([byte == 0xE0, byte == 0xF0], [0xA0, 0x90], 0x80)
    highest = np.select([byte == 0xED, byte == 0xF4], [0x9F, 0x8F], 0xBF)

    places, beyond = arrays.places_of(raw > 0x7F), arrays.padded(raw, 0, 3)
    first = take(raw, places)
    missing, point = take(needs, first), take(byte & (0x3F >> needs), first)
    going = starts = missing > 0
    dropped = []
    for step in (1, 2, 3):
        low, high = (take(lowest, first), take(highest, first)) if step == 1 else (0x80, 0xBF)
        following = take(beyond, places + step)
        going = going & (missing > 0) & (following >= low) & (following <= high)
        taken = going.astype(np.int64)
        point, missing = point + (point * 63 + following - 0x80) * taken, missing - taken
        dropped.append(keep(places + step, going))
    whole = (starts & missing.equals(0)).astype(np.int64)
    points = put(raw, places, (point - REPLACEMENT) * whole + REPLACEMENT)
    return put(points, arrays.joined(dropped), DROPPED)


def encoded(points: Value) -> tuple[Value, Value]:
    """The bytes of some code points, and where each one's bytes start."""
    extra = arrays.reduced("Sum", (arrays.column(points) >= [2**7, 2**11, 2**16]).astype("i8"), 1)
    # Row n of each table is for a character of n + 1 bytes, with a column for each of its bytes.
    left = np.arange(4)[:, None] - np.arange(4)
    marks = np.full((4, 4), 0x80)
    marks[:, 0] = 0, 0xC0, 0xE0, 0xF0
    masks = np.full((4, 4), 0x3F)
    masks[0, 0] = 0x7F
    bits = arrays.column(points) / arrays.rows(64 ** np.maximum(left, 0), extra)
    every = (bits & arrays.rows(masks, extra)) + arrays.rows(marks, extra)
    used = arrays.rows(constant(left >= 0), extra)
    return keep(every.reshape(-1), used.reshape(-1)), arrays.running_sum(extra + 1, exclusive=1)
