"""From labelled texts to a finished classifier."""

import contextlib
import dataclasses
import hashlib
import math
import numbers
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import check_model_path, check_writable
from keras_textcls.fitting import feeding
from keras_textcls.fitting.assembly import Architecture, Vectors
from keras_textcls.fitting.calibration import check_precision
from keras_textcls.fitting.checkpoint import Checkpoint
from keras_textcls.fitting.corpus import ClassWeight, Corpus
from keras_textcls.fitting.optimizers import Schedule, early_stopping, peak_rate
from keras_textcls.fitting.strategies import Strategy, in_scope, is_chief, resolve_strategy
from keras_textcls.models.copying import outside_strategy, plain_copy
from keras_textcls.models.recipe import Recipe, choose_recipe
from keras_textcls.text.vectors import Coverage
from keras_textcls.workflows.evaluation import score
from keras_textcls.workflows.progress import Progress
from keras_textcls.workflows.sources import pop_read_options, read_corpus, read_validation

REFIT_EPOCHS = 0.25
REFIT_RATE = 0.3
"""The last round, on all the rows, takes these shares of the epochs and of the learning rate."""


def train(
    texts: Any,
    labels: Any = None,
    *,
    architecture: Architecture = "dense_cnn",
    recipe: str | Recipe = "auto",
    vectors: Vectors = None,
    validation: Any = None,
    multi_label: bool = False,
    class_weight: ClassWeight = None,
    sample_weight: Any = None,
    precision: float | None = None,
    seed: int = 0,
    strategy: Strategy = "auto",
    output: str | os.PathLike[str] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    verbose: bool = True,
    **settings: Any,
) -> TextClassifier:
    """Split, build, fit, stop early and calibrate; then learn from the held-out rows too.

    Args:
        texts: Raw strings, or with no `labels` a file, folder, glob, name or `tf.data` dataset.
        labels: One for each text; with `multi_label`, a list for each.
        architecture: `"dense_cnn"`, `"wide"` or a function; see `TextClassifier.from_examples`.
        recipe: `"auto"`, `"paper"` or a `Recipe`.
        vectors: A file of word vectors, a name such as `"glove"`, or `"word2vec"`.
        validation: The share of rows to hold out, or rows of your own, which are never trained
            on: `(texts, labels)` or a path.
        class_weight: `"balanced"`, or a dict from labels to weights.
        precision: Make the model abstain below the confidence that reaches this precision.
        strategy: `"auto"`, `"single"`, `"mirrored"`, `"multi-worker"` or a `tf.distribute` one.
        output: A `.keras` file to save the model to. Of several workers, only the chief writes.
        checkpoint: A file to keep the state in after each epoch, and to go on from. It is
            deleted once the model is saved or returned.
        **settings: Fields of `Recipe`, such as `epochs`, and the options of `read_examples`.

    Returns:
        A float32 model on one device, with no optimiser state. `metadata["validation"]` holds
        its scores on the held-out rows, from before it learned from them.

    Example:
        >>> model = train("sample", epochs=2, verbose=False)
        >>> model.classify(["Where is my parcel?"])
        ['shipping']
    """
    options = pop_read_options(settings)
    check_precision(precision)
    if isinstance(validation, numbers.Real):
        settings["validation_split"], validation = validation, None
    chosen = choose_recipe(recipe, architecture, settings)
    if output is not None:
        check_model_path(output)
    if checkpoint is not None:
        check_writable(checkpoint)
    devices = resolve_strategy(strategy)  # first: workers connect before TensorFlow runs anything
    corpus = read_corpus(texts, labels, sample_weight, multi_label, options)
    own = None if validation is None else read_validation(validation, multi_label, options)
    with in_scope(devices):
        model = TextClassifier.from_examples(
            corpus, architecture=architecture, recipe=chosen, vectors=vectors, seed=seed
        )
    rows = Rows.of(model, corpus, own, class_weight)
    identity = identity_of(model, rows) | {"precision": precision}
    keeper = Checkpoint(Path(checkpoint) if checkpoint else None, identity, devices)
    with contextlib.closing(Progress(verbose)) as progress:
        progress.say(_opening_line(model, rows))
        if keeper.state["stage"] or keeper.state["epoch"]:
            progress.say(f"Going on from {checkpoint}.")
        if keeper.state["stage"] == 0:
            fit_first_round(model, rows, keeper, [*callbacks, progress])
        finished = finish(model, rows, precision, keeper, progress, callbacks)
        if output is not None and is_chief(devices):
            finished.save(output)
            progress.say(f"Saved {output} ({Path(output).stat().st_size / 1e6:.1f} MB).")
    keeper.discard()
    return finished


