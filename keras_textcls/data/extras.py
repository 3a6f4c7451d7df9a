"""Import a library that comes with one of the package's extras."""

import importlib
from typing import Any

_PURPOSES = {
    "chat": "A chat teacher",
    "excel": "An Excel file",
    "label": "The labelling page",
    "onnx": "An ONNX file",
    "parquet": "A Parquet file",
    "pretrained": "A pretrained model",
    "word2vec": 'vectors="word2vec"',
}


def import_extra(module: str, extra: str) -> Any:
    """Import `module`, or raise an `ImportError` that says how to install `extra`."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'{_PURPOSES[extra]} needs the "{extra}" extra; in a clone, run '
            f'pip install ".[{extra}]".'
        ) from error
