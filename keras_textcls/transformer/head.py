"""Starting a transformer's head from a logistic regression on its untuned vectors.

From a random head, the first steps would wreck the encoder. With few labels the regression is
most of what there is to learn.
"""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy
import tensorflow as tf

from keras_textcls.text import cache
from keras_textcls.text.corpus import Corpus
from keras_textcls.transformer.frozen_states import frozen_states
from keras_textcls.transformer.network import FROZEN, TUNED, pooler
from keras_textcls.transformer.passes import in_sorted_groups, traced

if TYPE_CHECKING:
    from keras_textcls.models.text_model import TextModel

PENALTIES = (1.0, 5.0, 30.0)
"""scikit-learn's `C`, for vectors of about unit length."""
FOLDS = 4
ROWS_TO_JUDGE = 800
MOST_ROWS, ROWS_PER_CLASS = 3000, 50


class Head(NamedTuple):
    """From a transformer's pooled vectors to logits."""

    mean: np.ndarray
    variance: float
    kernel: np.ndarray
    bias: np.ndarray

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        logits = (vectors - self.mean) @ (self.kernel / np.sqrt(self.variance)) + self.bias
        return np.asarray(logits, np.float32)


def start_head(model: "TextModel", corpus: Corpus, seed: int) -> None:
    corpus = sample_for_head(corpus, model.num_classes, seed)
    set_head(model, fit_head(_pooled(model, corpus), corpus, model.class_names))


def set_head(model: "TextModel", head: Head) -> None:
    """Put a head into a model of the pretrained architecture."""
    tuned = model.network.get_layer(TUNED)
    tuned.get_layer("centre").set_weights([head.mean, np.full_like(head.mean, head.variance)])
    tuned.get_layer("output").set_weights([head.kernel, head.bias])


def sample_for_head(corpus: Corpus, num_classes: int, seed: int) -> Corpus:
    corpus = corpus.in_scope()
    usable = np.random.default_rng(seed).permutation(corpus.rows[corpus.weights[corpus.rows] > 0])
    return corpus.take(usable[: max(MOST_ROWS, ROWS_PER_CLASS * num_classes)])


def fit_head(vectors: np.ndarray, corpus: Corpus, class_names: list[Any]) -> Head:
    """The penalty and the temperature are chosen by cross-validation within these rows."""
    mean, variance = vectors.mean(0), max(float(vectors.var(0).mean()), 1e-9)
    length = np.sqrt(vectors.shape[1])
    features = ((vectors - mean) / (np.sqrt(variance) * length)).astype(np.float32)
    targets, weights = corpus.targets(list(class_names)), corpus.weights[corpus.rows]
    classes = len(class_names)
    tried = [_judged(features, targets, weights, penalty, classes) for penalty in PENALTIES]
    _, scale, penalty = min(tried)
    kernel, bias = _regression(features, targets, weights, penalty, classes)
    return Head(mean, variance, kernel * scale / length, bias * scale)


def _pooled(model: "TextModel", corpus: Corpus) -> np.ndarray:
    ids, rows = cache.encoded(corpus, model.encoder, ["word_ids"])["word_ids"], corpus.rows
    frozen, pool = model.network.get_layer(FROZEN), pooler(model.network)
    if (states := frozen_states(model, corpus)) is not None:
        run = traced(pool, tf.TensorSpec([None, None, states.width]))
        return in_sorted_groups(lambda places: run(states(rows[places])), ids.lengths(rows))
    run = traced(lambda ids: pool(frozen(ids)), tf.TensorSpec([None, None], tf.int32))
    return in_sorted_groups(lambda x: run(ids.padded(rows[x], len(x))), ids.lengths(rows))


def _judged(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float, classes: int
) -> tuple[float, float, float]:
    """The out-of-fold loss, the factor on the logits that gives it, and the penalty."""
    by_class = np.argsort(targets if targets.ndim == 1 else targets.argmax(1), kind="stable")
    fold = np.argsort(by_class) % FOLDS
    logits, truth = [], []
    for number in range(min(FOLDS, -(-FOLDS * ROWS_TO_JUDGE // len(targets)))):
        kept, held = fold != number, fold == number
        if kept.any():
            rows = features[kept], targets[kept], weights[kept]
            kernel, bias = _regression(*rows, penalty, classes)
            logits.append(features[held] @ kernel + bias)
            truth.append(targets[held])
    if not logits:
        return 0.0, 1.0, penalty
    scores, answers = np.concatenate(logits), np.concatenate(truth)

    def loss(power: float) -> float:  # the square keeps a few easy rows from making it too sure
        return power**2 - _log_likelihood(scores * np.exp(power), answers)

    best = scipy.optimize.minimize_scalar(loss, bounds=(-2, 3))
    return float(best.fun), float(np.exp(best.x)), penalty


def _log_likelihood(logits: np.ndarray, targets: np.ndarray) -> float:
    if targets.ndim == 2:
        return float(scipy.special.log_expit(logits * (2.0 * targets - 1)).sum())
    return float(scipy.special.log_softmax(logits, 1)[np.arange(len(targets)), targets].sum())


def _regression(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """A kernel and a bias. A class that no row has, or every row, gets a constant."""
    from sklearn.exceptions import ConvergenceWarning  # scikit-learn is slow to import
    from sklearn.linear_model import LogisticRegression

    kernel, bias = np.zeros((features.shape[1], classes)), np.full(classes, -5.0)

    def solve(labels: np.ndarray) -> LogisticRegression:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            solver = LogisticRegression(C=penalty, tol=1e-4, max_iter=100)
            return solver.fit(features, labels, weights / weights.mean())

    if targets.ndim == 2:
        for index, column in enumerate(targets.T):
            if column.min() < column.max():
                solved = solve(column)
                kernel[:, index], bias[index] = solved.coef_[0], solved.intercept_[0]
            elif column[0]:
                bias[index] = 5.0
    elif len(present := np.unique(targets)) == 1:
        bias[present] = 0.0
    else:
        solved = solve(targets)
        halves = np.array([-0.5, 0.5]) if len(present) == 2 else 1.0  # two classes share a row
        kernel[:, present], bias[present] = solved.coef_.T * halves, solved.intercept_ * halves
    return kernel, bias
