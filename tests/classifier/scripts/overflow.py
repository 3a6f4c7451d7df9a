"""Run by test_devices.py: a step that overflows on the second replica alone is skipped on both."""

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.classifier.loss_scaling import LossScaling

(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"], tf.distribute.ReductionToOneDevice())
with strategy.scope():
    table, bias = keras.Variable(np.ones((3, 2), "f")), keras.Variable(np.ones(2, "f"))
    optimizer = LossScaling(keras.optimizers.SGD(1.0), initial_scale=8.0)
    optimizer.build([table, bias])


@tf.function
def step(second):
    def apply():
        value = tf.where(
            tf.distribute.get_replica_context().replica_id_in_sync_group == 1, second, 0
        )
        sparse = tf.IndexedSlices(tf.fill([1, 2], value), tf.constant([0]), tf.constant([3, 2]))
        optimizer.apply([sparse, tf.ones(2)], [table, bias])

    strategy.run(apply)


for value in (np.inf, 4.0):
    step(tf.constant(value))
    print(table.numpy()[0, 0], bias.numpy()[0], optimizer.dynamic_scale.numpy())
