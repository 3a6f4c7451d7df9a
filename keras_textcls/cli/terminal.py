"""Results go to standard output, progress to standard error, and TensorFlow's chatter nowhere."""

import contextlib
import gc
import importlib
import io
import json
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras_textcls
from keras_textcls.data import KnownColumns, TextFiles, open_texts, read_model_config
from keras_textcls.data.formulas import without_controls
from keras_textcls.data.model_files import is_onnx_name

if TYPE_CHECKING:
    from keras_textcls.classifier import TextClassifier

DEBUG_VARIABLE = "KERAS_TEXTCLS_DEBUG"
_OPTIONAL = (
    "IPython",
    "PIL",
    "googleapiclient",
    "huggingface_hub",
    "jax",
    "matplotlib",
    "pandas",
    "scipy",
    "sklearn",
    "torch",
)


def say(line: str) -> None:
    print(without_controls(" ".join(line.splitlines())), file=sys.stderr)


def show(result: Any, as_json: bool = False) -> None:
    """Print something that Rich can draw and that has a `to_dict`."""
    from rich.console import Console

    if as_json:
        print(json.dumps(result.to_dict()))
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    Console(highlight=False, width=None if sys.stdout.isatty() else 120).print(result)


def library() -> Any:
    """The package, with TensorFlow started in silence. A plain import would start it aloud."""
    start_tensorflow()
    return keras_textcls


def start_tensorflow() -> None:
    """Import TensorFlow in silence. Its first lines come before it reads its own log level."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if os.environ.get(DEBUG_VARIABLE) or "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        with _importing_quickly():
            importlib.import_module("tensorflow").config.list_physical_devices()
            importlib.import_module("keras")
    finally:
        os.dup2(kept, 2)
        os.close(kept)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


@contextlib.contextmanager
def _importing_quickly() -> Iterator[None]:
    """Hide the optional packages that TensorFlow and Keras import for features that we never use.

    Those, and collecting garbage meanwhile, would be half of a short command's time.
    """
    absent = [name for name in _OPTIONAL if name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]
        gc.freeze()
        gc.enable()


def open_model(path: Path, threshold: float | None = None) -> "TextClassifier":
    if not path.exists():
        raise FileNotFoundError(f"There is no model at {path}.")
    if is_onnx_name(path):
        read_model_config(path)  # This refuses it before TensorFlow starts.
    model: TextClassifier = library().load_model(path)
    if threshold is not None:
        model.threshold = threshold
    return model


def open_known_texts(
    files: str | list[Path], metadata: dict[str, Any], options: dict[str, Any]
) -> TextFiles:
    """Read the columns that a model was trained on, unless the options name others."""
    rows = open_texts(files, known=KnownColumns.of(metadata), **options)
    for note in rows.notes:
        say(f"Note: {note}")
    return rows
