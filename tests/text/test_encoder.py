import itertools
import json
import re
import unicodedata

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_textcls import TextEncoder
from keras_textcls.text import folding, survey
from keras_textcls.text.ngrams import every_ngram
from keras_textcls.text.tokenizing import TOKENIZERS

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
ENCODER = TextEncoder(["a", "b", "東"], "ab 東", max_words=6, max_characters=20)


@pytest.mark.parametrize(
    ("tokenizer", "text", "words"),
    [
        ("unicode", "ÉCOLE Straße ﬁn Ｗide", "école strasse fin wide"),
        ("unicode", "e\u0301cole\u00a0don't!🙂", "école don ' t ! 🙂"),
        ("unicode", "很好吃, ok です", "很 好 吃 , ok で す"),
        ("unicode", "हिन्दी भाषा", "हिन्दी भाषा"),
        ("unicode", "ดีมาก", "ดี ม า ก"),
        ("unicode", "İSTANBUL i\u0307 ΟΔΟΣ οδός ｶﾞ", "istanbul i οδοσ οδόσ ガ"),
        ("unicode", "Vie\u0302\u0323t Vie\u0323\u0302t \u1112\u1161\u11ab", "việt việt 한"),
        ("unicode", "co\u00adop می\u200cرود a\u200bb c\0d \ufeffe", "coop میرود a b c d e"),
        ("unicode-1", "ÉCOLE a\u200bb", "école ab"),
        ("punctuation", "Good, GOOD film.", "good , good film ."),
        ("spaces", "Good,  GOOD\nfilm.", "good, good film."),
    ],
)
def test_words(tokenizer, text, words):
    found = TextEncoder(tokenizer=tokenizer).tokenize([text]).to_list()[0]
    assert [word.decode() for word in found] == words.split()


def test_ids():
    ids = ENCODER(["B x東", ""])
    assert ids["word_ids"].numpy().tolist() == [[3, 1, 4], [0, 0, 0]]
    assert ids["char_ids"].numpy().tolist() == [[2, 3, 5, 4], [0, 0, 0, 0]]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_a_raw_text_gives_the_ids_of_the_one_that_a_reader_stripped(tokenizer):
    spaces = [char for char in map(chr, range(0x3001)) if char.isspace()]
    encoder = TextEncoder(["a", "b"], "ab ", tokenizer)
    ids = encoder([f"{space}a b{space}{space}" for space in spaces])
    assert ids["word_ids"].numpy().tolist() == [[2, 3]] * len(spaces)
    assert ids["char_ids"].numpy().tolist() == [[1, 3, 2]] * len(spaces)


def test_a_huge_text_is_cut_before_anything_else():
    (normalized,) = ENCODER.normalize([b"a a" * 5_000_000]).numpy()
    assert len(normalized) == ENCODER.max_bytes


@seeded
@given(st.lists(st.text(max_size=30).map(str.encode) | st.binary(max_size=30), min_size=1))
def test_any_bytes_give_ids_in_range_whatever_the_batch(texts):
    together, alone = ENCODER(texts), ENCODER(texts[:1])
    for name, highest, longest in [("word_ids", 4, 6), ("char_ids", 5, 20)]:
        ids = together[name].numpy()
        assert len(ids) == len(texts) and 1 <= ids.shape[1] <= longest
        assert ids.min() >= 0 and ids.max() <= highest
        assert (
            np.trim_zeros(ids[0], "b").tolist()
            == np.trim_zeros(alone[name].numpy()[0], "b").tolist()
        )


@seeded
@given(st.text(max_size=30), st.sampled_from(list(TOKENIZERS)))
def test_a_config_survives_json_with_any_vocabulary(text, tokenizer):
    words = TextEncoder(tokenizer=tokenizer).tokenize([text]).flat_values.numpy()
    encoder = TextEncoder(sorted({word.decode() for word in words}), text, tokenizer)
    copy = TextEncoder.from_config(json.loads(json.dumps(encoder.get_config())))
    assert (copy.vocabulary, copy.alphabet) == (encoder.vocabulary, encoder.alphabet)
    assert 1 not in copy([text])["word_ids"].numpy()


@seeded
@given(st.text(max_size=30), st.sampled_from(list(TOKENIZERS)))
def test_each_located_word_is_the_word_that_was_read(text, tokenizer):
    encoder = TextEncoder(tokenizer=tokenizer)
    spans, (words,) = encoder.splitter.locate(text), encoder.tokenize([text]).to_list()
    assert spans == sorted(spans)
    for (start, end), word in zip(spans, words, strict=True):
        assert word in encoder.normalize([f". {text[start:end]} ."]).numpy()[0]


@settings(seeded, max_examples=100)
@given(st.text(st.characters(categories=["L", "Mn", "Mc", "N"], max_codepoint=0xD7FF), max_size=12))
def test_every_normal_form_folds_alike_whatever_the_batch(text):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKC", "NFKD")]
    folded = TextEncoder().normalize(["e", *forms]).numpy()
    assert folded[0] == b"e" and len(set(folded[1:])) == 1


def test_folding_is_unicodes_own_for_every_cased_letter():
    letters = [x for x in map(chr, range(0x1F000)) if x.lower() != x.upper() and x != "İ"]
    wanted = [
        unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", x).casefold()) for x in letters
    ]
    assert [x.decode() for x in TextEncoder().normalize(letters).numpy()] == [
        x.strip() for x in wanted
    ]


def test_ngrams_are_counted_within_each_text():
    rows, _, counts = map(np.asarray, every_ngram(TextEncoder().tokenize(["ab ab", "", "ab"])))
    # A word, its pairs with the text's two ends, and the pieces " ab", "ab " and " ab ".
    assert sorted(counts[rows == 2]) == [1] * 6
    assert sorted(counts[rows == 0]) == pytest.approx([1] * 3 + [1 + np.log(2)] * 4)


def test_the_survey_stays_bounded_and_keeps_frequent_words(monkeypatch):
    monkeypatch.setattr(survey, "MAX_TRACKED_WORDS", 50)
    chunks = ([f"often w{chunk}x{row}".encode() for row in range(30)] for chunk in range(10))
    found = survey.survey_texts(chunks, "unicode")
    assert len(found.words) <= 50
    assert (found.rows, found.words["often"]) == (300, 300)


def test_the_characters_that_skip_folding_are_those_that_it_leaves_alone():
    plain = "".join(re.findall(folding.PLAIN, "".join(map(chr, range(0x80, 0xD800)))))
    texts = [f"a{x}{y}" for x, y in itertools.pairwise(plain)]
    with_a_capital = folding.fold(tf.constant([f"{text} É" for text in texts])).numpy()
    assert [text.decode() for text in with_a_capital] == [f"{text} é" for text in texts]
    assert len(texts) > 30_000
