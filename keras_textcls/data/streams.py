"""Open a file, compressed or not, as bytes or as lines of text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO

from keras_textcls.data import limits
from keras_textcls.data.messages import listed, printable

STRAY_BYTES = "keras_textcls.windows_1252"
"""The name of the error handler that reads the bytes that are not UTF-8 as Windows-1252."""
NOT_UTF_8 = (
    "bytes that are not UTF-8, which were read as Windows-1252; if its letters look wrong, name "
    "its encoding with --encoding"
)
_HIDDEN = re.compile(r"(\.|~\$|__MACOSX|dovecot[-.]).*|Thumbs\.db|desktop\.ini|_SUCCESS|.*\.msf")
# In Windows-1252, the ends of « café » and „Spaß“ happen to be valid UTF-8.
_QUOTATION = re.compile(rb"\xab\xa0.{0,500}?\xa0\xbb|\x84.{0,500}?\xdf\x93")
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def is_hidden(path: PurePath) -> bool:
    """Whether this is something that a system or a program leaves beside users' files."""
    return any(map(_HIDDEN.fullmatch, path.parts))


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in files if not is_hidden(PurePath(name))]
        if len(names) != 1:
            raise ValueError(
                f"{path} holds {len(names)} files ({listed(names, 5)}), and a zip file is read "
                "only when it holds one; unpack it first."
            )
        return archive.open(names[0])


_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def unpacked_limit(path: Path) -> int:
    """The most bytes that the compressed file `path` may unpack to."""
    return max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * path.stat().st_size)


class _Unpacked(io.RawIOBase):
    """A compressed file's content, within the size limit, with damage reported in one line."""

    def __init__(self, path: Path) -> None:
        self._path, self._limit = path, unpacked_limit(path)
        self.stream: Any = io.BytesIO()
        self.stream = self._attempt(_UNPACKERS[path.suffix.lower()], path)

    def _attempt(self, action: Callable[[Any], Any], argument: Any) -> Any:
        try:
            return action(argument)
        except PermissionError:
            raise
        except DAMAGE as error:
            raise ValueError(
                f"{self._path} cannot be unpacked ({printable(error, 100)}); it may be cut short "
                "or misnamed, so copy or download it again."
            ) from error

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._attempt(self.stream.readinto, buffer)
        if self.stream.tell() > self._limit:
            raise ValueError(
                f"{self._path} unpacks to more than {self._limit:,} bytes, the limit for a file "
                "of its size; if you trust it, unpack it first."
            )
        return count

    def close(self) -> None:
        self.stream.close()
        super().close()


def open_binary(path: str | os.PathLike[str]) -> BinaryIO:
    """Open a plain file, or the content of a gz, bz2, xz or single-member zip file."""
    path = Path(path)
    if path.suffix.lower() in _UNPACKERS:
        return io.BufferedReader(_Unpacked(path), 1 << 16)
    return path.open("rb")


def open_seekable(path: Path) -> BinaryIO:
    """Open a file for random access. A compressed one is unpacked into a temporary file."""
    stream = open_binary(path)
    if stream.seekable():
        return stream
    with stream:
        copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
        shutil.copyfileobj(stream, copy)
    return copy


def content_name(path: Path) -> PurePath:
    """The name of what `path` holds: `a.csv` for `a.csv.gz`, and the member's for a zip file."""
    if path.suffix.lower() == ".zip":
        with _Unpacked(path) as member:
            return PurePath(PurePath(member.stream.name).name)
    return PurePath(path.stem if path.suffix.lower() in _UNPACKERS else path.name)


def _as_windows_1252(error: Any) -> tuple[str, int]:
    quotation = _QUOTATION.match(error.object, error.start)
    end = quotation.end() if quotation else error.end
    return error.object[error.start : end].decode("cp1252", "replace"), end


codecs.register_error(STRAY_BYTES, _as_windows_1252)


def open_text(path: Path, encoding: str | None = None, errors: str = "strict") -> io.TextIOWrapper:
    """Open a file as text. By default that is UTF-16 if it has the mark, and otherwise UTF-8.

    Whatever is valid UTF-8 is then read as such, so one bad byte cannot garble the rest. The
    other bytes are read as Windows-1252, which also reads the files that are wholly in it.
    """
    stream: Any = open_binary(path)
    if not encoding and stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    errors = STRAY_BYTES if errors == "strict" and not encoding else errors
    return io.TextIOWrapper(stream, encoding or "utf-8", errors)


def stray_byte_line(path: Path) -> int | None:
    """Return the first line that is not UTF-8, if any. Raise if it is not Windows-1252 either."""
    line = 1
    with open_text(path, errors="surrogateescape") as stream:
        while stream.encoding == "utf-8" and (block := stream.read(1 << 20)):
            if not block.isascii() and (stray := re.search("[\udc80-\udcff]", block)):
                undefined = re.findall("[\udc81\udc8d\udc8f\udc90\udc9d]", block)
                if len(undefined) > 1 + len(block) // 1000:
                    raise ValueError(
                        f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8, "
                        "or name its encoding with --encoding."
                    )
                return line + block.count("\n", 0, stray.start())
            line += block.count("\n")
    return None


def first_characters(path: Path, encoding: str | None = None, count: int = 20_000) -> str:
    """Return the start of the file, from its first visible character, to tell its format by."""
    with open_text(path, encoding, "replace") as stream:
        return stream.read(count).lstrip("\ufeff").lstrip()


def read_lines(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[str]:
    with open_text(path, encoding, errors) as stream:
        yield from checked_lines(stream, str(path))


def checked_lines(stream: IO[str], name: str) -> Iterator[str]:
    """The lines of `stream`, without byte-order marks, refusing what is too long or not text."""
    limit = limits.RECORD_CHARACTERS
    try:
        for number, line in enumerate(iter(partial(stream.readline, limit + 1), ""), 1):
            if len(line) > limit:
                raise ValueError(
                    f"{name}, line {number}, is longer than the limit of {limit:,} characters; "
                    "shorten or remove it."
                )
            if "\0" in line and "\0" in (line.rstrip("\0\n") if number == 1 else line[0]):
                raise ValueError(
                    f"{name}, line {number}, holds a zero byte, which text does not; if the file "
                    "is UTF-16 without a byte-order mark, pass --encoding utf-16-le."
                )
            # Concatenated files have a mark on any line; fixed-width exports pad with zero bytes.
            yield line.removeprefix("\ufeff").replace("\0", " ")
    except UnicodeError as error:
        raise undecodable(name, error) from error


def undecodable(name: str, error: UnicodeError) -> ValueError:
    detail = str(error)
    if isinstance(error, UnicodeDecodeError):
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        detail = f"not {error.encoding} near {repr(near)[1:]}"
    return ValueError(
        f"{name} cannot be decoded ({detail}); save all of it as UTF-8, or name its encoding "
        "with --encoding."
    )
