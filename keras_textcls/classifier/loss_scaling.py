"""Loss scaling for float16 that sees every overflow."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable(package="keras_textcls")
class LossScaling(keras.optimizers.LossScaleOptimizer):
    """Skips a step whose gradients overflow, on all replicas together.

    Keras's own misses an overflow in a sparse gradient, such as a word table's, and one on any
    replica but the first. It then takes the step, and the weights become NaN.
    """

    def apply(self, grads: Any, trainable_variables: Any = None) -> None:
        """Spread any replica's overflow to a gradient that every replica checks."""
        present = [x for x in grads if x is not None]
        if (replica := tf.distribute.get_replica_context()).num_replicas_in_sync > 1:
            overflows = replica.all_reduce("SUM", 1 - tf.cast(self.check_finite(grads), tf.float32))
            first = min(present, key=lambda x: isinstance(x, tf.IndexedSlices))
            poisoned = tf.convert_to_tensor(first) + tf.where(overflows > 0, float("nan"), 0.0)
            grads = [poisoned if x is first else x for x in grads]
        super().apply(grads, trainable_variables)

    def check_finite(self, grads: Any) -> tf.Tensor:
        values = (getattr(x, "values", x) for x in grads if x is not None)
        return tf.reduce_all([tf.reduce_all(tf.math.is_finite(x)) for x in values])


def with_loss_scaling(optimizer: keras.optimizers.Optimizer) -> keras.optimizers.Optimizer:
    """Keras's own wrapper, as a model of format 1 was saved with, is replaced by ours."""
    if type(optimizer) is keras.optimizers.LossScaleOptimizer:
        return LossScaling.from_config(optimizer.get_config())
    if optimizer is None or isinstance(optimizer, keras.optimizers.LossScaleOptimizer):
        return optimizer
    return LossScaling(optimizer, name="loss_scale_optimizer")
