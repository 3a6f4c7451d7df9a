"""Training the linear branch: linear SVMs on n-grams that are weighted by how much each tells."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from keras_textcls.models.balance import balanced
from keras_textcls.models.linear_branch import NO_KEY, UNKNOWN_STRENGTH, LinearBranch
from keras_textcls.models.linear_counts import Counts, count_ngrams, counts_of
from keras_textcls.models.recipe import Recipe
from keras_textcls.models.sizing import CLASS_BALANCE, LINEAR_PENALTY
from keras_textcls.models.svm import solve_svms
from keras_textcls.text import cache
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.ngrams import KEY_BITS

PRIOR_ROWS = 2
SCORED_AT_ONCE = 20_000
USUAL = Recipe(class_balance=CLASS_BALANCE, linear_penalty=LINEAR_PENALTY)
"""For a branch that stands in no model."""
RELEASED_PENALTY = 0.3
"""For a recipe with no `linear_penalty`, which is solved as the first three releases did."""
ADJUSTING_PENALTY = 3.0
"""So high that nearly every row is learned, whatever the table said of it before."""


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
    recipe: Recipe = USUAL,
) -> None:
    """Set the branch's weights from the corpus, or from a random sample if it is too large.

    Args:
        merged: For each of the branch's columns, the index of its class; see `Decision`.
    """
    columns = list(merged or range(len(class_names)))
    solved = solution_for(branch, corpus, encoder, class_names, seed, recipe)
    spare = (0, branch.capacity - len(solved.keys))
    branch.keys.assign(np.pad(solved.keys, spare, constant_values=NO_KEY))
    branch.strengths.assign(np.pad(solved.strengths, spare))
    branch.table.assign(np.pad(solved.table[:, columns], [spare, (0, 0)]))
    branch.bias.assign(solved.bias[columns])
    branch.unknown_strength.assign(_unknown_strength(solved.strengths))
    branch.trained_rows.assign(len(corpus.natural()))


def adjust_linear(
    branch: LinearBranch,
    corpus: Corpus,
    encoder: TextEncoder,
    class_names: Sequence[Any],
    seed: int,
    merged: Sequence[int] | None = None,
) -> None:
    """Change a trained table as little as it takes to get these rows right."""
    sample, counts = _counted(branch, corpus, encoder, len(class_names), seed)
    keys, table = branch.keys.numpy(), branch.table.numpy()
    used = keys != NO_KEY
    left, right = _features(counts, keys[used], branch.strengths.numpy()[used])
    margins = left @ (right @ table[used].astype(np.float32)) + branch.bias.numpy()
    members = _kinds(sample, class_names)[:, list(merged or range(len(class_names)))]
    costs = ADJUSTING_PENALTY * _relative_weights(sample)
    table[used] += solve_svms(left, right, members, costs, start=margins)[0]
    branch.table.assign(table)


def solution_for(
    branch: LinearBranch,
    corpus: Corpus,
    encoder: TextEncoder,
    class_names: Sequence[Any],
    seed: int,
    recipe: Recipe = USUAL,
) -> Solution:
    """What `fit_linear` would set. The corpus remembers it, so another thread can get it early."""
    corpus = balanced(corpus.natural(), class_names, recipe.class_balance)

    def work_out() -> Solution:
        sample, counts = _counted(branch, corpus, encoder, len(class_names), seed)
        return _solve(counts, sample, class_names, branch.capacity, recipe.linear_penalty)

    reading = encoder.tokenizer, encoder.max_bytes, encoder.min_messages, branch.by_word
    key = "linear", branch.capacity, *reading, recipe.linear_penalty, seed, *class_names
    return cache.per_rows(corpus, key, work_out)


def held_out_margins(
    branch: LinearBranch,
    training: Corpus,
    held: Corpus,
    encoder: TextEncoder,
    class_names: Sequence[Any],
    seed: int,
    recipe: Recipe = USUAL,
) -> np.ndarray:
    """The held rows' margins, had a branch of this size learned from the training rows."""
    solved = solution_for(branch, training, encoder, class_names, seed, recipe)
    parts = map(held.take, np.array_split(held.rows, 1 + len(held) // SCORED_AT_ONCE))
    return np.concatenate([solved.margins(counts_of(x, encoder, branch.by_word)) for x in parts])


def _counted(
    branch: LinearBranch, corpus: Corpus, encoder: TextEncoder, num_classes: int, seed: int
) -> tuple[Corpus, Counts]:
    corpus = corpus.natural()
    usable = corpus.take(corpus.rows[corpus.weights[corpus.rows] > 0])
    return count_ngrams(usable, encoder, branch.by_word, num_classes, seed)


def _kinds(corpus: Corpus, class_names: Sequence[Any]) -> scipy.sparse.csr_array:
    """A 1 for each row's classes.

    Off-topic rows take a last column, so that the n-grams which mark them are kept. They are in no
    class, so every class learns them as negatives.
    """
    table, labels = corpus.target_table(class_names), corpus.label_ids[corpus.rows]
    if not corpus.multi_label and corpus.is_off_topic().any():
        table = np.c_[table, ~table.any(1)]
    return scipy.sparse.csr_array(table, dtype=np.float32)[labels]


def _relative_weights(corpus: Corpus) -> np.ndarray:
    weights = corpus.weights[corpus.rows]
    return np.asarray(weights / weights.mean())


def _solve(
    counts: Counts, corpus: Corpus, class_names: Sequence[Any], capacity: int, penalty: float | None
) -> Solution:
    """Keep the most informative n-grams that repeat, and solve for their weights."""
    kinds, weights = _kinds(corpus, class_names), _relative_weights(corpus)
    present, parts = (each.astype(bool).astype(np.float32) for each in (counts.units, counts.parts))
    texts = present.sum(0) @ parts
    repeated = np.flatnonzero(texts >= counts.fewest)
    texts, by_class = texts[repeated], (kinds.T @ present @ parts).T.tocsr()[repeated]
    sizes = kinds.sum(0) + 0.1
    importance = (weights @ kinds + 0.1) / sizes if penalty else np.ones(len(sizes))
    information = _information(by_class, sizes, importance)
    kept = np.sort(np.argsort(-information * texts, kind="stable")[:capacity])
    keys, strengths = counts.keys[repeated[kept]], np.sqrt(information[kept]).astype(np.float16)
    spreads = functools.partial(_spreads, by_class[kept], texts[kept], information[kept])
    solved = solve_svms(
        *_features(counts, keys, strengths),
        kinds[:, : len(class_names)],
        (penalty or RELEASED_PENALTY) * weights,
        spreads if penalty and len(kept) else None,
    )
    return Solution(keys, strengths, *solved)


def _information(
    by_class: scipy.sparse.csr_array, sizes: np.ndarray, importance: np.ndarray
) -> np.ndarray:
    """How far the classes of the texts that hold each n-gram diverge from those of all texts.

    As an n-gram's strength, its square root beats inverse document frequency on validation rows.
    """
    prior = sizes * importance / (sizes @ importance)
    information = np.zeros(by_class.shape[0])
    for start in range(0, len(information), 10_000):
        part = slice(start, min(start + 10_000, len(information)))
        shares = by_class[part].toarray() * importance + PRIOR_ROWS * prior
        shares /= shares.sum(1, keepdims=True)
        information[part] = (shares * np.log(shares / prior)).sum(1)
    return information / np.log(max(len(prior), 2)) + 0.01


def _spreads(
    by_class: scipy.sparse.csr_array, texts: np.ndarray, information: np.ndarray, classes: slice
) -> np.ndarray:
    """Let an n-gram weigh more in the classes for which naive Bayes finds that it tells.

    This follows Wang and Manning (2012). The table takes the factors in, so they cost no room.
    """
    inside = by_class[:, classes].toarray()
    share = (inside.sum(0) + 1) / (texts.sum() + 2)
    outside = np.maximum(texts[:, None] - inside, 0)
    ratios = (inside / share + PRIOR_ROWS) / (outside / np.maximum(1 - share, 1e-6) + PRIOR_ROWS)
    squares, use = np.abs(np.log(ratios)) + 0.3, texts * information
    return np.sqrt(squares * (use.sum() / (use @ squares)))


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
