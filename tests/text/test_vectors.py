import gzip
import lzma
from collections import Counter

import numpy as np
import pytest
from gensim.models import KeyedVectors

import keras_textcls as ktc
from keras_textcls.text.cooccurrence import cooccurrence_vectors
from keras_textcls.text.vectors import read_vectors

VECTORS = {"the": [1, 0, 0.5], "Café": [0, -2, 1], "good": [3, 1, 0], "rare": [1, 1, 1]}
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in VECTORS.items()).encode()
EXPECTED = {word.lower(): row for word, row in VECTORS.items()}


def read(path, wanted=(), frequent=10):
    vectors = read_vectors(path, "unicode", Counter(wanted), frequent)
    return {word: vector.tolist() for word, vector in vectors.items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("fasttext.vec", b"4 3\n" + GLOVE.replace(b"\n", b" \n")),
        ("windows.txt", b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n") + b"\r\n"),
        ("spaced.txt", GLOVE + b". . . 1 2 3\nTHE 9 9 9\n"),
        ("glove.txt.gz", gzip.compress(GLOVE)),
        ("glove.txt.xz", lzma.compress(GLOVE)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_files(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == EXPECTED


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin", "vectors.bin.gz"])
def test_files_that_gensim_writes(name, tmp_path):
    written = KeyedVectors(3)
    written.add_vectors(list(VECTORS), list(VECTORS.values()))
    written.save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    assert read(tmp_path / name) == EXPECTED


def test_only_frequent_and_wanted_words_are_kept(tmp_path):
    (tmp_path / "v.txt").write_bytes(GLOVE)
    assert list(read(tmp_path / "v.txt", ["rare"], frequent=1)) == ["the", "rare"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GLOVE + b"short 1 2\n", "line 5: 2 numbers, where the other vectors have 3"),
        (GLOVE + b"odd 1 x 2\n", "'odd' is not 3 numbers"),
        (GLOVE + b"odd 1 nan 2\n", "'odd' is not 3 numbers"),
        (b"9 3\n" + GLOVE, "cut short"),
        (b"", "no word vectors|empty"),
    ],
)
def test_damaged_files(content, message, tmp_path):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "v.txt")


def test_a_word_that_training_never_saw_counts_through_its_vector(tiny, tmp_path):
    rows = {"good": "1 0", "great": "1 .1", "superb": "1 .05", "bad": "-1 0", "awful": "-1 .1"}
    rows["dire"] = "-1 .05"
    (tmp_path / "v.txt").write_text("".join(f"{word} {row}\n" for word, row in rows.items()))
    settings = {"vector_use": "frozen", "linear_branch": False, "embedding_dropout": 0}
    model = ktc.TextClassifier.from_examples(*tiny, vectors=tmp_path / "v.txt", **settings)
    model.fit(*tiny, epochs=20, verbose=0)
    assert model.metadata["vector_coverage"] == {"words": 4 / 12, "tokens": 0.5}
    assert model.classify(["superb film", "dire film"]) == ["pos", "neg"]


def test_word2vec_pretrains_the_same_twice(sample):
    settings = {"architecture": "wide", "recipe": "paper", "vectors": "word2vec"}
    first, second = (ktc.TextClassifier.from_examples(*sample, **settings) for _ in range(2))
    tables = [model.network.get_layer("embedding").get_weights()[0] for model in (first, second)]
    np.testing.assert_array_equal(*tables)
    assert tables[0].shape[1] == 25 and np.abs(tables[0]).max() > 0.1  # past its random start


def test_words_with_the_same_neighbours_get_the_same_vector():
    texts = np.array([[2, 4, 5], [3, 4, 5], [6, 7, 8], [9, 0, 0]])
    vectors = cooccurrence_vectors([texts], size=10, width=16, seed=0)
    assert vectors[2] @ vectors[3] == pytest.approx(1, abs=1e-4)
    assert vectors[2] @ vectors[6] < 0.5
    assert not vectors[[0, 1, 9]].any()
