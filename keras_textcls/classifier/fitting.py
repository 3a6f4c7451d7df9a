"""What `TextClassifier.fit` does to its rows and to the model before Keras's own `fit` runs."""

import warnings
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from keras_textcls.classifier import feeding, label_forms, safeguards
from keras_textcls.classifier.optimizers import recipe_callbacks
from keras_textcls.classifier.pipeline import Pipeline
from keras_textcls.models import promise
from keras_textcls.models.balance import balanced
from keras_textcls.models.text_model import TextModel
from keras_textcls.text import sketches
from keras_textcls.text.batches import Batches
from keras_textcls.text.corpus import ClassWeight, Corpus
from keras_textcls.text.reader import Reader
from keras_textcls.text.splits import held_out


def training_rows(model: TextModel, x: Any, y: Any = None, sample_weight: Any = None) -> Corpus:
    corpus = promise.marked(model, Reader.for_model(model).corpus(x, y, sample_weight))
    # A class's number cannot say "none of these".
    return corpus if model.loss_form == label_forms.ROWS else corpus.in_scope()


def with_validation(
    model: TextModel, corpus: Corpus, share: float, validation: Any
) -> tuple[Corpus, Corpus | None]:
    """The training rows, and the validation rows if there are any."""
    if validation is None:
        corpus, held = held_out(corpus, share, model.facts.seed)
    else:
        held = Reader.for_model(model).validation(validation).renamed(model.facts.former_names)
        held = held.with_off_topic(corpus.off_topic)
        held.target_table(model.class_names)  # It refuses an unknown label before any work.
    return corpus, held and (held.in_scope() or None)  # Keras's metrics cannot count abstentions.


def follow(pipeline: Pipeline, model: TextModel, first: Batches, class_weight: ClassWeight) -> None:
    """Give the first epoch the pipeline's own batches, and each later one a new pass over it."""

    def as_given(batches: Batches) -> Batches:
        if pipeline.sizes:
            rows = batches.corpus.rows
            parts = np.split(rows, rows.searchsorted(np.cumsum(pipeline.sizes)))
            batches.given = [part for part in parts if len(part)]
        return batches

    def following(last: Batches) -> Batches:
        if pipeline.is_done:
            return last
        rows = training_rows(model, pipeline.next_pass()).weighted(class_weight, model.class_names)
        return as_given(feeding.training_batches(model, rows, first.batch_size, first.seed))

    as_given(first).following = following


def all_callbacks(
    model: TextModel, callbacks: Sequence[Any] | None, batches: Batches, may_stop: bool
) -> list[keras.callbacks.Callback]:
    """The guard against divergence first, then the recipe's callbacks, and then the user's."""
    given = keras.tree.flatten(callbacks or [])
    peak = float(model.optimizer.learning_rate.numpy()) if model.follows_recipe else None
    guards = [each for each in given if isinstance(each, safeguards.StopOnDivergence)]
    return [
        *(guards or [safeguards.StopOnDivergence()]),
        feeding.StartAtEpoch(batches),
        *recipe_callbacks(model.recipe, given, peak, may_stop),
        *(each for each in given if each not in guards),
    ]


def begin(model: TextModel, corpus: Corpus, refit_linear: bool | None, lacks_classes: bool) -> None:
    """Train the parts that need no epochs, and forget the figures that the training will outdate.

    The thresholds stay, so that a model which abstained does not start to answer everything.
    """
    facts, decision = model.facts, model.decision
    kept = decision.threshold.numpy(), decision.class_thresholds.numpy()
    feeding.prepare_parts(model, corpus, refit_linear, lacks_classes)
    decision.threshold.assign(kept[0])
    decision.class_thresholds.assign(kept[1])
    learned = safeguards.learned_rows(model)
    if (start := model.architecture.start) and not learned.any():
        weighted = balanced(corpus.in_scope(), model.class_names, model.recipe.class_balance)
        start(model, weighted, facts.seed)
    if facts.promise or facts.class_promises:
        warnings.warn(
            "fit changes the model, so its promises end. Give them to calibrate afterwards, with "
            "rows that it was not trained on.",
            stacklevel=4,
        )
    facts.forget("validation", "agreement")
    facts.thresholds_set(corpus.off_topic)
    facts.learned_rows = np.maximum(learned, corpus.rows_by_class(model.class_names)).tolist()
    model.seen = sketches.with_rows(model.seen, corpus.labelled())
