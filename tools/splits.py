"""A data set's training and test rows."""

import functools
import warnings
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold

import keras_textcls as ktc
from keras_textcls.data import DATASET_NAMES

FOLDS = 10
VALIDATION_ROWS = 3000


class Rows(NamedTuple):
    texts: list[str]
    labels: list[str]

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def sample(self, count: int, seed: int = 0) -> "Rows":
        """The same rows each time."""
        return self.take(np.random.default_rng(seed).permutation(len(self.texts))[:count])


def count_folds(source: str) -> int:
    """One for a set with a test part. Any other, such as MR, is cross-validated."""
    if Path(source).is_dir():
        return 1 if any(Path(source).glob("test*")) else FOLDS
    return 1 if source in DATASET_NAMES and source not in ("mr", "sample") else FOLDS


def training_and_test(source: str, fold: int = 0) -> tuple[Rows, Rows]:
    rows = read(source, "train")
    if count_folds(source) == 1:
        return rows, read(source, "test")
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(*rows)
    training, test = list(folds)[fold]
    return rows.take(training), rows.take(test)


def training_and_validation(source: str, fold: int = 0) -> tuple[Rows, Rows]:
    """Two parts of the training rows, on which to choose settings."""
    rows = training_and_test(source, fold)[0]
    order = np.random.default_rng(fold).permutation(len(rows.texts))
    held = min(VALIDATION_ROWS, len(order) // 3)
    return rows.take(order[held:]), rows.take(order[:held])


@functools.lru_cache(2)
def read(source: str, split: str, multi_label: bool = False) -> Rows:
    for pattern in (f"{split}.*", f"{split}/"):
        source = str(next(Path(source).glob(pattern), source))
    with warnings.catch_warnings(action="ignore"):
        return Rows(*ktc.read_examples(source, split=split, multi_label=multi_label))


def accuracy(answers: list[str], test: Rows) -> float:
    return float(np.mean(np.array(answers, object) == np.array(test.labels, object)))


def scores(answers: Any, test: Rows) -> dict[str, float]:
    """Macro-F1 is over the classes of the test rows, some of which training may lack."""
    classes = sorted(set(test.labels))
    macro_f1 = f1_score(test.labels, list(answers), labels=classes, average="macro")
    return {"accuracy": accuracy(answers, test), "macro_f1": macro_f1}


def few_labels(rows: Rows, per_class: int) -> tuple[Rows, Rows]:
    """The same few rows of each class each time, and the rest, shuffled."""
    shuffled, seen = rows.sample(len(rows.texts)), Counter[str]()
    chosen = []
    for label in shuffled.labels:
        seen[label] += 1
        chosen.append(seen[label] <= per_class)
    few = np.array(chosen)
    return shuffled.take(np.flatnonzero(few)), shuffled.take(np.flatnonzero(~few))
