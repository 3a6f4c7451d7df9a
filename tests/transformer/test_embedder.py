"""Frozen encoders, ours and the user's, and the cache of their vectors."""

import contextlib
import functools
import itertools
import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy

import keras_textcls as ktc
from keras_textcls.models.assembly import assemble, pop_function
from keras_textcls.text.reader import Reader
from keras_textcls.transformer import vector_cache
from keras_textcls.transformer.embedder import (
    PROBES,
    BackboneEmbedder,
    FunctionEmbedder,
    embedder_for,
    function_name,
)
from keras_textcls.transformer.head import fit_head, set_head
from keras_textcls.transformer.loading import load_backbone
from keras_textcls.transformer.network import most_pieces
from keras_textcls.transformer.vector_cache import VectorCache
from tools.reference_vectors import VARIANTS, write_variant
from tools.tiny_backbone import write_backbone

TEXTS = ["a secret text", "another one", "a secret text", "?"]


@pytest.fixture(autouse=True)
def cache_file(tmp_path, monkeypatch):
    monkeypatch.setenv(vector_cache.VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache" / vector_cache.FOLDER / "cache.db"


class Letters:
    """Counts letters, and notes which texts it was asked about."""

    def __init__(self, letters="aeiost", noise=0.0):
        self.letters, self.noise, self.asked = letters, noise, []

    def encode(self, texts):
        self.asked += [text for text in texts if text not in PROBES]
        return [[text.count(x) * (1 + self.noise) for x in self.letters] for text in texts]


def asked_of(letters, texts=TEXTS):
    vectors = FunctionEmbedder(letters.encode)(texts)
    np.testing.assert_allclose(vectors, Letters(letters.letters).encode(texts), rtol=1e-5)
    return sorted(letters.asked)


def test_a_later_run_computes_only_new_texts_and_no_text_is_stored(cache_file):
    assert asked_of(Letters()) == sorted(set(TEXTS))
    assert asked_of(Letters(noise=1e-7), [*TEXTS, "new"]) == ["new"]
    assert b"secret" not in cache_file.read_bytes()
    assert not cache_file.parent.stat().st_mode & 0o077


class Touches:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("damage", ["one bit", "cut short", "another's", "pickle", "text"])
def test_a_damaged_vector_is_computed_again_and_nothing_is_unpickled(damage, cache_file, tmp_path):
    asked_of(Letters(), ["tea", "toast"])
    with contextlib.closing(sqlite3.connect(cache_file)) as database, database:
        (row, value), (_, other) = database.execute("SELECT rowid, value FROM Cache")
        change = {
            "one bit": (1, value[:-1] + bytes([value[-1] ^ 1])),
            "cut short": (1, value[:-4]),
            "another's": (1, other),
            "pickle": (4, pickle.dumps(Touches(tmp_path / "unpickled"))),
            "text": (1, "no vector"),
        }[damage]
        database.execute("UPDATE Cache SET mode = ?, value = ? WHERE rowid = ?", [*change, row])
    assert len(asked_of(Letters(), ["tea", "toast"])) == 1
    assert asked_of(Letters(), ["tea", "toast"]) == []
    assert not (tmp_path / "unpickled").exists()


def test_a_blank_text_never_reaches_the_encoder():
    assert asked_of(Letters(), ["", " \n", "\u3000", "tea"]) == ["-", "tea"]


def test_a_function_is_known_by_its_answers_and_not_by_its_name():
    asked_of(Letters())
    assert asked_of(Letters("aeiosn")) == sorted(set(TEXTS))
    cut = FunctionEmbedder(lambda texts: Letters().encode([text[:500] for text in texts]))
    assert cut.identity != FunctionEmbedder(Letters().encode).identity


def test_a_function_that_the_probes_cannot_tell_from_others_is_not_cached():
    asked_of(Letters("ЖЯ"), ["ЖЖ"])
    assert asked_of(Letters("ЯЖ"), ["ЖЖ"]) == ["ЖЖ"]


def test_an_interrupted_run_keeps_what_it_computed():
    def stop_after_one(chunks, total):
        assert total == 3
        yield next(iter(chunks))
        raise KeyboardInterrupt

    texts = [f"text {number}" for number in range(300)]
    with pytest.raises(KeyboardInterrupt):
        FunctionEmbedder(Letters().encode)(texts, stop_after_one)
    assert len(asked_of(Letters(), texts)) == 200


@pytest.mark.parametrize("fault", ["off", "no folder", "locked", "full", "damaged"])
def test_a_cache_that_fails_costs_only_time(fault, cache_file, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    asked_of(Letters(), ["first"])
    other = sqlite3.connect(cache_file)
    if fault == "locked":
        other.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr("time.time", itertools.count(step=30).__next__)  # It waits a minute.
    elif fault == "damaged":
        cache_file.write_bytes(b"no database" * 1000)
    elif fault == "full":

        def connect(*arguments, real=sqlite3.connect, **options):
            database = real(*arguments, **options)
            database.execute("PRAGMA max_page_count = 1")
            return database

        monkeypatch.setattr(sqlite3, "connect", connect)
    else:
        folder = "off" if fault == "off" else str(cache_file / "within a file")
        monkeypatch.setenv(vector_cache.VARIABLE, folder)
    texts = [f"text {number}" for number in range(1000)]
    assert len(asked_of(Letters(), texts)) == 1000
    assert len(asked_of(Letters(), texts)) == (0 if fault == "damaged" else 1000)
    other.close()


def test_a_full_cache_drops_its_oldest_vectors(cache_file, monkeypatch):
    monkeypatch.setattr(vector_cache, "MOST_BYTES", 300_000)
    rounds = [[f"{start} {number}" for number in range(50)] for start in range(20)]
    for texts in rounds:
        VectorCache("encoder").write(dict.fromkeys(texts, np.ones(256)))
    assert cache_file.stat().st_size < 400_000
    assert [len(VectorCache("encoder").read(rounds[n])) for n in (0, -1)] == [0, 50]


def test_writers_at_the_same_time_lose_nothing():
    def write(number):
        VectorCache("encoder").write({"shared": np.ones(2), str(number): np.full(2, number)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(20)))
    found = VectorCache("encoder").read(map(str, range(20)))
    assert [int(vector[0]) for vector in found.values()] == list(range(20))


class MockTensor:
    def __init__(self, values):
        self.detach = self.float = self.cpu = lambda: self
        self.numpy = lambda: np.array(values)


@pytest.mark.parametrize(
    "form",
    [np.array, iter, MockTensor, scipy.sparse.csr_array, lambda rows: list(map(MockTensor, rows))],
)
def test_a_function_may_answer_in_any_usual_form(form):
    embedder = FunctionEmbedder(lambda texts: form(Letters().encode(texts)))
    assert embedder(TEXTS).dtype == np.float32 and embedder([]).shape == (0, 6)
    assert embedder(TEXTS).tolist() == Letters().encode(TEXTS)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: texts, "no table of numbers"),
        (lambda texts: [[1.0] * len(text) for text in texts], "no table of numbers"),
        (lambda texts: np.ones((1, 3)), r"shape \(1, 3\) for 4 texts"),
        (lambda texts: np.ones((len(texts), 5, 3)), r"shape \(4, 5, 3\)"),
        (lambda texts: np.eye(len(texts)), "of 4 numbers, and then of 3"),
        (
            lambda texts: [[len(text) - 1 or np.nan] for text in texts],
            "NaN or infinity for the text '[?]'",
        ),
    ],
)
def test_a_bad_answer_gets_one_line(function, message):
    with pytest.raises(ValueError, match=message) as caught:
        FunctionEmbedder(function)(TEXTS)
    assert "\n" not in str(caught.value)


