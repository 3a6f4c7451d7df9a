"""A hash table with no collisions, so that a look-up is a few vector ops.

For the linear branch's many keys, it loads and answers several times as fast as `LabelEncoder`.
"""

from typing import NamedTuple

import numpy as np

HIGH_BIT = 2**30
"""Without it, a small key would have the same slot under every modulus."""
_KEYS_A_BUCKET, _SLOTS_A_KEY, _SPARE_SLOTS = 2, 1.1, 2048


class PerfectHash(NamedTuple):
    """A key's slot is `(key | HIGH_BIT) % moduli[key % len(moduli)]`.

    Attributes:
        holders: For each slot, the index of the key that is in it, or -1. Slot 0 stays empty.
    """

    moduli: np.ndarray
    holders: np.ndarray


def perfect_hash(keys: np.ndarray) -> PerfectHash:
    """For distinct keys that look random. Each bucket takes the first modulus that suits it."""
    size = int(len(keys) * _SLOTS_A_KEY) + _SPARE_SLOTS
    # With an odd number of buckets, two keys that differ only in the high bit never share one.
    moduli = np.full(len(keys) // _KEYS_A_BUCKET + 2 | 1, size, np.int32)
    buckets, holders = keys % len(moduli), np.full(size, -1)
    counts = np.bincount(buckets)[buckets]
    for count in np.unique(counts)[::-1]:  # large buckets first, while there is most room
        chosen = np.flatnonzero(counts == count)
        waiting = chosen[np.argsort(buckets[chosen])].reshape(-1, count)
        for modulus in range(size, 1, -1):
            slots = (keys[waiting] | HIGH_BIT) % modulus
            free = np.flatnonzero(((holders[slots] < 0) & (slots > 0)).all(1))
            holders[slots[free]] = waiting[free]
            won = (holders[slots] == waiting).all(1)
            holders[slots[free]] = -1
            holders[slots[won]] = waiting[won]
            moduli[buckets[waiting[won]]] = modulus
            waiting = waiting[~won]
            if not len(waiting):
                break
        else:
            raise ValueError("The n-grams' keys fit no hash table; export a SavedModel instead.")
    return PerfectHash(moduli, holders)
