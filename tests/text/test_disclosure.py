"""Only a word that many different messages use may be spelled out in a model."""

import os
import stat

import numpy as np
import pytest

from keras_textcls import TextEncoder
from keras_textcls.data import Example
from keras_textcls.models.assembly import assemble
from keras_textcls.models.linear_counts import counts_of
from keras_textcls.models.recipe import Recipe
from keras_textcls.teachers.taught_corpus import TaughtCorpus
from keras_textcls.text import ngrams
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.disclosure import common_words

RANDOM = np.random.default_rng(0)
WORDS = ["".join(x) for x in RANDOM.choice(list("abcdefghij"), (3000, 6))]
MESSAGE = "please note that my password is swordfish and do not tell anybody else about it"


def prose(length):
    return " ".join(RANDOM.choice(WORDS, length))


def corpus_of(texts):
    return Corpus(Example(text, 0, 1.0) for text in texts)


def is_common(word, texts, others=100):
    corpus = corpus_of([*texts, *(prose(12) for _ in range(others))])
    return word in common_words(corpus, [word], "unicode", 5)


@pytest.mark.parametrize("form", ["{} swordfish {}", "Swordfish {} {}", "{} {} swordfish"])
def test_a_word_is_common_from_five_different_messages(form):
    texts = [form.format(prose(5), prose(5)) for _ in range(5)]
    assert is_common("swordfish", texts)
    assert not is_common("swordfish", texts[:4] * 9)


BODY = prose(60)
REPEATS = {
    "in one message": [" ".join(f"{prose(1)} swordfish" for _ in range(12))],
    "copied": [MESSAGE] * 12,
    "alone": ["swordfish"] * 12,
    "forwarded": [f"Fwd: {prose(2)} {MESSAGE}" for _ in range(12)],
    "quoted in longer mails": [f"{prose(60)}\n> {MESSAGE}\n{prose(60)}" for _ in range(12)],
    "in a signature": [f"{prose(30)} regards, swordfish" for _ in range(12)],
    "edited around it": [f"{BODY} {prose(1)} swordfish {prose(1)}" for _ in range(9)],
}


@pytest.mark.parametrize("others", [0, 100])
@pytest.mark.parametrize("how", REPEATS)
def test_repeats_of_one_message_do_not_make_a_word_common(how, others):
    assert not is_common("swordfish", REPEATS[how], others)


def test_a_code_is_never_common():
    assert not is_common("hunter2", [f"{prose(5)} hunter2 {prose(5)}" for _ in range(20)])


def test_a_fingerprint_finds_a_word_that_the_config_does_not_hold():
    keys = ngrams.word_keys(["swordfish"]).numpy().tolist()
    config = TextEncoder(["my"], fingerprints=keys).get_config()
    encoder = TextEncoder.from_config(config)
    assert "swordfish" not in str(config) and encoder.vocabulary_size == 4
    assert encoder(["My SWORDFISH swims"])["word_ids"].numpy().tolist() == [[2, 3, 1]]


SECRETS = "swordfish 4929173650284471"


def parts_for(corpus, vectors=None, **settings):
    parts = assemble(corpus, "dense_cnn", Recipe(depth=1, **settings), vectors, seed=0)
    words = ["good", *SECRETS.split()]
    ids = parts["encoder"](words)["word_ids"].numpy()[:, 0]
    return parts, [word in parts["encoder"].vocabulary for word in words], ids


@pytest.fixture
def labelled(tiny):
    return Corpus(Example(text, label, 1.0) for text, label in zip(*tiny, strict=True))


def test_a_students_made_up_texts_do_not_make_a_word_common(labelled, backbone):
    made_up = [f"{prose(3)} {word} {prose(3)}" for word in SECRETS.split() * 20]
    corpus = TaughtCorpus(labelled, [f"my {SECRETS}", f"{SECRETS} it is"], made_up)
    _, spelled, ids = parts_for(corpus, "pretrained", backbone=backbone)
    assert spelled == [True, False, False] and (ids > 1).tolist() == [True, True, False]


@pytest.mark.parametrize("min_messages", [None, 1])
def test_a_rare_word_keeps_its_vector(labelled, min_messages, tmp_path):
    (file := tmp_path / "vectors.txt").write_text("good 1 2\nswordfish 3 4\npublic 5 6\nbad 7 8\n")
    settings = {"min_messages": min_messages, "standardize_vectors": False, "frequent_vectors": 9}
    with pytest.warns(UserWarning, match="vectors cover"):
        parts, spelled, ids = parts_for(TaughtCorpus(labelled, [SECRETS] * 2, []), file, **settings)
    assert spelled == [True, min_messages == 1, min_messages == 1]
    assert "public" in parts["encoder"].vocabulary
    assert parts["network"].get_layer("embedding")(ids[:2]).numpy().tolist() == [[1, 2], [3, 4]]


def test_the_linear_branch_may_store_a_code_only_whole_and_only_if_it_is_frequent():
    def storable(text, min_messages=5):
        counts = counts_of(corpus_of(["", text]), TextEncoder(min_messages=min_messages))
        allowed = np.isfinite(counts.fewest)
        return dict(zip(counts.keys[allowed], counts.fewest[allowed], strict=True))

    with_code, without = storable("card 4111 1111 please"), storable("card please")
    codes = ngrams.word_keys(["4111", "1111"]).numpy()
    assert {key: with_code[key] for key in with_code.keys() - without} == dict.fromkeys(codes, 5)
    assert len(without.keys() - with_code) == 1  # the pair "card please"
    assert set(storable("card 4111 1111 please", min_messages=1).values()) == {2}


def test_the_file_that_holds_a_corpus_is_private_and_has_no_name():
    corpus = corpus_of([MESSAGE])
    status = os.fstat(corpus.texts._file.fileno())
    assert (stat.S_IMODE(status.st_mode), status.st_nlink) == (0o600, 0)
