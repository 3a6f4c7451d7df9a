"""An architecture is one object, and a user's own network gets the same care."""

import re
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.models import architectures
from keras_textcls.models.architecture import Architecture
from tools.fixtures import Interrupt


def mean_of_words(plan):
    ids = keras.Input((None,), dtype="int32", name="word_ids")
    features = keras.layers.Dense(plan.recipe.filters, "relu")(plan.embedding()(ids))
    pooled = ktc.layers.TextPooling("mean")(features)
    return keras.Model(ids, keras.layers.Dense(plan.num_classes)(pooled), name="mean")


MEAN = Architecture(
    "mean", mean_of_words, ("filters",), recipes={"auto": {"filters": 8}}, space={"filters": (4,)}
)


@pytest.mark.slow
def test_a_new_architecture_is_one_object_and_one_line(tiny, tmp_path):
    architectures.ARCHITECTURES.append(MEAN)  # the line
    try:
        settings = {"linear_branch": False, "refit": False, "folds": 0, "verbose": False}
        search = ktc.tune(*tiny, architecture="mean", **settings)
        search.best_model.save(tmp_path / "m.keras")
        with pytest.raises(ValueError, match="depth is a setting of the dense_cnn"):
            ktc.train(*tiny, architecture="mean", depth=2)
    finally:
        architectures.ARCHITECTURES.remove(MEAN)
    assert sorted(search.trials["filters"]) == [4, 8]
    assert ktc.load_model(tmp_path / "m.keras").classify(["good", "awful"]) == ["pos", "neg"]


@pytest.fixture
def documented():
    page = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    names = {"keras": keras}
    exec(re.search(r"def bag_of_words.*?\n\n", page, re.DOTALL)[0], names)
    return names["bag_of_words"]


@pytest.mark.slow
def test_the_documented_network_takes_empty_texts_resumes_and_exports(documented, tiny, tmp_path):
    rows = [*tiny[0], "", ""], [*tiny[1], "pos", "neg"]
    settings = {"checkpoint": tmp_path / "state", "linear_branch": False, "verbose": False}
    settings |= {"learning_rate": 0.02, "epochs": 8, "folds": 0}
    with pytest.raises(KeyboardInterrupt):
        ktc.train(*rows, architecture=documented, callbacks=[Interrupt(3)], **settings)
    with pytest.raises(ValueError, match="network's layers differ"):
        ktc.train(*rows, architecture=ending_in(keras.layers.Identity()), **settings)
    model = ktc.train(*rows, architecture=documented, **settings)
    assert np.isfinite(model.predict(["", "good"])).all()
    served = tf.saved_model.load(ktc.publish(model, tmp_path / "served"))
    assert served.serve(["great", "awful", ""])["label"].numpy().tolist()[:2] == [b"pos", b"neg"]


def ending_in(*steps, activation=None):
    def build(encoder, num_classes):
        ids = keras.Input((None,), dtype="int32")
        vectors = keras.layers.Embedding(encoder.vocabulary_size, 4, "he_normal")(ids)
        scores = keras.layers.Dense(num_classes, activation)(keras.ops.max(vectors, 1))
        for step in steps:
            scores = step(scores)
        return keras.Model(ids, scores)

    return build


def low_bias(activation=None):
    """Its sigmoid is near 0.05, where an untrained network's logits might be too."""
    return keras.layers.Dense(2, activation, bias_initializer=keras.initializers.Constant(-3))


class Head(keras.layers.Layer):
    def __init__(self, squash):
        super().__init__()
        self.dense, self.squash = low_bias(), squash

    def call(self, inputs):
        return self.squash(self.dense(inputs))


def by_hand(scores):
    return 1 / (1 + keras.ops.exp(-scores))


def nested():
    return keras.Sequential([keras.Input((2,)), low_bias("sigmoid"), keras.layers.Dropout(0.1)])


@pytest.mark.parametrize(
    ("steps", "ending", "stated"),
    [
        (lambda: [low_bias("softmax"), keras.layers.Dropout(0.1)], "softmax", None),
        (lambda: [keras.layers.Softmax(), keras.layers.Activation("linear")], "softmax", None),
        (lambda: [keras.layers.Lambda(tf.nn.softmax)], "softmax", None),
        (lambda: [low_bias("sigmoid"), keras.layers.Identity()], "sigmoid", None),
        (lambda: [low_bias(), keras.layers.Lambda(tf.sigmoid)], "sigmoid", None),
        (lambda: [nested(), keras.layers.Flatten()], "sigmoid", None),
        (lambda: [Head(keras.ops.sigmoid)], "sigmoid", None),
        (lambda: [Head(by_hand)], "sigmoid", "sigmoid"),
    ],
)
def test_probabilities_are_not_squashed_twice(steps, ending, stated, tiny):
    many = ending == "sigmoid"
    labels = [[label] for label in tiny[1]] if many else tiny[1]
    settings = {"multi_label": many, "linear_branch": False, "ending": stated}
    model = ktc.TextClassifier.from_examples(
        tiny[0], labels, architecture=ending_in(*steps()), **settings
    )
    own = model.network(model.encoder(["good film"])["word_ids"])
    assert model.ending == ending
    np.testing.assert_allclose(model.predict(["good film"]), own, atol=1e-5)


@pytest.mark.parametrize(
    "last",
    [
        lambda: keras.layers.Dense(2, kernel_initializer="zeros", bias_initializer="ones"),
        lambda: keras.layers.Activation("log_softmax"),
        lambda: Head(lambda scores: 2 * scores),
    ],
)
def test_logits_are_left_alone(last, tiny):
    network = ending_in(last(), activation="sigmoid")
    assert ktc.TextClassifier.from_examples(*tiny, architecture=network).ending == "logits"


def test_an_ending_that_cannot_be_known_is_asked_for_and_a_wrong_one_is_refused(tiny):
    with pytest.raises(ValueError, match='Say which with ending="logits"'):
        ktc.TextClassifier.from_examples(*tiny, architecture=ending_in(Head(by_hand)))
    with pytest.raises(ValueError, match="but the network ends in sigmoid"):
        ktc.TextClassifier.from_examples(*tiny, architecture=ending_in(nested()), ending="logits")


def test_settings_that_a_network_never_reads_are_named(tiny):
    with pytest.warns(UserWarning, match="dropout, embedding_dim have no effect"):
        ktc.TextClassifier.from_examples(
            *tiny, architecture=ending_in(), dropout=0.5, embedding_dim=8, epochs=2
        )


def test_a_network_that_cannot_be_saved_is_refused_before_training(tiny):
    def leaky(values):
        return keras.ops.maximum(values, 0.1 * values)

    with pytest.raises(ValueError, match=r"could not be saved.*register_keras_serializable"):
        ktc.train(*tiny, architecture=ending_in(activation=leaky), callbacks=[Interrupt(1)])


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["dense_cnn", "wide"])
def test_each_network_learns_with_no_linear_branch(architecture, sample):
    settings = {"linear_branch": False, "refit": False, "epochs": 12, "folds": 0, "verbose": False}
    model = ktc.train(*sample, architecture=architecture, **settings)
    assert model.metadata["validation"]["accuracy"] > 0.65  # of five equal classes


def test_the_linear_branch_learns_with_no_network(sample, untrained):
    model = untrained(*sample)
    model.fit(sample[0][:400], sample[1][:400], epochs=0)
    model.decision.scales.assign([0, 1])
    assert ktc.evaluate(model, sample[0][400:], sample[1][400:]).accuracy > 0.8
