"""A fair sample of any amount of text, drawn as it streams, in bounded memory."""

import hashlib
import heapq
from collections.abc import Iterable
from typing import Self

from keras_textcls.text.corpus import group_of


class Sample:
    """Keeps the `most` texts with the lowest ranks, where a rank is a seeded hash.

    Every row has the same chance, copies included. With `distinct`, the text itself is hashed, so
    copies count once and the order of the rows does not matter. Blank texts are never drawn.

    Attributes:
        read: How many texts it was offered, without the blank ones.
    """

    def __init__(self, most: int, seed: int | str, distinct: bool = False) -> None:
        self.most, self.distinct, self.read = most, distinct, 0
        self._salt = str(seed).encode()
        self._ranks: list[int] = []
        self._kept: dict[int, tuple[int, str]] = {}

    def add(self, rows: Iterable[tuple[int, str]]) -> Self:
        """Offer more texts, each with the number of its row."""
        for row, text in rows:
            if not text.strip():
                continue
            self.read += 1
            key = group_of(text) if self.distinct else row.to_bytes(8)
            rank = int.from_bytes(hashlib.blake2b(self._salt + key, digest_size=8).digest())
            if rank not in self._kept:
                self._kept[rank] = row, text
                heapq.heappush(self._ranks, -rank)
                if len(self._ranks) > self.most:
                    del self._kept[-heapq.heappop(self._ranks)]
        return self

    def rows(self) -> list[tuple[int, str]]:
        """The numbers and the texts in random order, so that any first part is a sample too."""
        return [self._kept[rank] for rank in sorted(self._kept)]


def without_copies(rows: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
    """The first row of each text. Texts that differ only in case and spacing are copies."""
    first: dict[bytes, tuple[int, str]] = {}
    for row in rows:
        first.setdefault(group_of(row[1]), row)
    return list(first.values())