def test_a_function_gives_a_word_table_and_cannot_be_fine_tuned(tiny):
    letters, corpus = Letters(), Reader().corpus(*tiny)
    settings = {"backbone": letters.encode, "depth": 1}
    function = pop_function(settings, "dense_cnn")
    parts = assemble(
        corpus, "dense_cnn", ktc.Recipe(**settings), "pretrained", 0, function=function
    )
    assert parts["recipe"].backbone == "Letters.encode" and "awful" in letters.asked
    assert parts["network"].get_layer("embedding").tables["frozen"].shape[1] == 6
    assert embedder_for(letters.encode, corpus) is embedder_for(function, corpus)
    assert function_name(functools.partial(sorted)) == "sorted"
    with pytest.raises(ValueError, match=r"Letters\.encode has none to give"):
        pop_function({"backbone": letters.encode}, "pretrained")


def test_backbones_that_give_other_vectors_have_other_identities(tmp_path):
    def load(name, folder):
        return load_backbone(str(write_variant(tmp_path / folder, name)), print)

    backbones = [load(name, name) for name in VARIANTS]
    identities = [BackboneEmbedder(each).identity for each in backbones]
    identities.append(BackboneEmbedder(backbones[0], max_words=9).identity)
    assert len(set(identities)) == len(identities)
    assert BackboneEmbedder(load("plain", "elsewhere")).identity == identities[0]


