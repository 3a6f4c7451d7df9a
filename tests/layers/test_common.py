"""The checks that every public layer passes."""

import keras
import numpy as np
import pytest
from keras import ops

from keras_textcls import layers

IDS, FEATURES, SCALES = "ids", "features", "scales"
CASES = {
    "BiLSTM": ({"units": 3}, FEATURES),
    "CharConvMax": ({"alphabet_size": 7, "filters": 3, "widths": (1, 4)}, IDS),
    "CharOneHot": ({"alphabet_size": 7}, IDS),
    "DenseConvBlock": ({"filters": 3, "window_size": 2, "l1": 0.1}, SCALES),
    "MultiScaleAttention": ({"hidden_units": (5,)}, SCALES),
    "ScalePooling": ({}, FEATURES),
    "TextPooling": ({"mode": "max_mean"}, FEATURES),
    "WordConvMax": ({"filters": 3, "widths": (2, 3)}, FEATURES),
    "WordEmbedding": ({"vocabulary_size": 9, "learned_dim": 2, "frozen_dim": 3}, IDS),
}
ROWS = np.array([[3, 1, 8, 2, 5], [4, 6, 0, 0, 0], [0, 0, 0, 0, 0]], "int32")
each_layer = pytest.mark.parametrize("name", layers.__all__)


def model_around(name, dtype="float32", input_dtype="float32"):
    """The layer behind an embedding whose vector for padding is not zero."""
    keras.utils.set_random_seed(0)
    arguments, reads = CASES[name]
    inputs = ids = keras.Input((None,), dtype="int32")
    if reads != IDS:
        signed = keras.initializers.RandomUniform(-1, 1)
        options = {"mask_zero": True, "dtype": input_dtype}
        parts = [keras.layers.Embedding(9, 4, signed, **options)(ids) for _ in range(2)]
        inputs = parts if reads == SCALES else parts[0]
    return keras.Model(ids, getattr(layers, name)(**arguments, dtype=dtype)(inputs))


def values(tensor):
    return ops.convert_to_numpy(ops.cast(tensor, "float32"))


@each_layer
def test_config_round_trip(name):
    layer = getattr(layers, name)(**CASES[name][0])
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    assert copy.get_config() == layer.get_config()
    assert CASES[name][0].items() <= layer.get_config().items()


@each_layer
def test_symbolic_shape_is_the_eager_one(name):
    model = model_around(name)
    pairs = zip(model.output_shape, model(ROWS).shape, strict=True)
    assert all(symbolic in (None, eager) for symbolic, eager in pairs)


@each_layer
def test_saving(name, tmp_path):
    model = model_around(name)
    model(ROWS, training=True)
    model.save(tmp_path / "layer.keras")
    loaded = keras.saving.load_model(tmp_path / "layer.keras")
    np.testing.assert_array_equal(values(loaded(ROWS)), values(model(ROWS)))


@each_layer
@pytest.mark.parametrize("training", [False, True])
def test_more_padding_changes_nothing(name, training):
    short = values(model_around(name)(ROWS, training=training))
    long = values(model_around(name)(np.pad(ROWS, [(0, 0), (0, 3)]), training=training))
    assert np.isfinite(long).all()
    np.testing.assert_allclose(long[:, : short.shape[1]], short, atol=1e-4)


@each_layer
def test_a_text_alone_gives_what_it_gives_in_a_batch(name):
    model = model_around(name)
    alone = values(model(ROWS[1:2, :2]))
    np.testing.assert_allclose(values(model(ROWS))[1:2, : alone.shape[1]], alone, atol=1e-4)


@each_layer
@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
@pytest.mark.parametrize("float32_input", [True, False])
def test_mixed_precision(name, policy, float32_input):
    if float32_input and CASES[name][1] != IDS and keras.__version__.startswith("3.13."):
        pytest.skip("Keras 3.13 drops a mask when it casts an input")
    exact = model_around(name)
    mixed = model_around(name, policy, "float32" if float32_input else policy)
    mixed.set_weights(exact.get_weights())
    output = mixed(ROWS, training=True)
    assert keras.backend.standardize_dtype(output.dtype) == policy.removeprefix("mixed_")
    assert {weight.dtype for weight in mixed.weights} <= {"float32"}
    np.testing.assert_allclose(values(output), values(exact(ROWS, training=True)), atol=0.06)


@each_layer
def test_compiled_with_xla(name):
    def step(jit_compile):
        layer = model_around(name)
        scale = keras.layers.Dense(1, kernel_initializer="ones")
        model = keras.Model(layer.input, ops.reshape(scale(layer.output), (3, -1))[:, :1])
        model.compile(keras.optimizers.SGD(0.01), "mse", jit_compile=jit_compile)
        assert model.jit_compile == jit_compile
        model.train_on_batch(ROWS, np.ones((3, 1)))
        return model.predict_on_batch(ROWS)

    np.testing.assert_allclose(step(True), step(False), atol=1e-4)
