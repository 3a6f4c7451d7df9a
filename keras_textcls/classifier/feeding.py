"""From what users pass to `fit` and `evaluate`, to what Keras's own take."""

import functools
from typing import Any

import keras
import numpy as np

from keras_textcls.classifier.safeguards import learned_rows
from keras_textcls.layers import cpu_kernels
from keras_textcls.models.balance import balanced, make_up_for_weights
from keras_textcls.models.evidence import start_table
from keras_textcls.models.linear_fitting import adjust_linear, fit_linear
from keras_textcls.models.text_model import TextModel
from keras_textcls.text import cache
from keras_textcls.text.batches import Batch, Batches
from keras_textcls.text.corpus import Corpus
from keras_textcls.transformer.frozen_states import frozen_states

TEST_BATCH_SIZE = 128


def prepare_parts(
    model: TextModel, corpus: Corpus, refit: bool | None, lacks_classes: bool
) -> None:
    """Train the linear branch, start the word table, and undo the calibration.

    Rows that only add to what the model has learned adjust its branch, and leave its leanings.
    """
    linear, decision, learned = model.linear, model.decision, learned_rows(model)
    known = learned.sum() if linear is None else float(linear.trained_rows.numpy())
    adds = not refit and known > 0 and (lacks_classes or 2 * len(corpus) < known)
    rows = corpus, model.encoder, model.class_names, model.facts.seed, decision.merged
    if linear is not None and refit is not False:
        if adds:
            adjust_linear(linear, *rows)
        else:
            fit_linear(linear, *rows, model.recipe)
    if not learned.any():
        start_table(model, corpus)
    offsets, favour = decision.class_offsets.numpy(), decision.favour.numpy()
    decision.reset(with_linear=linear is not None and linear.trained_rows.numpy() > 0)
    if adds:
        decision.class_offsets.assign(offsets)
        decision.favour.assign(favour)
    elif (power := model.recipe.class_balance) is not None:
        make_up_for_weights(decision, corpus, model.class_names, power)


def training_batches(model: TextModel, corpus: Corpus, size: int, seed: int | None) -> Batches:
    corpus = balanced(corpus, model.class_names, model.recipe.class_balance)
    batches = _batches(model, corpus, size, seed)
    batches.never_empty = not model.architecture.reads_empty_texts
    batches.crop = model.recipe.crop_words or 0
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
    """Whole texts with the user's own weights, since one batch does not show the class shares."""
    batches = training_batches(model, corpus, len(corpus), None)
    batches.corpus, batches.crop = corpus, 0
    return batches.batch(corpus.rows)


def test_dataset(model: TextModel, corpus: Corpus, batch_size: int | None) -> tuple[Any, int]:
    """Every row once, shortest first, with the linear branch's margins worked out beforehand.

    Also the number of steps. Keras would count each replica's batch as one, and run out of data.
    """
    corpus = corpus.take(corpus.rows[np.argsort(corpus.texts.lengths(corpus.rows), kind="stable")])
    batches = _batches(model, corpus, batch_size or TEST_BATCH_SIZE, None)
    if model.linear is not None:
        parts = [model.features_of_words(model.encoder.tokenize(x)) for x in corpus.chunks(256)]
        order = np.argsort(corpus.rows)

        def look_up(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return values[order[corpus.rows.searchsorted(rows, sorter=order)]]

        for name in parts[0]:
            values = np.concatenate([part[name] for part in parts])
            batches.extras[name] = functools.partial(look_up, values)
    return batches.dataset(model.distribute_strategy, endless=False), len(batches)


class StartAtEpoch(keras.callbacks.Callback):
    """Tells the batches at which epoch a resumed training goes on."""

    def __init__(self, batches: Batches) -> None:
        super().__init__()
        self.batches = batches

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.batches.first_epoch = epoch
