"""A fair sample of any amount of unlabelled text, in bounded memory."""

import hashlib
import heapq
from collections.abc import Iterable

from keras_textcls.text.corpus import group_of

MOST_TEXTS = 30_000
MOST_CHARACTERS = 2_500_000
"""Unless the user sets `max_unlabelled`. A CPU's teacher labels that much in about five minutes."""
LONGEST_TEXT = 4000


def sample_texts(texts: Iterable[str], most: int | None, seed: int) -> tuple[list[str], int]:
    """Distinct texts in a seeded order that does not depend on the file's, and how many were read.

    A text's rank is a hash of it, so copies share a rank and the lowest ranks are a fair sample.
    """
    limit, salt = MOST_TEXTS if most is None else most, str(seed).encode()
    ranks: list[int] = []
    kept: dict[int, str] = {}
    read = 0
    for text in texts:
        if not (text := text[:LONGEST_TEXT].strip()):
            continue
        read += 1
        rank = int.from_bytes(hashlib.blake2b(salt + group_of(text), digest_size=8).digest())
        if rank not in kept:
            kept[rank] = text
            heapq.heappush(ranks, -rank)
            if len(ranks) > limit:
                del kept[-heapq.heappop(ranks)]
    sample, room = [], MOST_CHARACTERS
    for rank in sorted(kept):
        if most is None and (room := room - len(kept[rank])) < 0:
            break
        sample.append(kept[rank])
    return sample, read
