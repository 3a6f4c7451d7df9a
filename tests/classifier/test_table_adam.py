import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_textcls.classifier.table_adam import TableAdam


def after_steps(optimizer, steps, convert=lambda gradient: gradient):
    table = keras.Variable(np.arange(12, dtype="float32").reshape(4, 3))
    for _ in range(steps):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.gather(table.value, [0, 2, 2, 2]))
        optimizer.apply([convert(tape.gradient(loss, table))], [table])
    return table.numpy() - np.arange(12).reshape(4, 3)


def test_without_its_table_rule_it_is_adam():
    ours, stock = TableAdam(0.1, table_step=None), keras.optimizers.Adam(0.1)
    np.testing.assert_allclose(
        after_steps(ours, 3), after_steps(stock, 3, tf.convert_to_tensor), atol=1e-5
    )


def test_a_table_takes_a_step_of_the_set_length_along_its_gradient():
    change = after_steps(TableAdam(0.1, table_step=20), 1)
    assert np.linalg.norm(change) == pytest.approx(2, rel=1e-4)
    assert change[:, 0] / change[0, 0] == pytest.approx([1, 0, 3, 0], rel=1e-4)
