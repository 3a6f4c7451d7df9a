"""Choosing an encoder's words and characters from some texts."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from keras_textcls.data import Example
from keras_textcls.text import cache
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.disclosure import common_words, is_code
from keras_textcls.text.inputs import each_text
from keras_textcls.text.ngrams import word_keys
from keras_textcls.text.survey import Survey, most_frequent, survey_texts

MAX_ALPHABET = 3000


def learn_words(
    texts: Any, tokenizer: str, min_count: int, most: int, min_messages: int
) -> tuple[list[str], list[int], str]:
    """The vocabulary, the fingerprints and the alphabet of a `TextEncoder` for these texts."""
    corpus = Corpus(Example(text, 0, 1.0) for text in each_text(texts))
    if not len(corpus):
        raise ValueError("There are no texts to learn the words from.")
    survey = survey_of(corpus, tokenizer)
    words = most_frequent(survey.words, min_count, most)
    spelled, hidden = divide_words(corpus, words, tokenizer, min_messages)
    return spelled, list(hidden), alphabet_of(survey, spelled, min_messages)


def survey_of(corpus: Corpus, tokenizer: str) -> Survey:
    return cache.per_rows(
        corpus, ("survey", tokenizer), lambda: survey_texts(corpus.chunks(), tokenizer)
    )


def divide_words(
    corpus: Corpus, words: Sequence[str], tokenizer: str, min_messages: int
) -> tuple[list[str], dict[int, str]]:
    """The words that a model may spell out, and the others by fingerprint. Rare codes drop out."""
    if min_messages == 1:
        return list(words), {}
    counts = survey_of(corpus, tokenizer).words
    own = [word for word in words if word in counts]
    common = cache.per_rows(
        corpus,
        ("common words", tokenizer, min_messages, " ".join(own)),
        lambda: common_words(corpus, own, tokenizer, min_messages),
    )
    kept = [x for x in own if x not in common and (counts[x] >= min_messages or not is_code(x))]
    by_key = dict(zip(word_keys(tf.constant(kept, tf.string)).numpy().tolist(), kept, strict=True))
    # Ties are not in alphabetical order here, since that would hint at the spelling.
    keys = sorted(by_key, key=lambda key: (-counts[by_key[key]], key))
    return [x for x in words if x in common or x not in counts], {key: by_key[key] for key in keys}


def alphabet_of(survey: Survey, spelled: Sequence[str], min_messages: int) -> str:
    """Where rare words are hidden, so are rare letters, since one can give a name away."""
    common = set("".join(spelled))
    letters = most_frequent(survey.characters, 2, MAX_ALPHABET)
    return "".join(x for x in letters if min_messages == 1 or x.isascii() or x in common) or " "
