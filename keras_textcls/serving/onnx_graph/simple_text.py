"""A short cut through decoding, folding and splitting, for the characters that most texts hold.

A character is *simple* if it folds without regard to its neighbours, and into no more letters than
it has bytes. That leaves out invalid UTF-8, and the marks that attach to the letter before them.
Each byte then becomes one *code*: twice a letter as `splitting.Split` has it, plus 1 if the letter
can be part of a longer word.
"""

import functools

import numpy as np
import tensorflow as tf

from keras_textcls.onnx_builder import Value
from keras_textcls.serving.onnx_graph import arrays, characters
from keras_textcls.serving.onnx_graph.arrays import column, rows, take
from keras_textcls.serving.onnx_graph.characters import ATTACHES, END, OPENS, SPACE
from keras_textcls.text import folding

DROPPED, NOT_SIMPLE = -1, -2
_LAST = 0x1FFFF
"""No character is simple from here on. Invalid bytes are read as this one."""


def byte_codes() -> np.ndarray:
    """The code of each byte on its own. The -1 after each text reads the last entry."""
    points = characters.folded_ascii("unicode")
    return np.r_[_codes(points), [NOT_SIMPLE] * 128, 2 * (END + 1)]


def codes_of(raw: Value) -> Value:
    """The code of each byte. The bytes that a character has to spare are `DROPPED`."""
    beyond, leads = arrays.padded(raw, 0, 3), arrays.places_of(raw > 0xC1)
    places, (starts, worth) = column(leads) + np.arange(4), _byte_tables()
    parts = rows(worth, rows(beyond, places) + rows(starts, take(raw, leads)))
    points = arrays.reduced("Sum", parts, 1).astype(np.int64).at_most(_LAST)
    slots, changes = _character_tables()
    found = rows(changes, arrays.for_each_character(slots, points)).astype(np.int64)
    added = found[:, :4] + found[:, 4:] * column(points)
    return arrays.put(take(byte_codes(), beyond), places.reshape(-1), added.reshape(-1), True)[:-3]


def _codes(points: np.ndarray) -> np.ndarray:
    kinds = characters.kinds("unicode")[points]
    return np.where(kinds & SPACE, 0, 2 * (points + 1) + (kinds & OPENS == 0))


def _byte_tables() -> tuple[np.ndarray, np.ndarray]:
    """What each byte adds to a code point, and where to look that up for each first byte."""
    byte, tables = np.arange(-1, 256), dict[bytes, int]()
    starts = np.zeros((256, 4), np.int64)
    for lead in range(0xC2, 256):
        size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
        for place in range(4):
            lowest = {(0xE0, 1): 0xA0, (0xF0, 1): 0x90}.get((lead, place), 0x80)  # not overlong
            valid = (byte >= lowest) & (byte <= 0xBF) if place else byte <= 0xF0
            bits = byte & (0x3F if place else 0x7F >> size)
            worth = np.where(valid, bits << 6 * max(size - 1 - place, 0), _LAST) * (place < size)
            number = tables.setdefault(worth.astype(np.int32).tobytes(), len(tables))
            starts[lead, place] = number * len(byte) + 1
    return starts, np.frombuffer(b"".join(tables), np.int32)


@functools.cache
def _character_tables() -> tuple[np.ndarray, np.ndarray]:
    """Each character's row, and the rows: what to add to its four bytes' codes, and four factors.

    The factors are for the character's own code point, so that most characters can share a row.
    """
    points, tables = np.r_[0x80:0xD800, 0xE000:_LAST], folding.tables()
    framed = folding.fold(tf.constant([f".{chr(point)}." for point in points]))
    letters = tf.strings.unicode_decode(framed, "UTF-8")[:, 1:-1].to_tensor(-1, [None, 5]).numpy()
    sizes = 2 + (points >= 0x800) + (points >= 0x10000)
    has_parts = tables.lengths > 0
    joins = tables.points[has_parts][
        tables.parts[tables.starts[has_parts]] >> folding.POINT_BITS > 0
    ]
    attaches = (characters.kinds("unicode")[letters] & ATTACHES > 0) & (letters >= 0)
    simple = ((letters >= 0).sum(1) <= sizes) & ~attaches.any(1) & ~np.isin(points, joins)
    changes = np.zeros((_LAST + 1, 8), np.int32)
    codes = np.where(letters < 0, DROPPED, _codes(letters))[:, :4] - NOT_SIMPLE
    changes[points, :4] = codes * (simple[:, None] & (np.arange(4) < sizes[:, None]))
    lettered = points[simple & (letters[:, 0] > ord(" "))]
    changes[lettered, 0] -= 2 * lettered
    changes[lettered, 4] = 2
    distinct, slots = np.unique(changes.view("V32")[:, 0], return_inverse=True)
    return slots, distinct.view(np.int32).reshape(-1, 8)
