"""Refuse to write over an input, and over any other table unless the user allows it."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from keras_textcls.data.atomic import check_writable
from keras_textcls.data.sources import is_source, reads_file


def files_in(*sources: Any) -> list[Any]:
    """The paths, globs and names that some data was given by. Data in memory has none."""
    lists = (x if isinstance(x, list | tuple) else [x] for x in sources if is_source(x))
    return [name for names in lists for name in names if isinstance(name, str | os.PathLike)]


def check_output(output: str | os.PathLike[str], *inputs: Any, overwrite: bool = True) -> None:
    """Raise a `FileExistsError` if `output` is one of `inputs`, or exists and must be kept.

    Args:
        inputs: Paths, globs, folders, or lists of those. Any other value is ignored.
    """
    path = Path(output)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises on a name that is too long)
        return
    items = (item for x in inputs for item in (x if isinstance(x, list | tuple) else [x]))
    if any(_is_read(path, os.fspath(name)) for name in files_in(*items) if name):
        raise FileExistsError(
            f"{path} is also read as input, and would be lost; write to another path."
        )
    if not overwrite:
        raise FileExistsError(
            f"{path} exists; write to another path, or replace it with overwrite=True "
            "(--overwrite)."
        )


def check_report(path: str | os.PathLike[str], *inputs: Any) -> None:
    """Raise unless a report can be written at `path`. It replaces nothing but an HTML page."""
    check_writable(path)
    check_output(path, *inputs)
    if Path(path).exists() and Path(path).suffix.lower() not in (".html", ".htm"):
        raise FileExistsError(f"{path} exists, and is no HTML page; end the name in .html.")


def _is_read(path: Path, name: str) -> bool:
    with suppress(OSError, ValueError):  # An input that cannot be opened gets its own error later.
        if name == "-":
            return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
        return reads_file(name, path)
    return False
