"""From labelled texts to a finished classifier."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import keras

from keras_textcls.building.lexicon import Vectors
from keras_textcls.classifier import TextClassifier
from keras_textcls.corpus.corpus import ClassWeight
from keras_textcls.data import check_model_path, check_writable
from keras_textcls.fitting.strategies import Strategy, is_chief
from keras_textcls.models.architectures import ArchitectureLike
from keras_textcls.models.recipe import Recipe
from keras_textcls.teaching.teachers import TeacherLike
from keras_textcls.training import stages
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.editions import find_edition
from keras_textcls.training.job import Job
from keras_textcls.training.progress import Progress
from keras_textcls.training.rescue import keeping_the_model
from keras_textcls.training.run import Run
from keras_textcls.training.shelf import Shelf
from keras_textcls.workflows.keywords import Settings, with_settings

FEW_ROWS = 2000


@with_settings
def train(
    texts: Any,
    labels: Any = None,
    *,
    architecture: ArchitectureLike = "dense_cnn",
    recipe: str | Recipe = "auto",
    vectors: Vectors = None,
    teacher: TeacherLike | None = None,
    unlabelled: Any = None,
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
    **settings: Unpack[Settings],
) -> TextClassifier:
    """Split, build, fit, stop early and calibrate; then learn from the held-out rows too.

    Args:
        texts: Raw strings, or with no `labels` files, a name, a table or a `tf.data` dataset.
        labels: One for each text; with `multi_label`, a list for each.
        architecture: `"dense_cnn"`, `"wide"`, `"pretrained"` (a fine-tuned transformer) or a
            function; see `TextClassifier.from_examples`.
        recipe: `"auto"`, `"paper"` or a `Recipe`.
        vectors: A file of word vectors, a name such as `"glove"`, `"word2vec"`, or
            `"pretrained"` for a word table from a transformer.
        teacher: `"auto"` fine-tunes a transformer, which then teaches the network. Or give a
            model, a `.keras` file, or a function from a list of texts to probabilities, with a
            column for each class in sorted order. The setting `backbone` names the transformer.
        unlabelled: Texts, files or a table for the teacher to label.
        validation: The share of rows to hold out, or rows of your own, which are never trained
            on: `(texts, labels)` or a path. Without it, up to 2,000 rows are cross-validated.
        multi_label: Whether a text has any number of labels.
        sample_weight: A weight for each text.
        seed: For the split, the first weights and the order of the rows.
        verbose: Whether to report progress.
        class_weight: `"balanced"`, a dict from labels, or a weight for each class in sorted order.
        precision: Make the model abstain below the confidence that reaches this precision.
        strategy: `"auto"`, `"single"`, `"mirrored"`, `"multi-worker"` or a `tf.distribute` one.
        output: A `.keras` file to save the model to. Of several workers, only the chief writes.
        checkpoint: A file to keep the state in after each epoch, and to go on from. It is
            deleted once the model is saved or returned.
        callbacks: Keras callbacks, which see both rounds as one training.
        **settings: Fields of `Recipe`, such as `epochs`, and the options of `read_examples`.

    Returns:
        A float32 model on one device, with no optimiser state. `metadata["validation"]` holds
        its scores on the held-out rows, from before it learned from them.

    Raises:
        Any error after the first epoch holds the model so far in its `model` attribute.

    Example:
        >>> model = train("sample", epochs=2, validation=0.2, verbose=False)
        >>> model.classify(["Where is my parcel?"])
        ['shipping']
    """
    if output is not None:
        check_model_path(output)
    if checkpoint is not None:
        check_writable(checkpoint)
        if output is not None and Path(checkpoint).resolve() == Path(output).resolve():
            raise ValueError(f"{output} cannot be both the output and the checkpoint.")
    job = Job.read(
        texts,
        labels,
        architecture=architecture,
        recipe=recipe,
        vectors=vectors,
        validation=validation,
        multi_label=multi_label,
        class_weight=class_weight,
        sample_weight=sample_weight,
        precision=precision,
        seed=seed,
        strategy=strategy,
        teacher=teacher,
        unlabelled=unlabelled,
        **settings,
    )
    store = Checkpoint(Path(checkpoint) if checkpoint else None, job.strategy)
    shelf = Shelf(store.path and Path(f"{store.path}.teaching"), store.writes)
    if not store.state.epochs and shelf.is_empty():
        store.disown()  # a run that ended before any work must not block its corrected command
    with contextlib.closing(Progress(verbose)) as progress:
        run = Run(job, find_edition(store.edition), progress, store, callbacks)
        store.claim(run.identity() | {"precision": precision}, run.edition.number)
        progress.show_examples(job.corpus)
        run.shelf = shelf
        if store.path and not store.path.exists():
            run.shelf.clear()  # it may be another training's
        if job.unlabelled_rows > 1.1 * len(job.unlabelled):  # more than a few copies were left out
            progress.say(
                f"Sampled {len(job.unlabelled):,} distinct texts of the {job.unlabelled_rows:,} "
                "unlabelled ones; max_unlabelled sets how many."
            )
        if run.state.epochs:
            progress.say(f"Going on from {checkpoint}.")
        with keeping_the_model(run):
            stages.advance(run)
            if output is not None and is_chief(job.strategy):
                run.model.save(output)
                progress.say(f"Saved {output} ({Path(output).stat().st_size / 1e6:.1f} MB).")
        if len(job.corpus) < FEW_ROWS and job.teacher is None and run.model.recipe.backbone is None:
            progress.say(
                'With so few labels, a teacher helps: teacher="auto" (--teacher auto) lets a '
                "pretrained transformer teach this network, best with unlabelled texts too."
            )
    store.discard()
    run.shelf.clear()
    return run.model
