"""`fit` on a `tf.data` dataset means what it means in Keras."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.classifier import pipeline
from keras_textcls.text.batches import Batches


@pytest.fixture(scope="module")
def model(tiny):
    return ktc.TextClassifier.from_examples(*tiny, depth=1, attention=False)


@pytest.fixture
def pairs(tiny):
    return tf.data.Dataset.from_tensor_slices(tiny)


@pytest.fixture
def fitted(model, monkeypatch):
    """Fits, and gives the texts of each step."""
    made, batch = [], Batches.batch

    def noting(self, rows, *place):
        if place:
            made.append(list(self.corpus.take(rows).each_text()))
        return batch(self, rows, *place)

    monkeypatch.setattr(Batches, "batch", noting)

    def fit(*rows, **arguments):
        before = int(model.optimizer.iterations)
        model.fit(*rows, verbose=0, **arguments)
        return made[: int(model.optimizer.iterations) - before]

    return fit


def texts_in(dataset):
    return [[text.decode() for text in texts] for texts, _ in dataset.as_numpy_iterator()]


def test_the_batches_and_their_order_are_the_datasets(fitted, pairs):
    assert fitted(pairs.batch(20), epochs=3, batch_size=4) == texts_in(pairs.batch(20)) * 3


@pytest.mark.parametrize("batched", [True, False])
def test_a_map_runs_once_in_each_epoch(batched, fitted, pairs):
    calls = itertools.count()

    def marked(text, label):
        number = tf.ensure_shape(tf.py_function(lambda: next(calls) // 32, [], tf.int32), ())
        return text + " " + tf.strings.as_string(number), label

    changed = pairs.map(marked)
    steps = fitted(changed.batch(16) if batched else changed, epochs=3, batch_size=16)
    assert [{text[-1] for text in step} for step in steps] == [{x} for x in "001122"]
    assert next(calls) == 3 * 32


def test_a_shuffle_gives_each_epoch_its_own_order(fitted, pairs):
    first, second = fitted(pairs.shuffle(32, seed=0).batch(32), epochs=2)
    assert first != second and sorted(first) == sorted(second)


@pytest.mark.parametrize("repeats", [None, 1])
@pytest.mark.parametrize("at_once", [40, 50_000])
def test_steps_go_on_where_the_last_epoch_ended(repeats, at_once, fitted, pairs, monkeypatch):
    monkeypatch.setattr(pipeline, "ROWS_AT_ONCE", at_once)
    steps = fitted(pairs.batch(12).repeat(repeats), epochs=4, steps_per_epoch=2)
    assert steps == texts_in(pairs.batch(12).repeat().take(8))


def test_resampling_holds_and_the_linear_branch_counts_each_row_once(fitted, pairs, model):
    kinds = [pairs.filter(lambda _, y, x=x: y == x).repeat() for x in ("pos", "neg")]
    mixed = tf.data.Dataset.sample_from_datasets(kinds, [0.9, 0.1], seed=0).batch(50)
    steps = fitted(mixed, epochs=2, steps_per_epoch=5, refit_linear=True)
    assert 0.85 < np.mean([text[0] == "g" for step in steps for text in step]) < 0.95
    assert model.linear.trained_rows.numpy() == 32


def test_validation_and_prediction_count_the_datasets_own_steps(model, pairs):
    endless = pairs.batch(5).repeat()
    history = model.fit(pairs, epochs=1, validation_data=endless, validation_steps=2, verbose=0)
    assert history.history["val_loss"][0] == pytest.approx(model.evaluate(pairs.take(10))[0])
    assert model.evaluate(endless, steps=1)[0] == pytest.approx(model.evaluate(pairs.take(5))[0])
    assert len(model.predict(endless, steps=3)) == 15


def test_what_cannot_be_honoured_is_said(model, pairs):
    with pytest.raises(ValueError, match="give fit its steps_per_epoch"):
        model.fit(pairs.batch(4).repeat())
    with pytest.warns(UserWarning, match="read once and batched afresh"):
        model.fit(pairs.batch(4), validation_split=0.25, epochs=1, verbose=0)
