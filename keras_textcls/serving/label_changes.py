"""Warning that a new export no longer gives a label that the last one gave."""

import warnings
from pathlib import Path

from keras_textcls.data import read_export_description
from keras_textcls.data.messages import listed
from keras_textcls.models.text_model import TextModel


def warn_of_lost_labels(model: TextModel, last: Path) -> None:
    """`last` is a version's folder or an ONNX file. If it is not ours, there is nothing to say."""
    try:
        old = read_export_description(last)["classes"]
    except (ValueError, KeyError):
        return
    new = [str(name) for name in model.class_names]
    if lost := [name for name in old if name not in new]:
        added = [name for name in new if name not in old]
        warnings.warn(
            f"The new export drops labels that {last} gives: {listed(lost)}"
            + (f". It adds {listed(added)}" if added else "")
            + ". Update whatever routes by the dropped labels, since it will get no more texts.",
            stacklevel=2,
        )
