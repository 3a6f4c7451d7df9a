"""From what users pass to `fit` and `evaluate`, to what Keras's own take."""

from typing import Any

import keras
import numpy as np

from keras_textcls.layers import cpu_kernels
from keras_textcls.models.architectures import architecture_of
from keras_textcls.models.linear_fitting import fit_linear
from keras_textcls.models.text_model import TextModel
from keras_textcls.text import cache
from keras_textcls.text.batches import Batch, Batches
from keras_textcls.text.corpus import Corpus
from keras_textcls.transformer.frozen_states import frozen_states

DEFAULT_BATCH_SIZE = 32
TEST_BATCH_SIZE = 128


def prepare_linear(
    model: TextModel, corpus: Corpus, refit: bool | None, lacks_classes: bool
) -> None:
    """Train the linear branch, unless far fewer rows would replace what it has learned."""
    linear, seed = model.linear, model.facts.seed
    if linear is not None and refit is None:
        refit = not lacks_classes and 2 * len(corpus) >= float(linear.trained_rows.numpy())
    if linear is not None and refit:
        fit_linear(linear, corpus, model.encoder, model.class_names, seed, model.decision.merged)
    model.decision.reset(with_linear=linear is not None and linear.trained_rows.numpy() > 0)


def training_batches(
    model: TextModel, corpus: Corpus, batch_size: int | None, seed: int | None
) -> Batches:
    size = batch_size if batch_size is not None else model.recipe.batch_size or DEFAULT_BATCH_SIZE
    batches = _batches(model, corpus, size, seed)
    architecture = architecture_of(model.network)
    batches.never_empty = not (architecture and architecture.reads_empty_texts)
    return batches


def _batches(model: TextModel, corpus: Corpus, size: int, seed: int | None) -> Batches:
    ids = cache.encoded(corpus, model.encoder, model.id_names)
    batches = Batches(corpus, ids, model.class_names, size, seed)
    if not cpu_kernels.enabled():
        most = {"word_ids": model.encoder.max_words, "char_ids": model.encoder.max_characters}
        batches.longest = {name: most[name] for name in ids}
    if (states := frozen_states(model, corpus)) is not None:
        batches.extras["states"] = states
    return batches


def one_batch(model: TextModel, corpus: Corpus) -> Batch:
    return training_batches(model, corpus, len(corpus), None).batch(corpus.rows)


def test_dataset(model: TextModel, corpus: Corpus, batch_size: int | None) -> tuple[Any, int]:
    """Every row once, shortest first, with the linear branch's margins worked out beforehand.

    Also the number of steps. Keras would count each replica's batch as one, and run out of data.
    """
    corpus = corpus.take(corpus.rows[np.argsort(corpus.texts.lengths(corpus.rows), kind="stable")])
    batches = _batches(model, corpus, batch_size or TEST_BATCH_SIZE, None)
    if (linear := model.linear) is not None:
        parts = [linear.margins(model.encoder.tokenize(chunk)) for chunk in corpus.chunks(512)]
        margins, order = np.concatenate(parts), np.argsort(corpus.rows)
        batches.extras["margins"] = lambda rows: margins[
            order[corpus.rows.searchsorted(rows, sorter=order)]
        ]
    return batches.dataset(model.distribute_strategy, endless=False), len(batches)


class StartAtEpoch(keras.callbacks.Callback):
    """Tells the batches at which epoch a resumed training goes on."""

    def __init__(self, batches: Batches) -> None:
        super().__init__()
        self.batches = batches

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.batches.first_epoch = epoch
