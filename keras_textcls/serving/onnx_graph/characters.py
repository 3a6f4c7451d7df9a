"""What a tokenizer does with each character, found by asking the TensorFlow tokenizer itself."""

import functools
import sys
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_textcls.text.tokenizing import find_tokenizer

END = 0xD800
"""The mark before and after each text. It is a surrogate, so no text holds it."""
COUNT = sys.maxunicode + 1
SPACE, OPENS, ATTACHES, STRIPPED = 1, 2, 4, 8
CASED, IGNORED = 1, 2

_UNASSIGNED = 0x40000
_ASKED = np.r_[:0xD800, 0xE000 : _UNASSIGNED + 1, 0xE0000:0xE1000]
"""The planes that are left out hold no letters, marks or symbols, and act as `_UNASSIGNED` does."""


class Runs(NamedTuple):
    """Each of `points` is replaced by a run of `parts`."""

    points: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    parts: np.ndarray


@functools.cache
def kinds(name: str) -> np.ndarray:
    """For each code point, its flags.

    A `SPACE` parts words, and what is `STRIPPED` goes from a text's ends. A character that `OPENS`
    is a word of its own, together with each following one that `ATTACHES`.
    """
    tokenizer, characters = find_tokenizer(name), _strings(_ASKED)
    flags = np.zeros(len(_ASKED), np.int32)
    if pattern := tokenizer.split_off:
        flags += OPENS * tf.strings.regex_full_match(characters, pattern).numpy()
        flags += ATTACHES * tf.strings.regex_full_match("!" + characters, pattern).numpy()
    flags[:128] += SPACE * (tokenizer.split(characters[:128]).row_lengths().numpy() == 0)
    flags[:0x3400] += STRIPPED * (tokenizer.fold(characters[:0x3400] + ".") == ".").numpy()
    table = np.full(COUNT, flags[_ASKED == _UNASSIGNED][0])
    table[_ASKED], table[END] = flags, 0
    return table


def folded_ascii(name: str) -> np.ndarray:
    """What each ASCII character becomes inside a text."""
    found = find_tokenizer(name).fold("." + _strings(np.arange(128)) + ".").numpy()
    return np.array([text[1] for text in found])


@functools.cache
def lower_case(name: str) -> tuple[Runs, np.ndarray]:
    """The lower case of each character, and whether it is `CASED` or `IGNORED` beside a sigma.

    A capital sigma has a lower case of its own at the end of a word.
    """
    asked = _ASKED[(ord(" ") < _ASKED) & ((_ASKED < 0x20000) | (_ASKED > _UNASSIGNED))]

    def lowered(before: str, after: str) -> list[str]:
        text = " ".join(f"{before}{chr(point)}{after}" for point in asked)
        return find_tokenizer(name).fold(tf.constant([text]))[0].numpy().decode().split(" ")

    after_digit, after_letter = lowered("1", "Σ"), lowered("A", "Σ")
    runs = {x: y[1:-1] for x, y in zip(asked, after_digit, strict=True) if y[1:-1] != chr(x)}
    lengths = np.array(list(map(len, runs.values())))
    parts = np.array(list(map(ord, "".join(runs.values()))))
    cased, passes = (np.array([x[-1] == "ς" for x in y]) for y in (after_digit, after_letter))
    table = np.zeros(COUNT, np.int32)
    table[asked] = np.select([cased, passes], [CASED, IGNORED])
    return Runs(np.array(list(runs)), np.cumsum(lengths) - lengths, lengths, parts), table


def _strings(points: np.ndarray) -> tf.Tensor:
    return tf.constant([chr(point).encode() for point in points])
