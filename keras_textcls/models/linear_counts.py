"""The n-grams of many texts, as sparse matrices for the linear branch to learn from."""

from __future__ import annotations  # so that SciPy loads its parts only when they are used

import dataclasses

import numpy as np
import scipy
import tensorflow as tf

from keras_textcls.text import cache, ngrams
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.disclosure import is_code, sampled_rows
from keras_textcls.text.encoder import TextEncoder

MAX_BYTES = 30_000_000
"""The branch learns from at most this much text. A larger corpus is sampled."""
MAX_BYTES_TIMES_CLASSES = 1_500_000_000
MIN_BYTES = 2_000_000
FEWEST_TEXTS = 2
FORMAT_1_SHARE = 0.5
"""Counting each n-gram on its own takes more memory, so it gets this share of the limits."""


@dataclasses.dataclass(frozen=True)
class Counts:
    """Texts hold units, and units hold n-grams. A unit is a word with all its parts, or an n-gram.

    Attributes:
        units: `(texts, units)`: what each unit's scores are multiplied by.
        squares: Likewise for its squared length.
        parts: `(units, keys)`: how often it holds each n-gram.
        keys: Sorted.
        fewest: For each key, the fewest texts that must hold it before a model may store it.
    """

    units: scipy.sparse.csr_array
    squares: scipy.sparse.csr_array
    parts: scipy.sparse.csr_array
    keys: np.ndarray
    fewest: np.ndarray

    def take(self, rows: np.ndarray) -> Counts:
        return dataclasses.replace(self, units=self.units[rows], squares=self.squares[rows])


def count_ngrams(
    corpus: Corpus, encoder: TextEncoder, by_word: bool, num_classes: int, seed: int
) -> tuple[Corpus, Counts]:
    """The corpus, or a random sample if it is too large, and the counts of those rows."""
    limit = np.clip(MAX_BYTES_TIMES_CLASSES // num_classes, MIN_BYTES, MAX_BYTES)
    limit *= 1 if by_word else FORMAT_1_SHARE
    store = corpus.whole().natural()
    if store.texts.lengths(store.rows).clip(max=encoder.max_bytes).sum() <= limit:
        key = ("ngrams", encoder.tokenizer, encoder.max_bytes, encoder.min_messages, by_word)
        counts = cache.per_store(corpus, key, lambda: counts_of(store, encoder, by_word))
        return corpus, counts.take(store.rows.searchsorted(corpus.rows))
    sample = corpus.take(sampled_rows(corpus, limit, encoder.max_bytes, seed))
    return sample, counts_of(sample, encoder, by_word)


def counts_of(corpus: Corpus, encoder: TextEncoder, by_word: bool = True) -> Counts:
    """Count the n-grams of every row, however many there are.

    The keys of a code's overlapping n-grams, or of its pairs, could be chained to spell it out. So
    where the encoder hides rare words, a code may be stored only whole, and only if it is frequent.
    """
    singles: list[tuple[np.ndarray, ...]] = []
    whole: list[tuple[np.ndarray, ...]] = []
    done = 0
    numbers: dict[bytes, int] = {}
    codes = bytearray()
    for texts in corpus.chunks():
        words = encoder.tokenize(texts)
        if by_word:
            owners = ngrams.owners_of(words).numpy()
            distinct, places = map(np.asarray, tf.unique(words.flat_values))
            new = [word for word in distinct if word not in numbers]
            codes.extend(encoder.min_messages > 1 and is_code(word.decode()) for word in new)
            own = np.array([numbers.setdefault(x, len(numbers)) for x in distinct], np.int32)[
                places
            ]
            rows, found, times = map(np.asarray, ngrams.counted(owners, own))
            whole.append((rows + done, found, times))
            rows, keys = map(np.asarray, ngrams.word_pairs(words))
            times, plain = np.ones(len(keys), np.float32), np.ones(len(keys), bool)
            # A text has one more pair than it has words, and each word is in two pairs.
            (spots,) = np.nonzero(np.array(codes, bool)[own])
            plain[(spots + owners[spots])[:, None] + [0, 1]] = False
        else:
            rows, keys, times = map(np.asarray, ngrams.every_ngram(words))
            plain = np.ones(len(keys), bool)
        singles.append((rows + done, keys, times, plain))
        done += len(texts)
    rows, single_keys, values, plain = map(np.concatenate, zip(*singles, strict=True))
    owners, word_keys = map(np.array, ngrams.word_parts(tf.constant(list(numbers), tf.string)))
    lone, columns = np.unique(single_keys, return_inverse=True)
    keys, slots = np.unique(np.concatenate([lone, word_keys]), return_inverse=True)
    holders = np.concatenate([np.arange(len(lone)), len(lone) + owners])
    parts = _matrix(np.ones(len(slots)), holders, slots, (len(lone) + len(numbers), len(keys)))

    fewest, of_words = np.full(len(keys), np.inf, np.float32), slots[len(lone) :]
    fewest[of_words[: len(numbers)]] = encoder.min_messages  # The whole words come first.
    fewest[of_words[~np.array(codes, bool)[owners]]] = fewest[slots[columns[plain]]] = FEWEST_TEXTS

    entries = [(rows, columns, values), *((a, len(lone) + b, c) for a, b, c in whole)]
    rows, columns, values = map(np.concatenate, zip(*entries, strict=True))
    shape = done, parts.shape[0]
    units, squares = (_matrix(x, rows, columns, shape) for x in (values, values**2))
    return Counts(units, squares, parts, keys, fewest)


def _matrix(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> scipy.sparse.csr_array:
    places = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return scipy.sparse.csr_array((values, places), shape, np.float32)
