"""Opening a saved classifier, or saying in one line why not."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import keras

from keras_textcls.classifier import TextClassifier
from keras_textcls.models.text_model import check_format

MAX_CONFIG_BYTES = 256_000_000
MAX_EXPANSION = 100


def load_model(
    path: str | os.PathLike[str], custom_objects: dict[str, Any] | None = None
) -> TextClassifier:
    """Open a `.keras` file that `save` wrote. Keras's safe mode is on: the file runs no code.

    Args:
        path: The file.
        custom_objects: The classes of your own network's layers, unless they are registered.
    """
    path = Path(path)
    _check(path)
    try:
        return keras.saving.load_model(path.resolve(), custom_objects, safe_mode=True)
    except (ValueError, TypeError, KeyError, OSError) as error:
        cause: BaseException = error
        while cause.__context__ and not cause.__suppress_context__:
            cause = cause.__context__
        reason = " ".join(str(cause).split())[:300]
        raise ValueError(f"{path} could not be loaded: {reason}") from error


def _check(path: Path) -> None:
    if path.is_dir():
        raise ValueError(f"{path} is a folder; give the .keras file that train or save wrote.")
    if not path.exists():
        raise FileNotFoundError(f"There is no model at {path}.")
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            too_large = unpacked > max(MAX_CONFIG_BYTES, MAX_EXPANSION * path.stat().st_size)
            if too_large or archive.getinfo("config.json").file_size > MAX_CONFIG_BYTES:
                raise ValueError("it unpacks to far more than a model does")
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} is damaged")
            config = json.loads(archive.read("config.json"))
            kind, version = config["class_name"], config["config"].get("format_version")
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        raise ValueError(
            f"{path} is not a whole .keras file ({error}); if it was cut short, copy it again."
        ) from None
    if not isinstance(version, int):
        raise ValueError(f"{path} holds a Keras {kind!s:.40}, not a classifier from keras-textcls.")
    check_format(version)
    if path.resolve().suffix != ".keras":
        raise ValueError(f"Keras opens only names that end in .keras; rename {path}.")
