"""Opening a saved classifier, or saying in one line why not."""

import os
from pathlib import Path
from typing import Any

import keras

from keras_textcls.classifier.classifier import TextClassifier
from keras_textcls.data import read_model_config
from keras_textcls.forks import check_process
from keras_textcls.models.text_model import check_format


def load_model(
    path: str | os.PathLike[str], custom_objects: dict[str, Any] | None = None
) -> TextClassifier:
    """Open a `.keras` file that `save` wrote. Keras's safe mode is on: the file runs no code.

    Args:
        path: The file.
        custom_objects: The classes of your own network's layers, unless they are registered.

    Example:
        >>> model.save("support.keras")
        >>> ktc.load_model("support.keras").classify(["Where is my parcel?"])
        ['shipping']
    """
    check_process()
    path = Path(path)
    check_format(read_model_config(path)["format_version"])
    try:
        model = keras.saving.load_model(path.resolve(), custom_objects, safe_mode=True)
    except (ValueError, TypeError, KeyError, OSError) as error:
        cause: BaseException = error
        while cause.__context__ and not cause.__suppress_context__:
            cause = cause.__context__
        reason = " ".join(str(cause).split())[:300]
        if "unexpected keyword" in reason or "Unrecognized keyword" in reason:
            reason += f". A newer Keras than this {keras.__version__} may have saved it; upgrade."
        raise ValueError(f"{path} could not be loaded: {reason}") from error
    model.file_name = path.name
    return model
