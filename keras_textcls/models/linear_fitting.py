"""Training the linear branch: linear SVMs on n-grams that are weighted by how much each tells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from keras_textcls.models.linear_branch import NO_KEY, UNKNOWN_STRENGTH, LinearBranch
from keras_textcls.models.linear_counts import Counts, count_ngrams, counts_of
from keras_textcls.models.svm import solve_svms
from keras_textcls.text import cache
from keras_textcls.text.corpus import NO_CLASS, Corpus
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.ngrams import KEY_BITS

PRIOR_ROWS = 2
SCORED_AT_ONCE = 20_000


@dataclass(frozen=True)
class Solution:
    """A trained table: its sorted keys, their strengths and weights, and the classes' biases."""

    keys: np.ndarray
    strengths: np.ndarray
    table: np.ndarray
    bias: np.ndarray

    def margins(self, counts: Counts) -> np.ndarray:
        left, right = _features(counts, self.keys, self.strengths)
        return np.asarray(left @ (right @ self.table.astype(np.float32)) + self.bias)


def fit_linear(
    branch: LinearBranch,
    corpus: Corpus,
    encoder: TextEncoder,
    class_names: Sequence[Any],
    seed: int,
    merged: Sequence[int] | None = None,
) -> None:
    """Set the branch's weights from the corpus, or from a random sample if it is too large.

    Args:
        merged: For each of the branch's columns, the index of its class; see `Decision`.
    """
    columns = list(merged or range(len(class_names)))
    solved = solution_for(branch, corpus, encoder, class_names, seed)
    spare = (0, branch.capacity - len(solved.keys))
    branch.keys.assign(np.pad(solved.keys, spare, constant_values=NO_KEY))
    branch.strengths.assign(np.pad(solved.strengths, spare))
    branch.table.assign(np.pad(solved.table[:, columns], [spare, (0, 0)]))
    branch.bias.assign(solved.bias[columns])
    branch.unknown_strength.assign(_unknown_strength(solved.strengths))
    branch.trained_rows.assign(len(corpus.natural()))


def solution_for(
    branch: LinearBranch,
    corpus: Corpus,
    encoder: TextEncoder,
    class_names: Sequence[Any],
    seed: int,
) -> Solution:
    """What `fit_linear` would set. The corpus remembers it, so another thread can get it early."""
    corpus = corpus.natural()

    def work_out() -> Solution:
        usable = corpus.take(corpus.rows[corpus.weights[corpus.rows] > 0])
        sample, counts = count_ngrams(usable, encoder, branch.by_word, len(class_names), seed)
        return solve(counts, sample, class_names, branch.capacity)

    reading = encoder.tokenizer, encoder.max_bytes, branch.by_word
    return cache.per_rows(
        corpus, ("linear", branch.capacity, *reading, seed, *class_names), work_out
    )


def held_out_margins(
    branch: LinearBranch,
    training: Corpus,
    held: Corpus,
    encoder: TextEncoder,
    class_names: Sequence[Any],
    seed: int,
) -> np.ndarray:
    """The held rows' margins, had a branch of this size learned from the training rows."""
    solved = solution_for(branch, training, encoder, class_names, seed)
    parts = map(held.take, np.array_split(held.rows, 1 + len(held) // SCORED_AT_ONCE))
    return np.concatenate([solved.margins(counts_of(x, encoder, branch.by_word)) for x in parts])


def solve(counts: Counts, corpus: Corpus, class_names: Sequence[Any], capacity: int) -> Solution:
    """From the counts of the corpus's rows."""
    targets = corpus.targets(class_names)
    if corpus.multi_label:
        members = kinds = scipy.sparse.csr_array(targets, dtype=np.float32)
    else:
        # Off-topic rows take a last column, so the n-grams that mark them are kept. They are in no
        # class, so every class learns them as negatives.
        width = len(class_names) + bool((targets == NO_CLASS).any())
        kinds = scipy.sparse.eye_array(width, format="csr", dtype=np.float32)[targets]
        members = kinds[:, : len(class_names)]
    keys, strengths = _select(counts, kinds, capacity)
    weights = corpus.weights[corpus.rows]
    return Solution(
        keys, strengths, *solve_svms(*_features(counts, keys, strengths), members, weights)
    )


def _select(
    counts: Counts, members: scipy.sparse.csr_array, capacity: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys of the most informative n-grams, and a strength for each.

    An n-gram's information is how far the classes of the texts that hold it diverge from the
    classes of all texts. On validation rows its square root beats inverse document frequency.
    """
    present, parts = (each.astype(bool).astype(np.float32) for each in (counts.units, counts.parts))
    texts = present.sum(0) @ parts
    repeated = np.flatnonzero(texts > 1)
    by_class = (members.T @ present @ parts).T.tocsr()[repeated]
    prior = (members.sum(0) + 0.1) / (members.sum(0) + 0.1).sum()
    information = np.zeros(len(repeated))
    for start in range(0, len(repeated), 10_000):
        part = slice(start, min(start + 10_000, len(repeated)))
        shares = by_class[part].toarray() + PRIOR_ROWS * prior
        shares /= shares.sum(1, keepdims=True)
        information[part] = (shares * np.log(shares / prior)).sum(1)
    information = information / np.log(max(len(prior), 2)) + 0.01
    kept = np.sort(np.argsort(-information * texts[repeated], kind="stable")[:capacity])
    return counts.keys[repeated[kept]], np.sqrt(information[kept]).astype(np.float16)


def _features(
    counts: Counts, keys: np.ndarray, strengths: np.ndarray
) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array]:
    """Two factors of the texts' features, as `LinearBranch.margins` computes them."""
    slots = np.searchsorted(keys, counts.keys)
    known = np.append(keys, NO_KEY)[slots] == counts.keys
    each = np.where(known, np.append(strengths, np.float32(0))[slots], _unknown_strength(strengths))
    lefts, rights = [], []
    for group in (0, 1):
        inside = counts.keys >> KEY_BITS == group
        squares = counts.squares @ (counts.parts @ (each**2 * inside))
        scale = scipy.sparse.diags_array(np.maximum(squares, 1e-12) ** -0.5, dtype=np.float32)
        (columns,) = np.nonzero(known & inside)
        entries = each[columns], (columns, slots[columns])
        right = counts.parts @ scipy.sparse.csr_array(entries, (len(each), len(keys)), np.float32)
        used = np.flatnonzero(np.diff(right.indptr))
        lefts.append(scale @ counts.units[:, used])
        rights.append(right[used])
    return scipy.sparse.hstack(lefts, "csr"), scipy.sparse.vstack(rights, "csr")


def _unknown_strength(strengths: np.ndarray) -> np.float32:
    return np.float32(UNKNOWN_STRENGTH * (float(np.median(strengths)) if len(strengths) else 1))
