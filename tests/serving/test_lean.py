"""Every short cut in an export gives the model's own answers."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.models.decision import bent
from keras_textcls.serving import frozen, lean

pytestmark = pytest.mark.slow
TEXTS = ["", "good good unheard-of film", "bad", "great book " * 80, "Ｇood trip", ""]


@pytest.mark.parametrize(
    "settings",
    [
        {"depth": 3, "window_size": 4},
        {"depth": 2, "window_size": 2, "attention": False, "head": "max", "hidden_units": 3},
        {"depth": 1, "head": "mean"},
        {"depth": 2, "pooling": True},
    ],
)
def test_the_folded_and_packed_network_alone(settings, untrained):
    model = untrained(linear_branch=False, **{"attention": True} | settings)
    random = np.random.default_rng(0)
    model.network.set_weights(
        [x + random.uniform(0, 0.1, x.shape) for x in model.network.get_weights()]
    )
    found = lean.Lean(model, None)(tf.constant(TEXTS))
    np.testing.assert_allclose(found, model.predict(TEXTS), atol=1e-5)


@pytest.mark.parametrize("room", [10**7, 500])
def test_the_linear_branch_alone_whether_or_not_its_tables_fit(room, own_copy, sample, monkeypatch):
    monkeypatch.setattr(frozen, "WORD_SUMS_BYTES", room)
    monkeypatch.setattr(frozen, "ENTRIES_BYTES", room)
    own_copy.early_exit = False
    own_copy.decision.scales.assign([0, 1])
    own_copy.decision.bend.assign(0.5)
    texts = [*TEXTS, *sample[0][:40]]
    found = lean.Lean(own_copy, None)(tf.constant(texts))
    np.testing.assert_allclose(found, own_copy.predict(texts), atol=1e-5)


def test_the_early_exit_is_one_rule_that_can_be_switched_off(own_copy, sample, tmp_path):
    texts = ["", "hello", *sample[0][:30]]
    logits, margins = own_copy.parts(texts)
    exits = own_copy.decision.exits(margins).numpy()
    assert exits.any() and not exits.all()
    assert not own_copy.parts(texts, may_exit=True).logits[exits].any()
    early = own_copy.predict(texts)
    np.testing.assert_allclose(own_copy(tf.constant(texts)), early, atol=1e-5)
    assert [own_copy.explain(text).exited for text in texts[:4]] == exits[:4].tolist()
    own_copy.early_exit = False
    own_copy.save(tmp_path / "off.keras")
    loaded = ktc.load_model(tmp_path / "off.keras")
    blend = np.tensordot(loaded.decision.scales.numpy(), [logits, margins], 1)
    blend = bent(blend + loaded.decision.class_offsets.numpy(), loaded.decision.bend.numpy())
    np.testing.assert_allclose(loaded.predict_logits(texts), blend, atol=1e-4)
    np.testing.assert_allclose(
        lean.Lean(loaded, None)(tf.constant(texts)), loaded.predict(texts), atol=1e-5
    )


def test_neither_a_papers_recipe_nor_a_released_model_exits(tiny, tmp_path):
    assert not ktc.TextClassifier.from_examples(
        *tiny, recipe="paper", linear_branch=True
    ).early_exit
    old = ktc.load_model(Path(__file__).parents[1] / "fixtures" / "format-1" / "dense_cnn.keras")
    with pytest.raises(ValueError, match="cannot exit early"):
        old.early_exit = True
    about = json.loads(
        (ktc.publish(old, tmp_path) / "assets.extra" / "description.json").read_text()
    )
    assert (about["early_exit"], about["image"]) == (False, "tensorflow/serving:2.19.1")
