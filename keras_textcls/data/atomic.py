"""Write a file so that a failure leaves the earlier one whole."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise a one-line `OSError` if no file can be written at `path`. Creates nothing."""
    path = Path(path)
    try:
        if path.is_dir():
            raise IsADirectoryError("it is a folder")
        if path.exists() and not path.is_file():
            raise OSError("it is not a regular file")
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        reason = error.strerror or error
        raise type(error)(f"Cannot write {path}: {reason}. Choose another path.") from error


def check_model_path(path: str | os.PathLike[str]) -> None:
    """Raise unless a model can be saved at `path`."""
    if Path(path).suffix != ".keras":
        raise ValueError(
            f"{path} must end in .keras; for a SavedModel or an ONNX file, use export."
        )
    check_writable(path)


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, with its suffix, that replaces it on success."""
    check_writable(path)
    target = Path(path).resolve()  # Through a symbolic link, as a plain write would go.
    temporary = target.with_name(f".partial-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        # The caller's block may fail on other files, and those errors are not ours to reword.
        if error.errno is None or error.filename not in (None, str(temporary)):
            raise
        raise OSError(
            f"Cannot write {path}: {os.strerror(error.errno)}. Any earlier file is unchanged; "
            "free some space or choose another path."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
