"""Adam for models whose largest weight is a table of word vectors."""

from typing import Any

import keras
import tensorflow as tf

TABLE_DECAY = 0.99


@keras.saving.register_keras_serializable(package="keras_textcls")
class TableAdam(keras.optimizers.Optimizer):
    """Adam in one fused op a weight, with a rule of its own for the tables that are looked up.

    Keras's Adam passes over a whole table several times a step, which on a CPU can cost more than
    the network does. It also moves a word seen once as far as a word seen a thousand times, which
    overfits. Here only the rows in use move, along their gradient, which is divided by one running
    norm for the whole table.

    Args:
        table_step: The length of a table's step, in learning rates. With `None`, tables are
            treated like any other weight, and this is exactly Adam.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        table_step: float | None = 125.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.table_step = table_step

    def build(self, variables: list[keras.Variable]) -> None:
        if not self.built:
            super().build(variables)
            self.momentums, self.velocities = self.add_optimizer_variables(
                variables, ["momentum", "velocity"]
            )
            self.squared_norms = [self.add_variable((), name="squared_norm") for _ in variables]

    def update_step(self, gradient: Any, variable: tf.Variable, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations, tf.float32) + 1
        rate = tf.cast(learning_rate, tf.float32)
        if self.table_step is None or not isinstance(gradient, tf.IndexedSlices):
            tf.raw_ops.ResourceApplyAdam(
                var=variable.handle,
                m=self.momentums[index].value.handle,
                v=self.velocities[index].value.handle,
                beta1_power=tf.pow(self.beta_1, step),
                beta2_power=tf.pow(self.beta_2, step),
                lr=rate,
                beta1=self.beta_1,
                beta2=self.beta_2,
                epsilon=self.epsilon,
                grad=tf.convert_to_tensor(gradient),
            )
            return
        rows, places = tf.unique(gradient.indices)
        summed = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))
        running = self.squared_norms[index].value
        square = TABLE_DECAY * running + (1 - TABLE_DECAY) * tf.reduce_sum(tf.square(summed))
        running.assign(square)
        norm = tf.sqrt(square / (1 - tf.pow(TABLE_DECAY, step))) + self.epsilon
        variable.scatter_sub(tf.IndexedSlices(summed * (rate * self.table_step / norm), rows))

    def get_config(self) -> dict[str, Any]:
        names = ["beta_1", "beta_2", "epsilon", "table_step"]
        return super().get_config() | {name: getattr(self, name) for name in names}
