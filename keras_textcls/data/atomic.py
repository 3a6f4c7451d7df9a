"""Write a file so that a failure leaves the earlier one whole, and only the right people read it.

A result gets the mode of the file that it replaces, or the usual mode if it is new. Caches and
working files are private to their owner, because they hold the user's texts.
"""

import os
import secrets
import stat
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


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open`: a file that it creates can be read by its owner alone."""
    return os.open(path, flags, 0o600)


def private_folder(path: str | os.PathLike[str]) -> Path:
    """Create a folder that only its owner can enter. A folder that exists is left as it is."""
    Path(path).mkdir(0o700, parents=True, exist_ok=True)
    return Path(path)


def copy_permissions(source: Path, target: Path) -> None:
    """Give `target` the mode of `source`, and its group and owner where the system allows."""
    found = source.stat()
    with suppress(OSError):
        os.chown(target, -1, found.st_gid)
        os.chown(target, found.st_uid, -1)
    with suppress(PermissionError):  # Some file systems, such as FAT, have no modes.
        target.chmod(stat.S_IMODE(found.st_mode))


@contextmanager
def atomic_path(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """Yield an empty sibling of `path`, with its suffix, that replaces it on success.

    Args:
        private: Whether only the owner may read the file, as for a cache or a checkpoint.
    """
    check_writable(path)
    target = Path(path).resolve()  # Through a symbolic link, as a plain write would go.
    temporary = target.with_name(f".partial-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(0o600 if private or target.exists() else 0o666, exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists() and not private:
            copy_permissions(target, temporary)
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
