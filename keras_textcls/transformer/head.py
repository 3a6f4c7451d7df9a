"""Starting a transformer's head from a logistic regression on its untuned vectors.

From a random head, the first steps would wreck the encoder. With few labels the regression is
most of what there is to learn.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
import tensorflow as tf

from keras_textcls.text import cache
from keras_textcls.text.corpus import Corpus
from keras_textcls.transformer.frozen_states import frozen_states
from keras_textcls.transformer.network import FROZEN, TUNED, pooler
from keras_textcls.transformer.passes import in_sorted_groups, traced
from keras_textcls.transformer.regression import Head, log_loss, regress

if TYPE_CHECKING:
    from keras_textcls.models.text_model import TextModel

PENALTIES = (1.0, 0.2, 0.03)
STEPS = 60
RARE_POWER = 0.75
"""A row weighs its class's size to minus this power, so that rare classes are not lost."""
FOLDS = 4
ROWS_TO_JUDGE = 800
MOST_ROWS, ROWS_PER_CLASS = 3000, 50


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
    features = (vectors - mean) / (np.sqrt(variance) * length)
    targets = corpus.target_rows(list(class_names))(corpus.rows).astype(np.float32)
    weights = corpus.weights[corpus.rows, None] / corpus.weights[corpus.rows].mean()
    if corpus.multi_label:
        natural = evened = np.stack([targets * weights, (1 - targets) * weights], -1)
    else:
        natural = targets * weights
        evened = natural * (targets.sum(0) + 1) ** -RARE_POWER
        evened *= len(evened) / evened.sum()
    _, scale, penalty = min(_judged(features, evened, natural, x) for x in PENALTIES)
    kernel, bias = regress(features, evened, penalty, STEPS)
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
    features: np.ndarray, targets: np.ndarray, natural: np.ndarray, penalty: float
) -> tuple[float, ...]:
    """The out-of-fold loss on the `natural` targets, the best factor on the logits, the penalty."""
    by_class = np.argsort(targets.reshape(len(targets), -1).argmax(1), kind="stable")
    fold = np.argsort(by_class) % FOLDS
    judged = fold < -(-FOLDS * ROWS_TO_JUDGE // len(targets))
    logits = np.zeros(targets.shape[:2], np.float32)
    for held in (fold == number for number in np.unique(fold[judged])):
        kernel, bias = regress(features[~held], targets[~held], penalty, STEPS)
        logits[held] = features[held] @ kernel + bias

    def loss(power: float) -> float:  # The square keeps a few easy rows from making it too sure.
        return power**2 + log_loss(logits[judged] * np.exp(power), natural[judged])[0]

    best = scipy.optimize.minimize_scalar(loss, bounds=(-2, 3))
    return float(best.fun), float(np.exp(best.x)), penalty
