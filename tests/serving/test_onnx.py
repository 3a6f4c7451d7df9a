"""An ONNX file gives the model's answers."""

from pathlib import Path

import keras
import numpy as np
import onnx
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_textcls as ktc
from keras_textcls.serving import frozen
from keras_textcls.serving.onnx_graph import linear
from keras_textcls.serving.onnx_graph import model as graph
from keras_textcls.serving.runners import OnnxRunner

pytestmark = pytest.mark.slow
FIXTURES = Path(__file__).parents[1] / "fixtures"
TEXTS = ["", "good good unheard-of film", "bad", "great book " * 80, "Ｇood trip 東京 naïve", ""]
TEXTS += ["zz " * n + "good play" for n in range(20)]


def exported(model, folder, **options):
    model.export(folder / "model.onnx", **options)
    return OnnxRunner(folder / "model.onnx")


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def test_its_outputs_and_that_it_holds_only_standard_ops(dense_onnx, dense_model, sample):
    onnx.checker.check_model(dense_onnx, full_check=True)
    assert {x.domain for x in nodes_of(onnx.load(dense_onnx).graph)} == {"", "ai.onnx.ml"}
    texts = ["naïve", *sample[0][:70], "", "hello", "ab " * 400_000, "東京 refund"]
    exits = dense_model.decision.exits(dense_model.parts(texts).margins).numpy()
    assert exits.any() and not exits.all()
    runner, expected = OnnxRunner(dense_onnx), dense_model.predict(texts)
    answers = runner.run([text.encode() for text in texts])
    assert set(answers) == {"probabilities", "label", "confidence", "accepted"}
    np.testing.assert_allclose(answers["probabilities"], expected, atol=1e-5)
    np.testing.assert_allclose(answers["confidence"], expected.max(1), atol=1e-5)
    assert answers["label"].tolist() == dense_model.classify(texts)
    assert [x.shape[0] for x in runner.run([]).values()] == [0] * 4
    for text, wanted in list(zip(texts, expected, strict=True))[-8:]:
        np.testing.assert_allclose(runner.answer([text])[0][0], wanted, atol=1e-5)


def test_both_exports_agree_on_arbitrary_bytes(dense_onnx, dense_export, odd_texts):
    runner, served = OnnxRunner(dense_onnx), tf.saved_model.load(dense_export)

    @settings(max_examples=200, derandomize=True, deadline=None, database=None)
    @given(st.lists(odd_texts, min_size=1, max_size=5))
    def same(texts):
        wanted = served.serve(tf.constant(texts))["probabilities"]
        np.testing.assert_allclose(runner.run(texts)["probabilities"], wanted, atol=1e-5)

    same()


def test_lengths_in_characters_are_an_error(dense_onnx):
    inputs = {"bytes": np.frombuffer("naïve".encode(), np.uint8), "lengths": np.array([5])}
    with pytest.raises(Exception, match="lengths must add up to the number of bytes"):
        OnnxRunner(dense_onnx).session.run(None, inputs)


@pytest.mark.parametrize(
    "chosen",
    [
        {"depth": 3, "window_size": 4, "attention": True, "max_words": 15},
        {"depth": 2, "window_size": 2, "head": "max", "hidden_units": 3, "pooling": True},
        {"recipe": "paper", "filters": 8, "embedding_dim": 8, "depth": 3, "max_words": 21},
        {"architecture": "wide", "max_characters": 30},
        {"architecture": "wide", "recipe": "paper", "min_count": 1},
    ],
)
def test_each_network_alone(chosen, tiny, tmp_path):
    model = ktc.TextClassifier.from_examples(*tiny, linear_branch=False, **chosen)
    random = np.random.default_rng(0)
    for weight in model.network.weights:
        change = random.normal(0, 0.1, weight.shape)
        weight.assign_add((abs(change) if "variance" in weight.name else change).astype("f4"))
    expected = model.predict(TEXTS)
    assert np.ptp(expected[:, 0]) > 0.005
    np.testing.assert_allclose(exported(model, tmp_path).answer(TEXTS)[0], expected, atol=1e-5)


