"""The CPU's routes give the portable ones' outputs and gradients."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_textcls import layers
from keras_textcls.layers import cpu_kernels


def output_and_gradients(function, sources):
    with tf.GradientTape() as tape:
        tape.watch([getattr(source, "value", source) for source in sources])
        output = function()
        loss = tf.reduce_sum(tf.sin(3 * output + 1))
    return [output, *map(tf.convert_to_tensor, tape.gradient(loss, sources))]


def assert_all_close(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("length", [1, 17, 70])
@pytest.mark.parametrize("on_cpu", [True, False])
def test_character_look_ups_equal_one_hot_and_conv1d(length, on_cpu):
    keras.utils.set_random_seed(0)
    ids = np.random.default_rng(0).integers(1, 8, (4, length))
    ids[1, length // 2 :] = 0
    ours = layers.CharConvMax(6, filters=4, widths=(1, 2, 5))
    ours(ids)
    ours.bias.assign(np.linspace(-0.2, 0.3, 12))
    one_hot = layers.CharOneHot(6)(np.pad(ids, [(0, 0), (0, 30)])).numpy()
    convolutions = [keras.layers.Conv1D(4, width, activation="relu") for width in ours.widths]
    for stock, kernel, bias in zip(
        convolutions, ours.kernels, np.split(ours.bias.numpy(), 3), strict=True
    ):
        stock(one_hot)
        stock.set_weights([kernel.numpy(), bias])
    expected = output_and_gradients(
        lambda: tf.concat([tf.reduce_max(stock(one_hot), 1) for stock in convolutions], 1),
        [*(stock.kernel for stock in convolutions), *(stock.bias for stock in convolutions)],
    )
    with cpu_kernels.forced(on_cpu):
        actual = output_and_gradients(lambda: ours(ids, training=True), [*ours.kernels, ours.bias])
        assert_all_close([ours(ids)], expected[:1])
    assert_all_close(actual, [*expected[:4], tf.concat(expected[4:], 0)])


@pytest.mark.parametrize(
    "make",
    [
        lambda: layers.DenseConvBlock(4, 2),
        lambda: layers.DenseConvBlock(4, 5),
        lambda: layers.WordConvMax(4, (1, 2, 5)),
        lambda: layers.BiLSTM(4),
    ],
)
def test_same_outputs_and_gradients(make):
    keras.utils.set_random_seed(0)
    features, mask = tf.random.normal((3, 6, 5)), tf.sequence_mask([6, 2, 0], 6)
    layer = make()
    layer(features)
    results = []
    for on_cpu in (True, False):
        with cpu_kernels.forced(on_cpu):
            results.append(
                output_and_gradients(
                    lambda: layer(features, mask=mask, training=True),
                    [features, *layer.trainable_weights],
                )
            )
    assert_all_close(*results)


def test_the_lstms_stay_fit_for_cudnn():
    layer = layers.BiLSTM(4)
    for lstm in (layer.forwards, layer.backwards):
        assert lstm.activation is keras.activations.tanh
        assert lstm.recurrent_activation is keras.activations.sigmoid
        assert (lstm.recurrent_dropout, lstm.unroll, lstm.use_bias) == (0, False, True)
