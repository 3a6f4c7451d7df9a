"""A user's own model, from raw text to a SavedModel, with stock Keras alone."""

import json
import zipfile

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import keras_textcls as ktc

TEXTS = ["Where is my PARCEL?", "", "Zoë was charged twice", "請求書"]
LOAD_IN_KERAS = """import json, sys, keras, keras_textcls, tensorflow as tf
inputs = {"text": tf.constant(json.loads(sys.argv[1])), "age": tf.ones((4, 1))}
print(keras.saving.load_model("own.keras").predict(inputs, verbose=0)["team"].tolist())"""
LOAD_IN_TENSORFLOW = """import json, sys
sys.modules["keras_textcls"] = sys.modules["tensorflow_text"] = None
import tensorflow as tf
serve = tf.saved_model.load("export").signatures["serving_default"]
found = serve(text=tf.constant(json.loads(sys.argv[1])), age=tf.ones((4, 1)))
print(found["team"].numpy().tolist())"""


@pytest.fixture(scope="module")
def encoder(sample):
    encoder = ktc.TextEncoder(max_words=40, max_characters=80)
    encoder.adapt(sample[0])
    return encoder


def test_two_inputs_two_branches_and_two_heads(encoder, sample, run_python, tmp_path):
    keras.utils.set_random_seed(0)
    text, age = keras.Input((), dtype="string", name="text"), keras.Input((1,), name="age")
    ids, size = encoder(text), encoder.vocabulary_size
    dense = ktc.models.DenseCNN(size, embedding_dim=16, filters=16, depth=2)
    small = {"char_filters": 2, "word_filters": 8, "lstm_units": 2, "widths": (1, 2)}
    wide = ktc.models.WideNetwork(size, alphabet_size=encoder.alphabet_size, **small)
    features = keras.layers.Concatenate()([dense(ids["word_ids"]), wide(ids), age])
    heads = {"team": keras.layers.Dense(5, "softmax"), "old": keras.layers.Dense(1, "sigmoid")}
    model = keras.Model({"text": text, "age": age}, {x: y(features) for x, y in heads.items()})
    losses = {"team": "sparse_categorical_crossentropy", "old": "binary_crossentropy"}
    model.compile(keras.optimizers.Adam(0.02), losses)
    ages = np.random.default_rng(0).normal(0, 3, (500, 1))
    inputs = {"text": tf.constant(sample[0]), "age": ages}
    targets = {"team": pd.factorize(np.array(sample[1]))[0], "old": 1.0 * (ages > 0)}
    model.fit(inputs, targets, epochs=8, verbose=0)
    found = model(inputs | {"age": tf.constant(ages, tf.float32)})
    assert np.mean(np.argmax(found["team"], 1) == targets["team"]) > 0.9
    assert np.mean(np.round(found["old"]) == targets["old"]) > 0.9
    model.save(tmp_path / "own.keras")
    model.export(str(tmp_path / "export"), verbose=False)
    expected = model({"text": tf.constant(TEXTS), "age": tf.ones((4, 1))})["team"]
    for code in (LOAD_IN_KERAS, LOAD_IN_TENSORFLOW):
        printed = run_python("-c", code, json.dumps(TEXTS), cwd=tmp_path)
        np.testing.assert_allclose(json.loads(printed), expected, atol=1e-5)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, tf.data.Dataset.from_tensor_slices])
def test_adapt_takes_texts_as_users_hold_them(form):
    encoder = ktc.TextEncoder()
    encoder.adapt(form(["Good film", "bad film", "good FILM!"]), min_count=2, min_messages=1)
    assert encoder.vocabulary == ("film", "good")
    assert encoder(["good bad film"])["word_ids"].numpy().tolist() == [[3, 1, 2]]


def test_a_pipeline_and_a_model_give_the_ids_of_a_plain_call(encoder):
    (piped,) = tf.data.Dataset.from_tensor_slices(TEXTS).batch(4).map(encoder)
    text = keras.Input((1,), dtype="string")
    in_model = keras.Model(text, encoder(text))(tf.constant(TEXTS)[:, None])
    for name, ids in encoder(TEXTS).items():
        np.testing.assert_array_equal(piped[name], ids)
        np.testing.assert_array_equal(in_model[name], ids)
    with pytest.raises(ValueError, match='dtype="string"'):
        encoder(keras.Input((None,)))


def test_a_saved_encoder_knows_rare_words_without_spelling_them(sample, tmp_path):
    encoder, text = ktc.TextEncoder(), keras.Input((), dtype="string")
    encoder.adapt([*sample[0], "my password is swordfish, card 4111111111111111"])
    keras.Model(text, encoder(text)).save(tmp_path / "own.keras")
    config = zipfile.ZipFile(tmp_path / "own.keras").read("config.json")
    assert b" parcel " in config and b"swordfish" not in config and b"41111" not in config
    loaded = keras.saving.load_model(tmp_path / "own.keras")
    rare, code = loaded(tf.constant(["swordfish 4111111111111111"]))["word_ids"][0]
    assert rare > 1 and code == 1


@pytest.mark.parametrize("min_messages", [1, 5])
def test_word_vectors_follow_the_ids(min_messages, tmp_path):
    (path := tmp_path / "vectors.txt").write_text("other 9 9\nFilm 1 2\nfilm 7 7\ngood 3 4\n")
    encoder = ktc.TextEncoder()
    with pytest.raises(ValueError, match="has adapt been called"):
        encoder.load_vectors(path)
    encoder.adapt(["good film", "bad film"], min_messages=min_messages)
    table, ids = encoder.load_vectors(path), encoder(["good film bad other"])["word_ids"][0]
    assert len(table) == encoder.vocabulary_size
    assert table[ids].tolist() == [[3, 4], [1, 2], [0, 0], [0, 0]]


@pytest.mark.parametrize("classes", [None, 4])
def test_the_attentions_weights_can_be_an_output(classes):
    small = {"embedding_dim": 4, "filters": 6, "depth": 3}
    network = ktc.models.DenseCNN(9, classes, return_attention_scores=True, **small)
    output, weights = network(np.array([[2, 3, 0]]))
    assert output.shape == (1, classes or 6)
    np.testing.assert_allclose(np.sum(weights, 2), [[1, 1, 0]], atol=1e-6)
    with pytest.raises(ValueError, match="attention=True"):
        ktc.models.DenseCNN(9, attention=False, return_attention_scores=True)
