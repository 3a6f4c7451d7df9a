"""Seeded, stratified splits and folds that keep copies and near copies on one side."""

from collections.abc import Callable

import numpy as np

from keras_textcls.text.corpus import Corpus
from keras_textcls.text.near_copies import copy_groups

Grouping = Callable[[Corpus], np.ndarray]
"""Gives each row of a store a number. Rows with one number stay on one side."""


def held_out(
    corpus: Corpus, share: float | None, seed: int, grouping: Grouping = copy_groups
) -> tuple[Corpus, Corpus | None]:
    """Training and validation rows. There are none of the latter if too few can be spared."""
    if not share:
        return corpus, None
    training, validation = split(corpus, share, seed, grouping)
    return training, validation if len(validation) else None


def split(
    corpus: Corpus, share: float, seed: int, grouping: Grouping = copy_groups
) -> tuple[Corpus, Corpus]:
    """Training rows, and about `share` of the rows for validation.

    Every label keeps at least one training row. scikit-learn's splitters either refuse a class of
    one row or, with groups, take minutes on millions of rows.
    """
    if not 0 < share < 1:
        raise ValueError(f"The validation share must lie between 0 and 1, not {share}.")
    random = np.random.default_rng(seed)
    order, group_of_row = _stratified(corpus, random, grouping)
    label_of_row = corpus.label_ids[corpus.rows]
    marks = np.floor(np.arange(len(order) + 1) * share + random.random())
    group_is_held = np.zeros(len(order), bool)
    group_is_held[order] = np.diff(marks) > 0
    in_training = set(corpus.take(corpus.rows[~group_is_held[group_of_row]]).class_counts())
    for label_id, label in enumerate(corpus.labels):
        if not in_training.issuperset(classes := corpus.classes_in(label)):
            group_is_held[group_of_row[label_of_row == label_id][:1]] = False
            in_training.update(classes)
    held = group_is_held[group_of_row]
    return corpus.take(corpus.rows[~held]), corpus.take(corpus.rows[held])


def divide(corpus: Corpus, count: int, seed: int, grouping: Grouping = copy_groups) -> list[Corpus]:
    """Every row in one of `count` folds, or of fewer where there are too few distinct texts."""
    order, group_of_row = _stratified(corpus, np.random.default_rng(seed), grouping)
    fold = (np.argsort(order) % count)[group_of_row]
    return [corpus.take(corpus.rows[fold == number]) for number in np.unique(fold)]


def _stratified(
    corpus: Corpus, random: np.random.Generator, grouping: Grouping
) -> tuple[np.ndarray, np.ndarray]:
    """The groups, sorted by label and shuffled within it, so that even steps stratify."""
    groups = grouping(corpus)[corpus.rows]
    _, first, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    labels = corpus.label_ids[corpus.rows[first]]
    return np.lexsort((random.random(len(first)), labels)), group_of_row
