"""Putting a classifier where TF Serving finds it."""

import os
from pathlib import Path

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.strategies import is_chief
from keras_textcls.serving.export import export_version


def publish(
    model: TextClassifier, directory: str | os.PathLike[str], *, quantize: bool = False
) -> Path | None:
    """Export into the next numbered folder of `directory`, which appears only once it is checked.

    Args:
        model: A trained classifier.
        directory: The model's base path in TF Serving, such as `serving/tickets`.
        quantize: Store the large tables in 8 bits.

    Returns:
        The new version's folder; `None` on a worker that is not the chief.

    Example:
        >>> ktc.publish(model, "serving/support").name
        '1'
    """
    if not is_chief(model.distribute_strategy):
        return None
    return export_version(model, Path(directory), quantize)
