"""Whether a network's outputs are logits already, or have been through a softmax or a sigmoid."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

LOGITS = "logits"
_BY_LAST_OP = {"Softmax": "softmax", "Sigmoid": "sigmoid", "BiasAdd": LOGITS}
_KEEP_VALUES = ("Identity", "Cast", "Reshape", "Squeeze", "EnsureShape")


def as_logits(scores: tf.Tensor, ending: str) -> tf.Tensor:
    if ending == "softmax":
        return tf.math.log(scores + 1e-30)
    if ending == "sigmoid":
        return tf.math.log(scores + 1e-30) - tf.math.log(1 - scores + 1e-7)
    return scores


def named_ending(network: keras.Model) -> str:
    """Go by the last layer's activation. That suffices for the networks of this package."""
    last = (getattr(network, "operations", None) or network.layers)[-1]
    if isinstance(last, keras.Model):
        return named_ending(last)
    name = str(getattr(getattr(last, "activation", None), "__name__", type(last).__name__)).lower()
    return name if name in _BY_LAST_OP.values() else LOGITS


def find_ending(outputs: Callable[[], tf.Tensor], stated: str | None) -> str:
    """Find how a user's network ends, or else take the user's word for it.

    TensorFlow's graph shows the last operation, whatever layers or functions it is wrapped in.
    After any other operation, outputs beyond 0 to 1 prove that they are no probabilities.

    Args:
        outputs: Runs the network on a few texts.
        stated: The setting `ending`.
    """
    last = tf.function(outputs, autograph=False).get_concrete_function().outputs[0].op
    while last.type in _KEEP_VALUES:
        last = last.inputs[0].op
    found = _BY_LAST_OP.get(last.type)
    if found is None and (np.abs(np.asarray(outputs()) - 0.5) > 0.501).any():
        found = LOGITS
    if found and stated not in (None, found):
        raise ValueError(f"ending is {stated!r}, but the network ends in {found}; leave it out.")
    if not (ending := found or stated):
        raise ValueError(
            f"The network's last operation ({last.type}) does not show whether it gives logits or "
            'probabilities. Say which with ending="logits", "softmax" or "sigmoid".'
        )
    return ending
