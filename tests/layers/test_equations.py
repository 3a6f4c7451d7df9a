"""The layers against the papers' equations, worked in NumPy one position at a time."""

import keras
import numpy as np
import pytest
from keras import ops

from keras_textcls import layers


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


def randomized(layer, inputs):
    layer(inputs)
    for seed, weight in enumerate(layer.weights):
        values = normal(*weight.shape, seed=seed) / 2
        weight.assign(np.abs(values) if "variance" in weight.name else values)
    return layer


def close(actual, expected):
    np.testing.assert_allclose(ops.convert_to_numpy(actual), expected, atol=1e-4)


def convolve(text, kernel, before, after):
    padded = np.pad(text, [(before, after), (0, 0)])
    starts = range(len(padded) - len(kernel) + 1)
    return np.array([np.tensordot(padded[i : i + len(kernel)], kernel, 2) for i in starts])


@pytest.mark.parametrize(("window", "before"), [(1, 0), (2, 0), (3, 1), (4, 1), (7, 3)])
@pytest.mark.parametrize("training", [False, True])
def test_block_is_convolution_normalisation_and_relu_over_all_earlier_blocks(
    window, before, training
):
    earlier = [normal(2, 6, 3), normal(2, 6, 4, seed=1)]
    block = randomized(layers.DenseConvBlock(5, window), earlier)
    kernel, gamma, beta, mean, variance = block.get_weights()
    texts = np.concatenate(earlier, -1)
    responses = np.array([convolve(text, kernel, before, window - 1 - before) for text in texts])
    if training:
        mean, variance = responses.mean((0, 1)), responses.var((0, 1))
    expected = np.maximum(gamma * (responses - mean) / np.sqrt(variance + 1e-3) + beta, 0)
    close(block(earlier, training=training), expected)


def test_moving_statistics_follow_real_positions_only():
    features, mask = normal(2, 3, 2), np.array([[True, True, False], [True, False, False]])
    block = layers.DenseConvBlock(4, 1, momentum=0.75)
    block(features, mask=mask, training=True)
    responses = features[mask] @ block.get_weights()[0][0]
    close(block.moving_mean, 0.25 * responses.mean(0))
    close(block.moving_variance, 0.75 + 0.25 * responses.var(0))


def test_attention_is_a_softmax_over_an_mlp_of_the_filter_sums():
    scales = [normal(2, 4, 6, seed=seed) for seed in range(3)]
    attention = randomized(layers.MultiScaleAttention((5,)), scales)
    first, first_bias, second, second_bias = attention.get_weights()
    attended, weights = attention(scales, return_attention_scores=True)
    for text, position in np.ndindex(2, 4):
        features = np.array([scale[text, position] for scale in scales])
        scores = np.maximum(features.sum(1) @ (first / 6) + first_bias, 0) @ second + second_bias
        shares = np.exp(scores) / np.exp(scores).sum()
        close(weights[text, position], shares)
        close(attended[text, position], shares @ features)


@pytest.mark.parametrize("length", [1, 4, 5])
def test_pooling_averages_three_positions_with_stride_two(length):
    text = normal(1, length, 2)
    expected = [text[0, start : start + 3].sum(0) / 3 for start in range(0, length, 2)]
    close(layers.ScalePooling()(text)[0], expected)


def test_padding_and_unknown_characters_are_zero_vectors():
    one_hot = layers.CharOneHot(3)
    ids = np.array([[1, 3, 4, 0]])
    close(one_hot(ids)[0], [[1, 0, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]])
    close(one_hot.compute_mask(ids), [[True, True, True, False]])


def test_word_convolutions_pad_both_ends_and_keep_each_maximum():
    text = normal(1, 5, 3)
    layer = randomized(layers.WordConvMax(2, (1, 3)), text)
    *kernels, bias = layer.get_weights()
    maxima = [
        np.maximum(convolve(text[0], kernel, 2, 3) + own_bias, 0).max(0)
        for kernel, own_bias in zip(kernels, np.split(bias, 2), strict=True)
    ]
    close(layer(text)[0], np.concatenate(maxima))


@pytest.mark.filterwarnings("ignore:Layer .* does not support masking")
def test_bilstm_is_keras_bidirectional_lstm():
    features, mask = normal(2, 5, 3), np.arange(5) < np.array([[5], [2]])
    ours = randomized(layers.BiLSTM(4), features)
    stock = keras.layers.Bidirectional(keras.layers.LSTM(4))
    stock(features)
    stock.set_weights(ours.get_weights())
    close(ours(features, mask=mask), ops.convert_to_numpy(stock(features, mask=mask)))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("max", [3]), ("mean", [2]), ("max_mean", [3, 2]), ("flatten", [1, 3, 0, 0])],
)
def test_text_pooling(mode, expected):
    text, mask = np.array([[[1.0], [3.0], [9.0]]]), np.array([[True, True, False]])
    close(layers.TextPooling(mode, 4)(text, mask=mask)[0], expected)


def test_the_maximum_skips_padding_unless_an_earlier_release_saved_the_layer():
    texts = np.array([[[9.0], [-3.0], [-2.0]], [[9.0], [9.0], [9.0]]])
    mask = np.array([[False, True, True], [False, False, False]])
    today = layers.TextPooling("max").get_config()
    released = {name: value for name, value in today.items() if name != "padding_value"}
    for config, highest in [(today, -2), (released, 0), (released | {"mode": "signed_max"}, -2)]:
        close(layers.TextPooling.from_config(config)(texts, mask=mask), [[highest], [0]])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: layers.DenseConvBlock(8, 0), "at least 1"),
        (lambda: layers.CharOneHot(0), "at least 1"),
        (lambda: layers.TextPooling("sum"), "choose one of"),
        (lambda: layers.TextPooling("flatten"), "fixed length"),
        (lambda: layers.MultiScaleAttention()(normal(1, 2, 3)), "list of tensors"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()
