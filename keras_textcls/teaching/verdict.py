"""Whether a teacher is clearly worse than what the labels teach alone."""

from typing import Any

import numpy as np
import scipy

from keras_textcls.classifier import TextClassifier
from keras_textcls.corpus.corpus import Corpus
from keras_textcls.linear.branch import LinearBranch, table_capacity
from keras_textcls.linear.fitting import fit_linear
from keras_textcls.models.targets import targets_for
from keras_textcls.reports.scores import Scores

SIGNIFICANCE = 0.025


def plain_scores(probabilities: np.ndarray, held: Corpus, names: list[Any]) -> Scores:
    """Of probabilities that come with no thresholds."""
    hard = np.asarray(targets_for(held.multi_label).hardened(probabilities), np.uint8)
    predictions = hard if held.multi_label else hard.argmax(1)
    return Scores(names, held.targets(names), predictions, probabilities, np.ones(len(held), bool))


def labels_alone(model: TextClassifier, training: Corpus, held: Corpus, seed: int) -> np.ndarray:
    """The probabilities of the untaught model's linear branch, which is most of it and is quick."""
    names = model.class_names
    capacity = model.linear.capacity if model.linear else table_capacity(len(names))
    branch = LinearBranch(capacity, len(names))
    fit_linear(branch, training, model.encoder, names, seed)
    margins = np.concatenate([branch.margins(model.encoder.tokenize(x)) for x in held.chunks(512)])
    return np.asarray(model.targets.probabilities(margins))


def clearly_worse(teacher: Scores, alone: Scores) -> bool:
    """By a one-sided sign test on the rows where one makes fewer mistakes than the other."""
    first, second = (
        (each.predictions != each.targets).reshape(each.rows, -1).sum(1)
        for each in (teacher, alone)
    )
    worse, differing = int((first > second).sum()), int((first != second).sum())
    test = scipy.stats.binomtest(worse, differing, alternative="greater") if differing else None
    return test is not None and bool(test.pvalue < SIGNIFICANCE)
