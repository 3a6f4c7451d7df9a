"""`architecture="pretrained"` is an ordinary classifier, and `vectors="pretrained"` its table."""

import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.text.reader import Reader
from keras_textcls.transformer import frozen_states
from keras_textcls.transformer.network import FROZEN, TUNED
from keras_textcls.transformer.piece_files import describe_pieces
from keras_textcls.transformer.pieces import PieceEncoder
from tools.reference_vectors import update, write_modules

pytestmark = pytest.mark.slow


def test_it_trains_saves_loads_offline_explains_and_exports(backbone, tiny, tmp_path, capsys):
    folder = shutil.copytree(backbone, tmp_path / "e5-small")
    write_modules(folder, "max_tokens", "Normalize")
    update(
        folder / "tokenizer.json", added_tokens=[{"id": 5, "content": "東京", "normalized": True}]
    )
    path = tmp_path / "m.keras"
    ktc.train(*tiny, architecture="pretrained", backbone=folder, precision=0.9, output=path)
    assert "Running the frozen blocks." in capsys.readouterr().err
    shutil.rmtree(folder)
    model = ktc.load_model(path)
    assert model.linear is None and model.metadata["validation"]["accuracy"] == 1
    assert model.explain("an AWFUL film").top_words(1)[0].text == "AWFUL"
    texts = ["great film", "", "Ünknown 東京 " * 500]
    served = tf.saved_model.load(ktc.publish(model, tmp_path / "served"))
    np.testing.assert_allclose(
        served.serve(texts)["probabilities"], model.predict(texts), atol=1e-5
    )


def test_the_head_and_the_blocks_each_learn(backbone, sample):
    rows = sample[0][:300], sample[1][:300]
    settings = {"architecture": "pretrained", "backbone": backbone, "learning_rate": 0.01}
    model = ktc.TextClassifier.from_examples(*rows, **settings)
    model.fit(*rows, epochs=0)
    with_head = ktc.evaluate(model, *rows).accuracy
    assert with_head > 0.5  # of five classes, from random vectors
    frozen = model.network.get_layer(FROZEN).get_weights()
    model.network.get_layer(TUNED).get_layer("output").trainable = False
    model.compile_from_recipe()
    model.fit(*rows, epochs=12, verbose=0)
    assert ktc.evaluate(model, *rows).accuracy > with_head + 0.1
    for now, was in zip(model.network.get_layer(FROZEN).get_weights(), frozen, strict=True):
        np.testing.assert_array_equal(now, was)


def test_stored_states_give_the_loss_of_the_whole_network(backbone, tiny, monkeypatch):
    labels = [[label, *["film"] * ("film" in text)] for text, label in zip(*tiny, strict=True)]
    corpus = Reader(multi_label=True).corpus(tiny[0], labels)
    model = ktc.TextClassifier.from_examples(corpus, architecture="pretrained", backbone=backbone)
    model.fit(corpus, epochs=0)
    assert model.classify(["good film", "bad song"]) == [["film", "pos"], ["neg"]]
    assert frozen_states.frozen_states(model, corpus) is not None
    stored = model.evaluate(corpus, verbose=0)
    monkeypatch.setattr(frozen_states, "MOST_BYTES", 0)
    model.compile_from_recipe()
    assert model.evaluate(corpus, verbose=0) == pytest.approx(stored, abs=1e-3)


def test_a_unigram_tokenizer_exports(backbone, tiny, tmp_path):
    pieces = ["<s>", "</s>", "<unk>", "▁good", "▁bad", "▁", *"abcdefghijklmnopqrstuvwxyz"]
    tokenizer = {
        "added_tokens": [{"id": 0, "content": "<s>"}, {"id": 1, "content": "</s>"}],
        "pre_tokenizer": {"type": "Metaspace"},
        "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 1]},
        "model": {"type": "Unigram", "unk_id": 2, "vocab": [[piece, -1.0] for piece in pieces]},
    }
    ids = PieceEncoder(describe_pieces(tokenizer))(["bad é"])["word_ids"] - 1
    assert ids.numpy().tolist() == [[0, 4, 5, 2, 1]]
    folder = shutil.copytree(backbone, tmp_path / "backbone")
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    model = ktc.TextClassifier.from_examples(*tiny, architecture="pretrained", backbone=folder)
    model.fit(*tiny, epochs=0)
    served = tf.saved_model.load(ktc.publish(model, tmp_path / "served", quantize=True))
    assert served.serve(["good film"])["label"].numpy().tolist() == [b"pos"]


def test_the_word_table_holds_words_that_training_never_saw(backbone, tiny, quick):
    settings = {"vectors": "pretrained", "backbone": backbone, "linear_branch": False}
    model = ktc.train(*tiny, refit=False, **settings, **quick)
    assert "refund" in model.encoder.vocabulary and model.recipe.backbone == str(backbone)
    table = model.network.get_layer("embedding").tables["frozen"].numpy()
    np.testing.assert_allclose(np.linalg.norm(table[2:], axis=1), 1, atol=1e-3)
    assert model.classify(tiny[0]) == tiny[1]
