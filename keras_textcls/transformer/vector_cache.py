"""Texts' vectors on disk, so that a later run does not compute them again.

Processes can share the cache. It holds a hash of the encoder and the text beside each vector, and
no text. Whatever goes wrong with it, the vectors are just computed.
"""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import diskcache
import numpy as np

from keras_textcls.data.atomic import private_folder
from keras_textcls.data.downloads import cache_folder

VARIABLE = "KERAS_TEXTCLS_CACHE"
"""Names the folder that holds `FOLDER`, or is `off`."""
FOLDER = "vectors-2"
"""Raise its number when a change in our code gives the same encoder other vectors."""
MOST_BYTES = 1_000_000_000
"""A larger cache drops the vectors that it was given first."""
CHECKSUM_BYTES = 8


class VectorCache:
    """The stored vectors of the encoder with this identity. After a fault it stores no more."""

    def __init__(self, identity: str) -> None:
        self._identity = identity
        parent = os.environ.get(VARIABLE) or cache_folder()
        self._folder = None if str(parent).lower() == "off" else Path(parent).expanduser() / FOLDER

    def read(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        """The vectors that the cache has for these texts, but for any that is damaged."""
        found = {}

        def look_up(cache: Any) -> None:
            for text in texts:
                stored = cache.get(key := self._key(text), b"")
                checksum, numbers = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
                if checksum == _checksum(key, numbers):
                    found[text] = np.frombuffer(numbers, "<f4")

        self._try(look_up)
        return found

    def write(self, vectors: Mapping[str, np.ndarray]) -> None:
        def insert(cache: Any) -> None:
            with cache.transact():
                for text, vector in vectors.items():
                    key, numbers = self._key(text), vector.astype("<f4").tobytes()
                    cache[key] = _checksum(key, numbers) + numbers

        self._try(insert)

    def _key(self, text: str) -> bytes:
        both = f"{self._identity}\n{text}".encode(errors="surrogatepass")
        return hashlib.sha256(both).digest()[:16]

    def _try(self, work: Callable[[Any], None]) -> None:
        """Do the work if the disk allows. A damaged database is deleted, and begins anew."""
        if self._folder is None:
            return

        class BytesOnly(diskcache.Disk):
            """The usual class would unpickle a value, or open a file, if its row said so."""

            def fetch(self, mode: int, filename: str, value: Any, read: bool) -> bytes:
                return value if isinstance(value, bytes) else b""

        settings = {"size_limit": MOST_BYTES, "disk_min_file_size": MOST_BYTES}
        try:
            private_folder(self._folder)  # A vector tells much about its text.
            with diskcache.Cache(self._folder, disk=BytesOnly, **settings) as cache:
                work(cache)
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            code = getattr(error, "sqlite_errorcode", 0)
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                shutil.rmtree(self._folder, ignore_errors=True)
            else:
                self._folder = None


def _checksum(key: bytes, numbers: bytes) -> bytes:
    return hashlib.blake2b(key + numbers, digest_size=CHECKSUM_BYTES).digest()
