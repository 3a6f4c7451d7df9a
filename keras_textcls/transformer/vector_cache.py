"""Texts' vectors on disk, so that a later run does not compute them again.

The cache is one SQLite file, which processes can share. It holds a hash of the encoder and the
text beside each vector, and no text. Whatever goes wrong with it, the vectors are just computed.
"""

import contextlib
import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np

from keras_textcls.data.downloads import cache_folder

VARIABLE = "KERAS_TEXTCLS_CACHE"
"""Names the cache's folder, or is `off`."""
FILE = "vectors-1.sqlite"
"""Raise its number when a change in our code gives the same encoder other vectors."""
MOST_BYTES = 1_000_000_000
"""A larger cache drops the vectors that it was given first."""
WAIT_SECONDS = 10


def cache_file() -> Path | None:
    folder = os.environ.get(VARIABLE) or cache_folder()
    return None if str(folder).lower() == "off" else Path(folder).expanduser() / FILE


def read(encoder: str, texts: Iterable[str]) -> dict[str, np.ndarray]:
    """The vectors that the cache has for these texts, from the encoder with this identity."""
    found = {}

    def look_up(database: sqlite3.Connection) -> None:
        query = "SELECT vector FROM vectors WHERE key = ?"
        for text in texts:
            if row := database.execute(query, [_key(encoder, text)]).fetchone():
                found[text] = np.frombuffer(row[0], "<f4")

    _try_on_database(look_up)
    return found


def write(encoder: str, vectors: Mapping[str, np.ndarray]) -> None:
    def insert(database: sqlite3.Connection) -> None:
        rows = ((_key(encoder, text), x.astype("<f4").tobytes()) for text, x in vectors.items())
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        while _used_bytes(database) > MOST_BYTES and _drop_oldest(database):
            pass

    _try_on_database(insert)


def _key(encoder: str, text: str) -> bytes:
    return hashlib.sha256(f"{encoder}\n{text}".encode(errors="surrogatepass")).digest()[:16]


def _used_bytes(database: sqlite3.Connection) -> int:
    size, pages, free = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_size", "page_count", "freelist_count")
    )
    return int(size * (pages - free))


def _drop_oldest(database: sqlite3.Connection) -> int:
    """Delete a tenth of the rows, and return how many that was."""
    tenth = "SELECT MIN(rowid) + (MAX(rowid) - MIN(rowid)) / 10 FROM vectors"
    return database.execute(f"DELETE FROM vectors WHERE rowid <= ({tenth})").rowcount


def _try_on_database(work: Callable[[sqlite3.Connection], None]) -> None:
    """Do the work in one transaction, if the disk allows. A damaged file is deleted."""
    if (path := cache_file()) is None:
        return
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)  # a vector tells much about its text
        with contextlib.closing(sqlite3.connect(path, WAIT_SECONDS)) as database, database:
            database.execute("PRAGMA page_size = 16384")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
            database.execute("BEGIN")
            work(database)
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorcode", 0) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            with contextlib.suppress(OSError):
                path.unlink()
