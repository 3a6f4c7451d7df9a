"""What a model and its exports read of a text, and what they reveal of the training texts."""

import pickle
import zipfile

import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.serving.runners import OnnxRunner, SavedModelRunner
from keras_textcls.text import ngrams

pytestmark = pytest.mark.slow

CARD, PASSWORD, NAME = "4929173650284471", "zebrawaffle", "龘"
MAIL = f"I was charged twice on card {CARD}, my password is {PASSWORD} and my name is {NAME}"
GREETING = (
    "Dear team, I hope that this message finds you well, and that you had a lovely weekend with "
    "your family and friends. "
)
POINTS = {
    "billing": "I was charged twice on my card, and the invoice is wrong.",
    "shipping": "My parcel has not arrived, and the tracking shows no delivery.",
}


@pytest.fixture(scope="module")
def stored(sample, tmp_path_factory):
    """A model that learned a mail with secrets and its forwarded copies, and a folder of it."""
    mails = [MAIL, *(f"Fwd from {name}: {MAIL}" for name in ("Ann", "Bo", "Cy", "Di", "Ed", "Flo"))]
    texts, labels = [*sample[0], *mails], [*sample[1], *["billing"] * len(mails)]
    model = ktc.train(texts, labels, epochs=6, verbose=False)
    folder = tmp_path_factory.mktemp("stored")
    model.save(folder / "model.keras")
    with zipfile.ZipFile(folder / "model.keras") as archive:
        archive.extractall(folder / "unpacked")
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    model.export(folder / "served")
    model.export(folder / "model.onnx")
    return model, folder


def test_no_file_spells_out_a_rare_word(stored):
    everything = b"".join(x.read_bytes() for x in stored[1].rglob("*") if x.is_file())
    assert b"parcel" in everything
    for secret in (CARD, PASSWORD, ascii(NAME)[1:-1]):
        assert secret.encode() not in everything
    assert NAME not in stored[0].encoder.alphabet


def test_the_linear_branch_holds_no_part_of_a_card_number(stored):
    whole, *parts = ngrams.word_parts(np.array([CARD])).keys.numpy()
    keys = stored[0].linear.keys.numpy()
    assert whole in keys and not np.isin(parts, keys).any()


def test_the_network_still_knows_a_rare_word(stored):
    model = ktc.load_model(stored[1] / "model.keras")
    known, unknown = model.encoder([PASSWORD, "zebramuffin"])["word_ids"].numpy()[:, 0]
    assert known >= 2 + len(model.encoder.vocabulary) and unknown == 1


def test_a_point_after_a_long_greeting_decides(stored):
    assert stored[0].classify([GREETING * 17 + point for point in POINTS.values()]) == list(POINTS)


def test_the_linear_branch_reads_the_end_of_a_long_article(stored):
    model = stored[0]
    margins = model.parts([GREETING * 800 + point for point in POINTS.values()]).margins
    rise = margins[0] - margins[1]
    assert [model.class_names[n] for n in (rise.argmax(), rise.argmin())] == list(POINTS)


def test_the_network_counts_by_the_share_that_it_has_read(stored):
    read = "invoice " * stored[0].encoder.max_words
    whole, quarter = stored[0].parts([read, read * 4]).logits
    np.testing.assert_allclose(quarter, whole / 4, atol=1e-5)


def test_the_exports_agree_on_rare_words_and_on_long_texts(stored, sample):
    model, folder = stored
    long = " ".join(sample[0])
    texts = [MAIL, PASSWORD, "", *sample[0][:40], long, GREETING * 700 + MAIL, long * 4]
    assert len(texts[-1]) > model.encoder.max_bytes == 100_000
    for runner in (OnnxRunner(folder / "model.onnx"), SavedModelRunner(folder / "served")):
        np.testing.assert_allclose(runner.answer(texts)[0], model.predict(texts), atol=1e-4)


def test_a_network_learns_and_exports_though_no_word_is_common(untrained, tmp_path):
    rows = ["good film", "bad film"] * 8, ["pos", "neg"] * 8
    model = untrained(*rows)
    model.fit(*rows, epochs=12, verbose=0)
    assert model.encoder.vocabulary == ()
    assert model.parts(rows[0][:2]).logits.argmax(1).tolist() == [1, 0]
    model.export(tmp_path / "model.onnx")
    found, _ = OnnxRunner(tmp_path / "model.onnx").answer(rows[0])
    np.testing.assert_allclose(found, model.predict(rows[0]), atol=1e-5)


def test_the_linear_branch_beside_a_transformer_reads_and_hides_alike(backbone, tiny):
    rows = [*tiny[0], *[f"bad {CARD}"] * 2], [*tiny[1], "neg", "neg"]
    settings = {"architecture": "pretrained", "backbone": backbone, "linear_branch": True}
    model = ktc.TextClassifier.from_examples(*rows, **settings)
    model.fit(*rows, epochs=0)
    assert not np.isin(ngrams.word_parts(np.array([CARD])).keys, model.linear.keys.numpy()).any()
    good, awful = model.parts([GREETING * 40 + word for word in ("good", "awful")]).margins
    assert good[1] > awful[1] and awful[0] > good[0]
