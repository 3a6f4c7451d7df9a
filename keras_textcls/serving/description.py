"""The JSON that tells an operator what an export is."""

import dataclasses
import datetime
import importlib.metadata
import json
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_textcls import __version__
from keras_textcls.models.text_model import TextModel

FILE_NAME = "description.json"
FORMAT_VERSION = 1
IMAGE, TEXT_IMAGE = "tensorflow/serving:2.20.0", "tensorflow/serving:2.19.1"
"""The second is the latest whose build links the Unicode data that tensorflow-text's ops need."""
_WHERE_PRESENT = ("agreement", "off_topic", "promise", "class_promises")
_TEXT_OPS = ("CaseFold", "Normalize", "Sentencepiece", "Wordpiece")


def describe(model: TextModel) -> dict[str, Any]:
    """What a model and its export share. It holds none of the user's texts."""
    names = [str(name) for name in model.class_names]
    thresholds = dict(zip(names, model.decision.bars().tolist(), strict=True))
    # Both exports answer with strings. Labels that are numbers or booleans are also kept as such.
    optional = {} if names == model.class_names else {"labels": model.class_names}
    optional |= {x: model.metadata[x] for x in _WHERE_PRESENT if x in model.metadata}
    return {
        "classes": names,
        "multi_label": model.multi_label,
        "threshold": thresholds if model.multi_label else float(model.decision.threshold.numpy()),
        "input": {
            "columns": list(model.facts.text_columns),
            "joined_by": " ",
            "max_bytes": model.encoder.max_bytes,
        },
        "architecture": model.network.name,
        "settings": dataclasses.asdict(model.recipe),
        "early_exit": model.decision.exits_some,
        "warnings": list(model.facts.warnings),
        **{name: model.metadata.get(name) for name in ("label_column", "validation", "teacher")},
        **optional,
    }


def describe_export(model: TextModel, quantized: bool, package: str) -> dict[str, Any]:
    """`package` names the one whose ops the export holds, besides TensorFlow's."""
    return {
        "format_version": FORMAT_VERSION,
        "created": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        **describe(model),
        "quantized": quantized,
        "versions": {
            "keras-textcls": __version__,
            "keras": keras.__version__,
            "tensorflow": tf.__version__,
            package: importlib.metadata.version(package),
        },
    }


def write_description(folder: Path, model: TextModel, quantized: bool, ops: set[str]) -> None:
    """The `ops` of a SavedModel's graph decide which server image it names."""
    description = describe_export(model, quantized, "tensorflow-text")
    description["image"] = TEXT_IMAGE if any(op.startswith(_TEXT_OPS) for op in ops) else IMAGE
    (folder / FILE_NAME).write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")
