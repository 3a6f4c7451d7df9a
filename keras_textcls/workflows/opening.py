"""A classifier, whether it is given as itself or as its file."""

import os

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.loading import load_model

Model = TextClassifier | str | os.PathLike[str]


def opened(model: Model) -> TextClassifier:
    return load_model(model) if isinstance(model, str | os.PathLike) else model
