"""From labelled texts, or from class names and unlabelled ones, to a finished classifier."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.strategies import is_chief
from keras_textcls.data import check_model_path, check_writable
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.training import stages
from keras_textcls.training.agreement import ACCURACY_IS_UNKNOWN
from keras_textcls.training.callbacks import UserCallbacks
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.progress import Progress
from keras_textcls.training.rescue import keeping_the_model
from keras_textcls.workflows.arguments import read_arguments
from keras_textcls.workflows.plans import make_plan, untaught_plan
from keras_textcls.workflows.request import File, Request, takes_a_request
from keras_textcls.workflows.resuming import resume

FEW_ROWS = 2000


@takes_a_request
def train(
    texts: Any = None,
    labels: Any = None,
    *,
    output: File | None = None,
    checkpoint: File | None = None,
    keep_teacher: File | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    verbose: bool = True,
    **arguments: Any,
) -> TextClassifier:
    """Split, build, fit, stop early and calibrate; then learn from the held-out rows too.

    Args:
        texts: Raw strings, or with no `labels` files, a name, a table or a `tf.data` dataset.
            With `classes` and `unlabelled`, there need be none.
        labels: One for each text; with `multi_label`, a list for each.
        classes: Names, a dict from names to descriptions, or a file with a column for each. Unless
            you give a `teacher`, a transformer matches the unlabelled texts to them.
        off_topic: The label, or a list of those, that means "none of these". For such rows,
            abstaining is right.
        like: A model or its file. Whatever you leave out here is as that model was trained.
        architecture: `"dense_cnn"`, `"wide"`, `"pretrained"` (a fine-tuned transformer) or a
            function; see `TextClassifier.from_examples`.
        recipe: `"auto"`, `"paper"` or a `Recipe`.
        vectors: A file of word vectors, a name such as `"glove"`, `"word2vec"`, or
            `"pretrained"` for a word table from a transformer.
        teacher: `"auto"` trains a transformer, which then teaches the network. Or give a model, a
            `.keras` file, a scikit-learn classifier, a `ChatTeacher`, or a function from a list of
            texts to class names, to dicts of probabilities, or to probabilities with a column for
            each class in sorted order, which `classes` must then have too. The setting `backbone`
            names the transformer.
        unlabelled: Texts, files or a table for the teacher to label.
        budget: The most texts that the teacher is asked about, those in `answers` included.
            It is 1,000 by default for a teacher that costs money.
        answers: A `.jsonl` file that keeps a paid teacher's answers, so that none is paid for
            twice. With `output`, it is `OUTPUT.answers.jsonl` by default, and otherwise a private
            file in your cache folder.
        keep_teacher: A `.keras` file to save the transformer to, that was trained to teach.
        validation: The share of rows to hold out, or rows of your own, which are never trained
            on: `(texts, labels)` or a path. Without it, up to 2,000 rows are cross-validated.
        multi_label: Whether a text has any number of labels.
        sample_weight: A weight for each text.
        seed: For the split, the first weights and the order of the rows.
        verbose: Whether to report progress.
        class_weight: `"balanced"`, a dict from labels, or a weight for each class in sorted order.
        precision: Make the model abstain below the confidence that reaches this precision. A dict
            asks for a precision for each of some classes.
        recall: A dict with the share of each of some classes' texts that the model must find.
        strategy: `"auto"`, `"single"`, `"mirrored"`, `"multi-worker"` or a `tf.distribute` one.
        output: A `.keras` file to save the model to. Of several workers, only the chief writes.
        checkpoint: A file to keep the state in after each epoch, and to go on from. It is
            deleted once the model is saved or returned.
        callbacks: Keras callbacks, which see both rounds as one training.
        **arguments: Fields of `Recipe`, such as `epochs`, and the options of `read_examples`.

    Returns:
        A float32 model on one device, with no optimiser state. `metadata["validation"]` holds
        its scores on the held-out rows, from before it learned from them. With too few labels
        for that, it is `None`, and `metadata["agreement"]` compares the model with its teacher.

    Raises:
        Any error after the first epoch holds the model so far in its `model` attribute.

    Example:
        >>> model = train("sample", epochs=2, validation=0.2, verbose=False)
        >>> model.classify(["Where is my parcel?"])
        ['shipping']
    """
    _check_paths(output, checkpoint, keep_teacher)
    user, beside = UserCallbacks(callbacks), output or checkpoint
    usual_answers = Path(f"{beside}.answers.jsonl") if beside else None
    job, teaching = read_arguments(
        texts, labels, Request.of(arguments), usual_answers, keep_teacher
    )
    store = Checkpoint(Path(checkpoint) if checkpoint else None, job.strategy)
    folder = TeachingFolder(store.path and Path(f"{store.path}.teaching"), store.writes)
    with contextlib.closing(Progress(verbose)) as progress:
        job, teaching = resume(job, teaching, store, folder, progress)
        untaught_plan(job, teaching, store.state)  # It refuses bad rows before anything is shown.
        progress.show_examples(job.corpus)
        plan = make_plan(job, teaching, store, folder, progress)
        validated = stages.validate(job, plan, store, progress, user)
        model = stages.finish(validated, job, plan, store, progress, user)
        if output is not None and is_chief(job.strategy):
            with keeping_the_model(model, job, store):
                model.save(output)
            progress.say(f"Saved {output} ({Path(output).stat().st_size / 1e6:.1f} MB).")
        if plan.by_agreement:
            progress.say(ACCURACY_IS_UNKNOWN)
        elif len(job.corpus) < FEW_ROWS and teaching is None and model.recipe.backbone is None:
            progress.say(
                'With so few labels, a teacher helps: teacher="auto" (--teacher auto) lets a '
                "pretrained transformer teach this network, best with unlabelled texts too."
            )
    store.discard()
    folder.clear()
    return model


def _check_paths(output: File | None, checkpoint: File | None, teacher: File | None) -> None:
    if output is not None:
        check_model_path(output)
    if checkpoint is not None:
        check_writable(checkpoint)
    roles: dict[Path, str] = {}
    for role, path in {"output": output, "checkpoint": checkpoint, "teacher": teacher}.items():
        if path is not None and (first := roles.setdefault(Path(path).resolve(), role)) != role:
            raise ValueError(f"{path} cannot be both the {first} and the {role}.")