@dataclasses.dataclass
class Rows:
    """`everything` is `training` and whatever of `validation` the model may learn in the end."""

    training: Corpus
    validation: Corpus | None
    everything: Corpus

    @classmethod
    def of(
        cls, model: TextClassifier, corpus: Corpus, own: Corpus | None, class_weight: ClassWeight
    ) -> "Rows":
        share, seed = model.recipe.validation_split, model.metadata["seed"]
        training, validation = feeding.held_out(corpus, own, share, seed)
        if validation is not None:
            validation.target_table(model.class_names)  # an unknown label stops us now, not later
        everything = corpus.weighted(class_weight, model.class_names)
        return cls(everything.take(training.rows), validation, everything)


def identity_of(model: TextClassifier, rows: Rows) -> dict[str, Any]:
    """What a training depends on, taken from the untrained model. Its vectors are among that."""
    frozen = hashlib.sha256()
    if "vector_coverage" in model.metadata:
        frozen.update(ascii([model.encoder.vocabulary, model.metadata["vector_coverage"]]).encode())
        for weight in model.network.non_trainable_weights:
            frozen.update(weight.numpy().tobytes())
    return {
        "training data": rows.everything.fingerprint(),
        "architecture": model.network.name,
        "seed": model.metadata["seed"],
        **dataclasses.asdict(model.recipe),
        "validation data": rows.validation and rows.validation.fingerprint(),
        "word vectors' data": frozen.hexdigest(),
        "number of parameters": model.count_params(),
    }


def fit_first_round(
    model: TextClassifier, rows: Rows, keeper: Checkpoint, callbacks: list[Any]
) -> None:
    """Fit on the training rows, and end on the epoch that was best on the validation rows."""
    if rows.validation is not None and model.recipe.patience:
        keeper.stopping = early_stopping(model.recipe)
        callbacks = [keeper.stopping, *callbacks]
    model.fit(
        rows.training,
        validation_data=rows.validation,
        initial_epoch=model.recipe.epochs if keeper.state["stopped"] else keeper.state["epoch"],
        callbacks=_with_keeper(callbacks, keeper),
        verbose=0,
    )


def finish(
    model: TextClassifier,
    rows: Rows,
    precision: float | None,
    keeper: Checkpoint,
    progress: Progress,
    callbacks: Sequence[Any] = (),
) -> TextClassifier:
    """Calibrate, learn from the held-out rows too, and return a plain copy."""
    if keeper.state["stage"] == 0:
        scores = None
        if rows.validation is not None:
            model.calibrate(rows.validation, precision=precision)
            result = score(model, rows.validation)
            scores = result.summary()
            progress.say(f"Validation: {result.headline()}")
        elif precision is not None:
            raise ValueError("precision needs validation rows, and there are none; hold some out.")
        decision = [weight.tolist() for weight in model.decision.get_weights()]
        keeper.next_stage(validation=scores, decision=decision)
    recipe = model.recipe
    if recipe.refit and len(rows.everything) > len(rows.training):
        progress.say(f"Learning from all {len(rows.everything):,} rows.")
        schedule = Schedule(recipe.schedule, REFIT_RATE * peak_rate(recipe))
        model.fit(
            rows.everything,
            epochs=math.ceil(REFIT_EPOCHS * (recipe.epochs or 1)),
            initial_epoch=keeper.state["epoch"],
            callbacks=_with_keeper([schedule, *_need_no_validation(callbacks), progress], keeper),
            refit_linear=True,
            verbose=0,
        )
    finished = plain_copy(model)
    for weight, value in zip(finished.decision.weights, keeper.state["decision"], strict=True):
        weight.assign(value)
    finished.metadata.update(validation=keeper.state["validation"], history=keeper.state["history"])
    outside_strategy(finished.compile_from_recipe)
    return finished


def _with_keeper(callbacks: list[Any], keeper: Checkpoint) -> list[Any]:
    """The checkpoint follows the stopping rule that it saves, and precedes the epoch's report."""
    first = [each for each in callbacks if each is keeper.stopping]
    return [*first, keeper, *(each for each in callbacks if each is not keeper.stopping)]


def _need_no_validation(callbacks: Sequence[Any]) -> list[Any]:
    return [each for each in callbacks if not str(getattr(each, "monitor", "")).startswith("val_")]


def _opening_line(model: TextClassifier, rows: Rows) -> str:
    line = (
        f"Training {model.network.name} on {len(rows.training):,} rows in "
        f"{model.num_classes:,} classes, with {len(rows.validation or ()):,} for validation"
    )
    if covered := model.metadata.get("vector_coverage"):
        line += f"; {Coverage(**covered)}"
    return line + "."
