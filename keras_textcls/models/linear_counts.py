"""The n-grams of many texts, as sparse matrices for the linear branch to learn from."""

from __future__ import annotations  # so that SciPy loads its parts only when they are used

import dataclasses

import numpy as np
import scipy
import tensorflow as tf

from keras_textcls.text import cache, ngrams
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.encoder import TextEncoder

MAX_BYTES = 30_000_000
"""Of the texts that the branch learns from. A larger corpus is sampled."""
MAX_BYTES_TIMES_CLASSES = 1_500_000_000
MIN_BYTES = 2_000_000
FORMAT_1_SHARE = 0.5
"""Of those limits, where each n-gram is counted on its own."""


@dataclasses.dataclass(frozen=True)
class Counts:
    """Texts hold units, and units hold n-grams. A unit is a word with all its parts, or an n-gram.

    Attributes:
        units: `(texts, units)`: what each unit's scores are multiplied by.
        squares: Likewise for its squared length.
        parts: `(units, keys)`: how often it holds each n-gram.
        keys: Sorted.
    """

    units: scipy.sparse.csr_array
    squares: scipy.sparse.csr_array
    parts: scipy.sparse.csr_array
    keys: np.ndarray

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
        key = ("ngrams", encoder.tokenizer, encoder.max_bytes, by_word)
        counts = cache.per_store(corpus, key, lambda: counts_of(store, encoder, by_word))
        return corpus, counts.take(store.rows.searchsorted(corpus.rows))
    rows = np.random.default_rng(seed).permutation(corpus.rows)
    sizes = corpus.texts.lengths(rows).clip(max=encoder.max_bytes)
    sample = corpus.take(np.sort(rows[np.cumsum(sizes) - sizes < limit]))
    return sample, counts_of(sample, encoder, by_word)


def counts_of(corpus: Corpus, encoder: TextEncoder, by_word: bool = True) -> Counts:
    """Of every row, however many there are."""
    singles: list[tuple[np.ndarray, ...]] = []
    whole: list[tuple[np.ndarray, ...]] = []
    done = 0
    numbers: dict[bytes, int] = {}
    for texts in corpus.chunks():
        words = encoder.tokenize(texts)
        if by_word:
            owners = ngrams.owners_of(words)
            rows, keys = ngrams.word_pairs(words)
            singles.append((rows.numpy() + done, keys.numpy(), np.ones(len(keys), np.float32)))
            distinct, places = tf.unique(words.flat_values)
            own = [numbers.setdefault(word, len(numbers)) for word in distinct.numpy()]
            found = ngrams.counted(owners, np.array(own, np.int32)[places])
        else:
            found = ngrams.every_ngram(words)
        (whole if by_word else singles).append((found[0].numpy() + done, *map(np.array, found[1:])))
        done += len(texts)
    rows, single_keys, values = map(np.concatenate, zip(*singles, strict=True))
    owners, word_keys = map(np.array, ngrams.word_parts(tf.constant(list(numbers), tf.string)))
    lone, columns = np.unique(single_keys, return_inverse=True)
    keys, slots = np.unique(np.concatenate([lone, word_keys]), return_inverse=True)
    holders = np.concatenate([np.arange(len(lone)), len(lone) + owners])
    parts = _matrix(np.ones(len(slots)), holders, slots, (len(lone) + len(numbers), len(keys)))
    entries = [(rows, columns, values), *((a, len(lone) + b, c) for a, b, c in whole)]
    rows, columns, values = map(np.concatenate, zip(*entries, strict=True))
    shape = done, parts.shape[0]
    units, squares = (_matrix(x, rows, columns, shape) for x in (values, values**2))
    return Counts(units, squares, parts, keys)


def _matrix(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> scipy.sparse.csr_array:
    places = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return scipy.sparse.csr_array((values, places), shape, np.float32)