def test_a_head_finds_a_rare_class_and_is_as_sure_as_it_is_right():
    random = np.random.default_rng(0)
    labels = random.choice(3, 2400, p=[0.9, 0.07, 0.03])
    vectors = 2.5 * np.eye(30)[labels] + random.normal(size=(len(labels), 30))
    corpus = Reader().corpus([f"text {n}" for n in range(400)], labels[:400])
    found = scipy.special.softmax(fit_head(vectors[:400], corpus, [0, 1, 2]).logits(vectors), 1)
    right, labels = (found.argmax(1) == labels)[400:], labels[400:]
    assert right[labels == 2].mean() > 0.6 and right.mean() > 0.93
    assert found[400:].max(1).mean() == pytest.approx(right.mean(), abs=0.04)


def test_a_model_with_a_head_gives_the_heads_answers(tiny, tmp_path):
    folder = str(write_variant(tmp_path / "e5-small", "dense layers"))
    corpus = Reader().corpus(*tiny)
    vectors = embedder_for(folder, corpus)(tiny[0])
    head = fit_head(vectors, corpus, corpus.class_names())
    settings = {"architecture": "pretrained", "backbone": folder, "tuned_layers": 0}
    set_head(model := ktc.TextClassifier.from_examples(corpus, **settings), head)
    assert most_pieces(model.network) == model.encoder.max_words == 64
    model.save(tmp_path / "model.keras")
    answers = ktc.load_model(tmp_path / "model.keras").predict(tiny[0])
    np.testing.assert_allclose(answers, scipy.special.softmax(head.logits(vectors), 1), atol=1e-4)


def test_8_bits_are_close_the_same_in_any_company_and_given_up_if_not(
    sample, tmp_path, monkeypatch
):
    cpu_encoder = pytest.importorskip("keras_textcls.transformer.cpu_encoder")
    monkeypatch.setenv(vector_cache.VARIABLE, "off")
    texts = sample[0][:60]
    backbone = load_backbone(str(write_backbone(tmp_path / "wide", texts, width=128)), print)
    exact, rounded = BackboneEmbedder(backbone, exact=True), BackboneEmbedder(backbone)
    assert exact.identity != rounded.identity
    true = exact(texts)
    assert 1e-3 < np.linalg.norm(rounded(texts) - true) / np.linalg.norm(true - true.mean(0)) < 0.1
    np.testing.assert_array_equal(BackboneEmbedder(backbone)(texts[:3]), rounded(texts)[:3])
    monkeypatch.setattr(cpu_encoder, "MOST_ERROR", 1e-3)
    np.testing.assert_allclose(BackboneEmbedder(backbone)(texts), true, atol=1e-4)
