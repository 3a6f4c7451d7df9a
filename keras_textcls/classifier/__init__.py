"""The class that users call, what its `fit` needs, and the opening of its files."""

from keras_textcls.classifier.classifier import TextClassifier

__all__ = ["TextClassifier"]
