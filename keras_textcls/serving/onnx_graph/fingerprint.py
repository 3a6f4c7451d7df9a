"""FarmHash's Fingerprint64, which TensorFlow hashes words with, in unsigned 64-bit ops.

The function has a formula for each range of lengths. Each runs only if some word needs it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from keras_textcls.onnx_builder import Value, ops, repeat
from keras_textcls.serving.onnx_graph import arrays
from keras_textcls.serving.onnx_graph.arrays import take

K0, K1, K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_SEED = 81
_MASK = 2**64 - 1


class _Words(NamedTuple):
    """Runs of bytes in `data`, which has eight spare bytes before the first and after the last."""

    data: Value
    starts: Value
    lengths: Value

    def only(self, places: Value) -> "_Words":
        return _Words(self.data, take(self.starts, places), take(self.lengths, places))

    def read(self, places: Value, *offsets: int) -> list[Value]:
        """For each offset, the little-endian number in the eight bytes that far from `places`."""
        spread = np.array(offsets)[:, None, None] + np.arange(8)
        found = arrays.rows(self.data, arrays.column(places) + spread)
        numbers = (found @ 256 ** np.arange(8)).astype(np.uint64).reshape(-1)
        return ops("Split", [numbers], [np.uint64] * len(offsets), num_outputs=len(offsets))

    @property
    def ends(self) -> Value:
        return self.starts + self.lengths

    @property
    def multiplier(self) -> Value:
        return self.lengths.astype(np.uint64) * 2 + K2


def fingerprints(data: Value, starts: Value, lengths: Value) -> Value:
    """Of one or more runs of bytes, none of which is empty."""

    def from_formula(words: _Words, number: int) -> Value:
        most, formula = _FORMULAS[number]
        found = formula(words)
        if most is None:
            return found
        longer = words.lengths > most
        return arrays.patched(found, longer, lambda x: from_formula(words.only(x), number + 1))

    return from_formula(_Words(arrays.padded(data, 8, 8), starts + 8, lengths), 0)


def _up_to_16(words: _Words) -> Value:
    (head,), (tail,) = words.read(words.starts, 0), words.read(words.ends, -8)
    length, multiplier = words.lengths.astype(np.uint64), words.multiplier

    middle = (head >> ((length & 2) << 2)) & 0xFF
    tiny = ((head & 0xFF) + (middle << 8)) * K2 ^ (length + ((tail >> 56) << 2)) * K0
    tiny = _shift_mix(tiny) * K2

    # Words of 4 to 7 bytes and longer ones differ only in what goes into the last step.
    a = head + K2
    long = words.lengths >= 8
    first = _choose(long, _rotate(tail, 37) * multiplier + a, length + ((head << 32) >> 29))
    second = _choose(long, (_rotate(a, 25) + tail) * multiplier, tail >> 32)
    return _choose(words.lengths < 4, tiny, _mix(first, second, multiplier))


def _up_to_32(words: _Words) -> Value:
    a, b = words.read(words.starts, 0, 8)
    c, d = words.read(words.ends, -8, -16)
    multiplier = words.multiplier
    return _mix(*_stir(a * K1, b, c * multiplier, d * K2, K2), multiplier)


def _up_to_64(words: _Words) -> Value:
    a, b, e, f = words.read(words.starts, 0, 8, 16, 24)
    c, d, g, h = words.read(words.ends, -8, -16, -32, -24)
    multiplier, a = words.multiplier, a * K2
    y, other = _stir(a, b, c * multiplier, d * K2, K2)
    z = _mix(y, other, multiplier)
    return _mix(
        *_stir(e * multiplier, f, (y + g) * multiplier, (z + h) * multiplier, a), multiplier
    )


def _any_length(words: _Words) -> Value:
    """Rounds over 64 bytes each, and a last one over the word's last 64 bytes."""
    (head,) = words.read(words.starts, 0)
    zero, first_y = head * 0, (_SEED * K1 + 113) & _MASK
    first_z = (first_y * K2 + 113) & _MASK
    first_z = (first_z ^ first_z >> 47) * K2 & _MASK
    rounds = (words.lengths - 1) / 64

    def step(number: Value, *state: Value) -> list[Value]:
        places = words.starts + (rounds - 1).at_most(number) * 64
        changed = _round(words.read(places, *range(0, 64, 8)), *state, K1, 1)
        going = rounds > number
        return [_choose(going, new, old) for new, old in zip(changed, state, strict=True)]

    start = [head + (_SEED * K2 & _MASK), zero + first_y, zero + first_z, zero, zero, zero, zero]
    x, y, z, v0, v1, w0, w1 = repeat(arrays.reduced("Max", rounds, 0), step, *start)
    multiplier = ((z & 0xFF) << 1) + K1
    w0 = w0 + ((words.lengths - 1) & 63).astype(np.uint64)
    v0 = v0 + w0
    block = words.read(words.ends, *range(-64, 0, 8))
    x, y, z, v0, v1, w0, w1 = _round(block, x, y, z, v0, v1, w0 + v0, w1, multiplier, 9)
    first = _mix(v0, w0, multiplier) + _shift_mix(y) * K0 + z
    return _mix(first, _mix(v1, w1, multiplier) + x, multiplier)


def _round(block: list[Value], *state: Any) -> list[Value]:
    x, y, z, v0, v1, w0, w1, multiplier, weight = state
    x = _rotate(x + y + v0 + block[1], 37) * multiplier ^ w1 * weight
    y = _rotate(y + v1 + block[6], 42) * multiplier + v0 * weight + block[5]
    z = _rotate(z + w0, 33) * multiplier
    v = _half_round(block[:4], v1 * multiplier, x + w0)
    return [z, y, x, *v, *_half_round(block[4:], z + w1, y + block[2])]


def _half_round(block: list[Value], a: Value, b: Value) -> tuple[Value, Value]:
    a = a + block[0]
    total = a + block[1] + block[2]
    return total + block[3], _rotate(b + a + block[3], 21) + _rotate(total, 44) + a


def _stir(a: Value, b: Value, c: Value, d: Value, seed: Any) -> tuple[Value, Value]:
    return _rotate(a + b, 43) + _rotate(c, 30) + d, a + _rotate(b + seed, 18) + c


def _mix(first: Value, second: Value, multiplier: Value) -> Value:
    mixed = _shift_mix((first ^ second) * multiplier)
    return _shift_mix((second ^ mixed) * multiplier) * multiplier


def _shift_mix(value: Value) -> Value:
    return value ^ (value >> 47)


def _rotate(value: Value, bits: int) -> Value:
    return (value >> bits) | (value << (64 - bits))


def _choose(condition: Value, yes: Value, no: Value) -> Value:
    """ONNX Runtime has no `Where` for this type."""
    return no + (yes - no) * condition.astype(np.uint64)


_FORMULAS: list[tuple[int | None, Callable[[_Words], Value]]] = [
    (16, _up_to_16),
    (32, _up_to_32),
    (64, _up_to_64),
    (None, _any_length),
]
