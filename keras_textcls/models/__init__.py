"""The two papers' networks, as functional models over integer ids."""

from keras_textcls.models.dense_cnn import DenseCNN
from keras_textcls.models.wide_network import WideNetwork

__all__ = ["DenseCNN", "WideNetwork"]
