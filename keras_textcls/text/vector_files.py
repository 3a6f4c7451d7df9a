"""Streaming GloVe, fastText and word2vec files, as text or binary, plain or compressed."""

import codecs
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from keras_textcls.data import open_binary

MAX_LINE_BYTES = 1_000_000
_FASTTEXT_MODEL_MAGIC = (793712314).to_bytes(4, "little")


class VectorFile:
    """Yields each word with its still unparsed numbers, so that unwanted rows cost little."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_binary(path) as stream:
            first = stream.readline(MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
            following = stream.read(4096)
        if first.startswith(_FASTTEXT_MODEL_MAGIC):
            raise ValueError(f"{path} is a whole fastText model; use the .vec file of its vectors.")
        fields = first.split()
        has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
        self.declared_rows = int(fields[0]) if has_header else None
        self.width = int(fields[1]) if has_header else len(fields) - 1
        if self.width < 1:
            raise ValueError(f"{path} holds no word vectors: a line is a word, then its numbers.")
        numbers = following.lstrip().partition(b" ")[2][: 2 * self.width]
        self.binary = has_header and bool(numbers.translate(None, b"0123456789+-.eE \t\r\n"))

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        rows = 0
        with open_binary(self.path) as stream:
            if self.declared_rows is not None:
                stream.readline()
            for row in self._binary_rows(stream) if self.binary else self._text_rows(stream):
                rows += 1
                yield row
        if self.declared_rows is not None and rows < self.declared_rows:
            raise ValueError(
                f"{self.path} is cut short: it has {rows:,} of the {self.declared_rows:,} vectors "
                "that its first line declares. Download it again."
            )

    def parse(self, word: bytes, numbers: bytes) -> np.ndarray:
        try:
            vector = (
                np.frombuffer(numbers, "<f4") if self.binary else np.array(numbers.split(), "f")
            )
        except ValueError:
            vector = np.array([np.nan])
        if vector.shape != (self.width,) or not np.isfinite(vector).all():
            name = word.decode(errors="replace")[:40]
            raise ValueError(f"{self.path}: the vector of {name!r} is not {self.width} numbers.")
        return vector

    def _text_rows(self, stream: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
        lines = iter(lambda: stream.readline(MAX_LINE_BYTES), b"")
        for number, raw in enumerate(lines, 1 if self.declared_rows is None else 2):
            line = raw.removeprefix(codecs.BOM_UTF8).rstrip().replace(b"\t", b" ")
            if not line:
                continue
            if line.count(b" ") != self.width:  # rare: some of GloVe's words hold spaces
                fields = line.split()
                if len(fields) < self.width + (not line.startswith(b" ")):
                    raise ValueError(
                        f"{self.path}, line {number}: {len(fields) - 1} numbers, where the other "
                        f"vectors have {self.width}. The file is damaged or cut short."
                    )
                yield b" ".join(fields[: -self.width]), b" ".join(fields[-self.width :])
            else:
                word, _, numbers = line.partition(b" ")
                yield word, numbers

    def _binary_rows(self, stream: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
        buffered = io.BufferedReader(stream)  # type: ignore[type-var]
        for _ in range(self.declared_rows or 0):
            letters = itertools.takewhile(b" ".__ne__, iter(lambda: buffered.read(1), b""))
            word = b"".join(itertools.islice(letters, MAX_LINE_BYTES))
            numbers = buffered.read(4 * self.width)
            if len(numbers) < 4 * self.width:
                return
            yield word.lstrip(b"\n"), numbers
