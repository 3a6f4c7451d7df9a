"""A user's own loss and metrics give the true figures."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from sklearn import metrics as reference

import keras_textcls as ktc
from keras_textcls.classifier.label_forms import INDICES, ROWS, loss_form
from keras_textcls.models.targets import OneLabel


def picks_by_index(labels, scores):
    return -tf.math.log(tf.gather(scores, tf.cast(labels, tf.int32), batch_dims=1))


def multiplies_rows(labels, scores):
    return -tf.reduce_sum(labels * tf.math.log(scores), -1)


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize(
    ("loss", "form"),
    [
        ("sparse_categorical_crossentropy", INDICES),
        (picks_by_index, INDICES),
        (multiplies_rows, ROWS),
        ("mean_absolute_error", ROWS),
        ("binary_crossentropy", ROWS),
        (keras.losses.CategoricalFocalCrossentropy(), ROWS),
        (keras.losses.CosineSimilarity(), ROWS),
    ],
)
def test_a_losss_form_is_found_by_trying_it(loss, form, classes):
    assert loss_form(loss, OneLabel(), classes) == form


@pytest.mark.parametrize("loss", ["sparse_categorical_crossentropy", "categorical_crossentropy"])
def test_stock_metrics_on_two_classes(loss, untrained, tiny, tmp_path):
    model, stock = untrained(), keras.metrics
    model.fit(*tiny, epochs=0)
    metrics = ["accuracy", "sparse_categorical_accuracy", stock.categorical_accuracy, "AUC"]
    metrics += [stock.Precision(name="p"), stock.Recall(name="r"), stock.F1Score("macro", name="f")]
    model.compile("sgd", loss, metrics=metrics)
    model.save(tmp_path / "m.keras")
    model = ktc.load_model(tmp_path / "m.keras")
    texts, labels = tiny[0], ["pos"] * 12 + tiny[1][12:]
    found = model.evaluate(texts, labels, verbose=0, return_dict=True)
    truth, scores = np.array(labels) == "pos", model.predict(texts)[:, 1]
    for name in ("accuracy", "sparse_categorical_accuracy", "categorical_accuracy"):
        assert found[name] == pytest.approx(26 / 32)
    assert (found["p"], found["r"]) == pytest.approx((1, 16 / 22))
    assert found["f"] == pytest.approx(reference.f1_score(truth, scores > 0.5, average="macro"))
    assert found["AUC"] == pytest.approx(float(stock.AUC()(truth, scores)))


def test_a_users_own_metric_gets_the_labels_that_the_loss_does(untrained, tiny):
    model = untrained()
    model.compile("sgd", picks_by_index, metrics=[picks_by_index])
    loss, metric = model.evaluate(*tiny, verbose=0)
    assert metric == pytest.approx(loss, rel=1e-4)


def test_multi_label_metrics(untrained, tiny):
    labels = [[label, "any"] for label in tiny[1]]
    model = untrained(tiny[0], labels, multi_label=True)
    model.fit(tiny[0], labels, epochs=0)
    with pytest.raises(ValueError, match="needs one label a text"):
        model.compile("sgd", "binary_crossentropy", metrics=["sparse_categorical_accuracy"])
    model.compile("sgd", "binary_crossentropy", metrics=["accuracy"])
    assert model.evaluate(tiny[0], labels, verbose=0)[1] == 1
