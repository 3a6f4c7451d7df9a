"""Reading a saved classifier's description, which needs no TensorFlow, or saying why not."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

from keras_textcls.data.extras import import_extra

MAX_CONFIG_BYTES = 256_000_000
MAX_EXPANSION = 100
DESCRIPTION_KEY = "keras-textcls"
"""Under this key, the metadata of an ONNX file holds its description as JSON."""


def is_onnx_name(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def open_onnx(path: Path) -> Any:
    """An ONNX Runtime session that prints nothing, and whose idle threads sleep."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no model at {path}.")
    onnxruntime = import_extra("onnxruntime", "onnx")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no other base in common
        reason = " ".join(str(error).rpartition("failed:")[2].split())[:200]
        raise ValueError(
            f"{path} could not be loaded as ONNX ({reason}); if it was cut short, copy it again."
        ) from None


def onnx_description(session: Any, path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(session.get_modelmeta().custom_metadata_map[DESCRIPTION_KEY]))
    except (KeyError, ValueError, TypeError):
        raise ValueError(
            f"{path} is no export from keras-textcls: it has no description."
        ) from None


def find_export(path: Path) -> Path | None:
    """The folder if it is an export, or else its highest version if it holds versions."""
    versions = [x for x in path.glob("*") if x.name.isdecimal()]
    for folder in [path, *sorted(versions, key=lambda x: -int(x.name))]:
        if (folder / "saved_model.pb").is_file():
            return folder
    return None


def read_export_description(export: Path) -> dict[str, Any]:
    """Read the description of a SavedModel's folder, or of an ONNX file."""
    if export.is_file() or is_onnx_name(export):
        return onnx_description(open_onnx(export), export)
    path = export / "assets.extra" / "description.json"
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise ValueError(
            f"{export} is no export from keras-textcls: it has no readable {path.name}."
        ) from None


def read_model_config(path: Path) -> dict[str, Any]:
    """The config in a whole `.keras` file of this package."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder; give the .keras file that train or save wrote.")
    if is_onnx_name(path):
        raise ValueError(
            f"{path} is an export, which only predict and inspect take; give the .keras file."
        )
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
    if path.resolve().suffix != ".keras":
        raise ValueError(f"Keras opens only names that end in .keras; rename {path}.")
    return dict(config["config"])