@pytest.mark.parametrize("cramped", [False, True])
def test_the_linear_branch_alone_whether_or_not_its_tables_fit(
    cramped, own_copy, sample, monkeypatch, tmp_path
):
    if cramped:
        monkeypatch.setattr(frozen, "WORD_SUMS_BYTES", 500)
        monkeypatch.setattr(frozen, "ENTRIES_BYTES", 500)
        monkeypatch.setattr(linear, "_SLOTS_A_WORD", 0)
        monkeypatch.setattr(linear, "_SPARE_SLOTS", 7)
    own_copy.early_exit = False
    own_copy.decision.scales.assign([0, 1])
    own_copy.decision.bend.assign(0.5)
    texts = [*TEXTS, *sample[0][:40]]
    found, _ = exported(own_copy, tmp_path).answer(texts)
    np.testing.assert_allclose(found, own_copy.predict(texts), atol=1e-5)


@pytest.mark.parametrize("name", ["multi_label", "student", "threshold"])
def test_released_models_keep_their_answers(name, sample, tmp_path):
    model = ktc.load_model(FIXTURES / "format-2" / f"{name}.keras")
    texts = [*TEXTS, *sample[0][::9]]
    probabilities, labels = exported(model, tmp_path).answer(texts)
    np.testing.assert_allclose(probabilities, model.predict(texts), atol=1e-5)
    assert labels == model.classify(texts)
    assert name != "threshold" or 0 < labels.count(None) < len(labels)


def test_eight_bits_give_a_smaller_file(dense_model, dense_onnx, sample, tmp_path):
    runner = exported(dense_model, tmp_path, quantize=True)
    saved = dense_onnx.stat().st_size - (tmp_path / "model.onnx").stat().st_size
    words = dense_model.encoder.vocabulary_size * dense_model.recipe.filters
    assert saved > 3 * (words + frozen.freeze(dense_model, None).model.linear.table.numpy().size)
    wanted = frozen.freeze(dense_model, 8).model(tf.constant(sample[0][:50]))
    np.testing.assert_allclose(runner.answer(sample[0][:50])[0], wanted, atol=1e-5)
    assert runner.description["quantized"]


def own_network(encoder, num_classes):
    ids = keras.Input((8,), dtype="int32")
    features = keras.layers.Flatten()(keras.layers.Embedding(encoder.vocabulary_size, 4)(ids))
    return keras.Model(ids, keras.layers.Dense(num_classes)(features), name="mine")


def own_embedding(encoder, num_classes):
    embedding = keras.layers.Embedding(encoder.vocabulary_size, 4, mask_zero=True)
    return ktc.models.DenseCNN(encoder.vocabulary_size, num_classes, embedding=embedding, depth=1)


def test_anything_else_is_refused_by_name(tiny, tmp_path):
    def build(network):
        return ktc.TextClassifier.from_examples(*tiny, architecture=network)

    for model, message in [
        (build(own_network), r"a network of your own \(mine\)"),
        (build(own_embedding), "the layer Embedding"),
        (
            ktc.load_model(FIXTURES / "format-1" / "dense_cnn.keras"),
            "first release.*train it again",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            model.export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_a_file_that_fails_its_check_replaces_nothing(untrained, tmp_path, monkeypatch):
    model, path = untrained(linear_branch=False), tmp_path / "any.name"
    model.threshold = 0.99
    path.write_text("old")
    answers = graph._answers
    for wrong, message in [
        (lambda x, y: answers(x * 0.999, y), "differs from the model by"),
        (lambda x, y: answers(x, y) | {"accepted": (x[:, :1].reshape(-1) > 0, [None])}, "accepted"),
    ]:
        monkeypatch.setattr(graph, "_answers", wrong)
        with pytest.raises(ValueError, match=message):
            model.export(path, format="onnx")
    assert [x.read_text() for x in tmp_path.iterdir()] == ["old"]
