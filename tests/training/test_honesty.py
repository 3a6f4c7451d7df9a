"""The whole promise: on varied small data, validation agrees with fresh rows."""

import keras
import numpy as np
import pytest

import keras_textcls as ktc

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def draw(kind, count, seed):
    """Some of a text's words come from its class, so that about a fifth of the texts are hard."""
    random, texts, labels = np.random.default_rng(seed), [], []
    shares = [0.7, 0.2, 0.1] if kind == "skewed" else None
    for label in random.choice(3, count // (4 if kind == "copied" else 1), p=shares):
        own = [int(label), *random.choice(3, int(kind == "multi-label" and random.random() < 0.4))]
        sources = np.where(random.random(8) < 0.55, random.choice(own, 8), random.choice(3, 8))
        text = " ".join(f"{'abc'[x]}{random.integers(25)}" for x in sources)
        if kind == "templated" and random.random() < 0.4:
            own = [3 + int(label)]
            text = " ".join([*(f"auto{label}x{n}" for n in range(12)), str(random.integers(10**6))])
        for copy in ["", "Re: ", "Fwd: ", "Hi "] if kind == "copied" else [""]:
            texts.append(copy + text)
            labels.append(sorted(set(map(int, own))) if kind == "multi-label" else own[0])
    return texts, labels


def counting(texts):
    counts = np.array([[text.count(letter) for letter in "abc"] for text in texts])
    return np.exp(counts) / np.exp(counts).sum(1, keepdims=True)


@pytest.mark.parametrize("kind", ["skewed", "templated", "copied", "multi-label", "taught"])
def test_validation_agrees_with_fresh_rows(kind):
    arguments = {"multi_label": kind == "multi-label", "depth": 1, "attention": False, "epochs": 2}
    if kind == "taught":
        arguments |= {"teacher": counting, "unlabelled": draw(kind, 300, 2)[0], "augmented": 100}
    model = ktc.train(*draw(kind, 320, 0), folds=4, batch_size=32, verbose=False, **arguments)
    said, fresh = model.metadata["validation"], ktc.evaluate(model, *draw(kind, 3000, 1))
    low, high = said["accuracy_interval"]
    assert said["rows"] == 320 and low <= fresh.accuracy <= high and fresh.accuracy < 0.97
    assert said["macro_f1"] == pytest.approx(fresh.macro_f1, abs=(high - low) * 0.75)


def test_every_fold_follows_the_users_learning_rates(tiny, quick, monkeypatch):
    rates, fit = [], keras.Model.fit

    def noting(model, *data, callbacks, **arguments):
        def note(epoch, logs):
            rates[-1].append(round(float(model.optimizer.learning_rate.numpy()), 6))

        rates.append([])
        callbacks = [*callbacks, keras.callbacks.LambdaCallback(on_epoch_end=note)]
        return fit(model, *data, callbacks=callbacks, **arguments)

    monkeypatch.setattr(keras.Model, "fit", noting)
    decay = keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 10 if epoch else rate)
    settings = quick | {"folds": 3, "epochs": 3, "patience": 0, "refit": False}
    ktc.train(*tiny, callbacks=[decay], learning_rate=0.01, **settings)
    assert rates == [[0.01, 0.001, 0.0001]] * 3


def test_rows_that_cannot_be_validated_get_a_warning(quick):
    model = ktc.train(["good", "bad"] * 2, ["pos", "neg"] * 2, epochs=1, **quick)
    assert "No row could be held out" in model.metadata["warnings"][0]
