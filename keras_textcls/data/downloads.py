"""Download an archive once, and unpack the files that we need into the cache."""

import os
import tarfile
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from keras_textcls.data.atomic import check_writable
from keras_textcls.data.messages import printable
from keras_textcls.data.streams import DAMAGE, unpacked_limit


class Archive(NamedTuple):
    """A published archive.

    Attributes:
        checksum: Such as "md5:0f09...", or `None` where none is published.
        folder: Where the files lie inside it.
        mirror: A copy under the same name, which is tried if this one cannot be had.
    """

    url: str
    checksum: str | None = None
    folder: str = ""
    mirror: "Archive | None" = None


def cache_folder() -> Path:
    import pooch

    folder = os.environ.get("KERAS_TEXTCLS_HOME") or pooch.os_cache("keras-textcls")
    return Path(folder).expanduser()


def fetch(
    archive: Archive, name: str, checks: Mapping[str, Callable[[Path], bool]], *optional: str
) -> Path:
    """Return the cache's folder `name`, with the archive's files that `checks` names in it.

    The files are moved there only once all of them are unpacked and have passed their checks.
    The `optional` files come along if the archive has them.
    """
    import pooch

    target = cache_folder() / name
    if all((target / file).is_file() for file in checks):
        return target
    path = _download(archive)
    members = {file: Path(archive.folder, file).as_posix() for file in (*optional, *checks)}
    unpacker = pooch.Unzip if path.suffix == ".zip" else pooch.Untar
    with tempfile.TemporaryDirectory(dir=path.parent) as unpacked:
        try:
            if unpacker is pooch.Untar and archive.checksum is None:
                _check_members(path)
            unpacker(list(members.values()), unpacked)(str(path), "download", None)
            for file, check in checks.items():
                if not check(Path(unpacked, members[file])):
                    raise tarfile.TarError(f"{file} is missing, or is not the published file")
        except (*DAMAGE, tarfile.TarError) as error:
            if isinstance(error, OSError) and error.errno:  # The disk is at fault.
                raise OSError(
                    f"Cannot unpack {path}: {error.strerror}; change KERAS_TEXTCLS_HOME."
                ) from error
            raise ValueError(
                f"{path} cannot be unpacked ({printable(error)}); delete it, and it will be "
                f"downloaded again from {archive.url}."
            ) from error
        target.mkdir(exist_ok=True)
        for file, member in members.items():
            if Path(unpacked, member).is_file():
                Path(unpacked, member).replace(target / file)
    return target


def _download(archive: Archive) -> Path:
    import pooch
    import requests

    path = cache_folder() / archive.url.rpartition("/")[2]
    if not path.exists():
        check_writable(path)
    elif archive.mirror and pooch.hashes.hash_matches(str(path), archive.mirror.checksum):
        return path
    remedy = f"Download {archive.url} yourself and save it as {path}"
    try:
        pooch.retrieve(archive.url, archive.checksum, path.name, path.parent, progressbar=True)
    except requests.RequestException as error:
        if archive.mirror:
            return _download(archive.mirror)
        reason = type(error).__name__ if error.response is None else error.response.status_code
        stale = ", and the copy that is there has the wrong checksum" if path.exists() else ""
        raise OSError(f"Cannot download {path.name} ({reason}){stale}. {remedy}") from error
    except ValueError as error:
        raise ValueError(
            f"The download of {path.name} does not have the checksum {archive.checksum}. {remedy}"
        ) from error
    return path


def _check_members(path: Path) -> None:
    """Before Python 3.12, pooch unpacks links too, which could lead out of the cache."""
    with tarfile.open(path) as archive:
        if any(not (x.isfile() or x.isdir()) or x.size > unpacked_limit(path) for x in archive):
            raise tarfile.TarError("it holds a link, or a file over the size limit")
