"""A small record from which a model can tell whether it was trained on some texts.

A sketch holds no text. It is a string of base64 parts with a full stop between them:

1. The lowest hashes of the training texts, which are a fair sample of them.
2. The hashes of the texts that were offered for labelling and left empty.
3. Any number of Bloom filters, which hold the training texts that the sample has no room for.

The sketches of older models have only the first part.
"""

import base64
import math
from collections.abc import Iterable

import numpy as np

from keras_textcls.text.corpus import Corpus, group_of

MOST_HASHES = 10_000
_BITS = 48
_PROBES = [np.uint64(pow(0x9E3779B97F4A7C15, n, 2**64)) for n in range(1, 6)]
"""Odd multipliers, each of which turns a hash into one position in a filter."""


def with_rows(sketch: str, corpus: Corpus) -> str:
    """The sketch with the corpus's rows, and with the texts that its files left unlabelled."""
    sample, passed, filters = _parts(sketch)
    hashes = np.union1d(sample, _of(corpus.groups[corpus.rows]))
    sample, rest = hashes[:MOST_HASHES], hashes[MOST_HASHES:]
    if len(rest := rest[~_in_filters(filters, rest)]):
        filters.append(_filter(rest, len(filters)))
    if corpus.source is not None:
        passed = np.union1d(passed, _of(groups_of(corpus.source.passed_over)))
    parts = [sample.astype("<u8"), passed.astype("<u8"), *filters]
    return ".".join(base64.b64encode(part.tobytes()).decode() for part in parts).rstrip(".")


def holds(sketch: str, groups: np.ndarray) -> np.ndarray:
    """Which of these texts, given by `group_of`, are in the sample, and so surely were learned."""
    return np.isin(_of(groups), _parts(sketch)[0])


def has_learned(sketch: str, groups: np.ndarray) -> np.ndarray:
    """Like `has_met`, without the texts that were only passed over."""
    return holds(sketch, groups) | _in_filters(_parts(sketch)[2], _of(groups))


def has_met(sketch: str, groups: np.ndarray) -> np.ndarray:
    """Which of these texts were trained on or passed over.

    It misses none. Beyond `MOST_HASHES` rows, it also marks about 2% of other texts.
    """
    sample, passed, filters = _parts(sketch)
    hashes = _of(groups)
    return np.isin(hashes, np.concatenate([sample, passed])) | _in_filters(filters, hashes)


def share_seen(sketch: str, corpus: Corpus) -> float:
    """About what share of the corpus's rows went into the sketch."""
    sample, groups = _parts(sketch)[0], corpus.groups[corpus.rows]
    if len(sample) == MOST_HASHES:
        groups = groups[_of(groups) <= sample[-1]]
    return float(holds(sketch, groups).mean()) if len(groups) else 0.0


def groups_of(texts: Iterable[str]) -> np.ndarray:
    return np.frombuffer(b"".join(map(group_of, texts)), np.uint64)


def _of(groups: np.ndarray) -> np.ndarray:
    return groups >> np.uint64(64 - _BITS)


def _parts(sketch: str) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    sample, passed, *filters = map(base64.b64decode, f"{sketch}.".split("."))
    arrays = [np.frombuffer(each, np.uint8) for each in filters if each]
    return np.frombuffer(sample, "<u8"), np.frombuffer(passed, "<u8"), arrays


def _filter(hashes: np.ndarray, earlier: int) -> np.ndarray:
    """A byte for each hash. Later filters are roomier, so that their errors do not add up."""
    bits = np.zeros(8 * (64 + math.ceil(len(hashes) * (1 + math.log2(1 + earlier)))), bool)
    for probe in _PROBES:
        bits[_positions(hashes, probe, len(bits))] = True
    return np.packbits(bits, bitorder="little")


def _in_filters(filters: list[np.ndarray], hashes: np.ndarray) -> np.ndarray:
    found = np.zeros(len(hashes), bool)
    for each in filters:
        places = (_positions(hashes, probe, 8 * len(each)) for probe in _PROBES)
        found |= np.all([(each[x >> 3] >> (x & 7) & 1) > 0 for x in places], 0)
    return found


def _positions(hashes: np.ndarray, probe: np.uint64, size: int) -> np.ndarray:
    return (hashes * probe >> np.uint64(24)).astype(np.int64) % size
