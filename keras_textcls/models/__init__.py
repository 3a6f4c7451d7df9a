"""The networks, the linear branch and the decision, and how they are built.

Its public names are the two papers' networks, which are functional models over integer ids.
"""

from keras_textcls.models.dense_cnn import DenseCNN
from keras_textcls.models.wide_network import WideNetwork

__all__ = ["DenseCNN", "WideNetwork"]
