"""Rows of varying length in a temporary file, read back in any order."""

import os
import tempfile
import weakref

import numpy as np


class RaggedFile:
    """Keeps 8 bytes a row in memory. The file has no name, so even a killed process leaves none."""

    def __init__(self, dtype: type[np.generic]) -> None:
        self.dtype = np.dtype(dtype)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as this object)
        weakref.finalize(self, self._file.close)
        self._length_chunks: list[np.ndarray] = []
        self.offsets = np.zeros(1, np.int64)

    def append(self, values: bytes, lengths: np.ndarray) -> None:
        try:
            self._file.write(values)
            self._file.flush()
        except OSError as error:
            raise OSError(
                f"Cannot keep the texts in {tempfile.gettempdir()}: {error.strerror}. Free some "
                "space there, or set TMPDIR to another folder."
            ) from error
        self._length_chunks.append(np.asarray(lengths, np.int32))

    def finish(self) -> None:
        self.offsets = np.cumsum(np.concatenate([[0], *self._length_chunks]), dtype=np.int64)
        self._length_chunks = []

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.offsets[rows + 1] - self.offsets[rows]

    def read(self, rows: np.ndarray) -> list[bytes]:
        size, descriptor = self.dtype.itemsize, self._file.fileno()
        spans = zip(self.lengths(rows).tolist(), self.offsets[rows].tolist(), strict=True)
        return [os.pread(descriptor, length * size, start * size) for length, start in spans]

    def padded(self, rows: np.ndarray, height: int) -> np.ndarray:
        """The rows in a matrix of `height` rows, padded with zeros below and on the right."""
        lengths = self.lengths(rows)
        matrix = np.zeros((height, lengths.max(initial=1)), np.int32)
        inside = np.arange(matrix.shape[1]) < lengths[:, None]
        matrix[: len(rows)][inside] = np.frombuffer(b"".join(self.read(rows)), self.dtype)
        return matrix
