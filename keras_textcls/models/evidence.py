"""Starting the word table from what each word says about the classes.

A long text gives one label for hundreds of words, so on a few thousand such texts in many classes,
gradient descent finds few of the words that tell. Counting finds them all in one pass.
"""

from __future__ import annotations  # so that SciPy loads its parts only when they are used

import numpy as np
import scipy

from keras_textcls.layers import WordEmbedding
from keras_textcls.models.text_model import TextModel
from keras_textcls.text import cache
from keras_textcls.text.corpus import CHUNK_ROWS, Corpus
from keras_textcls.text.encoder import RESERVED_IDS

PRIOR_TEXTS = 15
"""Every word counts as also standing in this many texts, spread evenly over the classes."""


def start_table(model: TextModel, corpus: Corpus) -> None:
    """Add each word's evidence to its learned vector, and shorten the vectors of common words."""
    layers = [x for x in model.network.layers if isinstance(x, WordEmbedding) and x.learned_dim]
    if not (model.recipe.class_evidence and layers):
        return
    table = layers[0].tables["learned"]
    texts, by_class = _count(model, corpus, table.shape[0])
    if not texts.any():
        return
    evidence = _evidence(by_class)
    evidence[:RESERVED_IDS] = 0
    rarity = np.log((len(corpus) + 1) / (texts + 1)) + 0.5
    lengths = rarity / np.sqrt(np.average(rarity**2, weights=texts))
    directions = _directions(model.num_classes, table.shape[1], model.facts.seed)
    added = model.recipe.class_evidence * evidence @ directions
    table.assign(lengths[:, None] * table.numpy() + added)


def _evidence(by_class: np.ndarray) -> np.ndarray:
    """The roots of each word's shares of the classes, were those of one size, less their mean."""
    sizes = by_class.sum(0) + 1
    even = by_class * (sizes.mean() / sizes) + PRIOR_TEXTS / len(sizes)
    roots = np.sqrt(even / even.sum(1, keepdims=True))
    return np.asarray(roots - roots.mean(1, keepdims=True))


def _count(model: TextModel, corpus: Corpus, size: int) -> tuple[np.ndarray, np.ndarray]:
    """For each word, how many texts hold it, and the weight of those texts in each class."""
    ids = cache.encoded(corpus, model.encoder, model.id_names)["word_ids"]
    targets = corpus.target_rows(model.class_names)
    texts, by_class = np.zeros(size), np.zeros((size, model.num_classes), np.float32)
    for rows in np.array_split(corpus.rows, 1 + len(corpus) // CHUNK_ROWS):
        words = ids.padded(rows, len(rows))
        owners, places = np.nonzero((words > 0) & (words < size))
        entries = np.ones(len(owners), bool), (words[owners, places], owners)
        holds = scipy.sparse.csr_array(entries, (size, len(rows)))
        texts += holds.sum(1)
        by_class += holds @ (targets(rows) * corpus.weights[rows, None])
    return texts, by_class / corpus.weights[corpus.rows].mean()


def _directions(classes: int, width: int, seed: int) -> np.ndarray:
    """A direction for each class. They stand at right angles if the width has room for that."""
    side = max(classes, width)
    square = np.linalg.qr(np.random.default_rng(seed).normal(size=(side, side)))[0]
    return square[:classes, :width] * np.sqrt(side / width)
