"""Keeping a trained model when something fails after the training."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.strategies import is_chief, noticing_lost_workers
from keras_textcls.models.copying import plain_copy
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.job import Job


@contextlib.contextmanager
def keeping_the_model(model: TextClassifier, job: Job, checkpoint: Checkpoint) -> Iterator[None]:
    """An error after the first epoch gets the model as its `model`, and a note on where it is."""
    try:
        with noticing_lost_workers(job.strategy):
            yield
    except Exception as error:
        if checkpoint.state.first_round is None:
            raise
        error.model = model  # type: ignore[attr-defined]
        if checkpoint.is_current:
            path = checkpoint.path
            error.add_note(f"The training is kept in {path}, and the same command goes on from it.")
        elif not is_chief(job.strategy):
            error.add_note("Only the chief stores the training.")
        elif saved := _save_elsewhere(model):
            error.add_note(f"The trained model is kept in {saved}, and in this error's model.")
        else:
            error.add_note("The trained model is kept only in this error's model attribute.")
        raise


def _save_elsewhere(model: TextClassifier) -> Path | None:
    with contextlib.suppress(Exception):  # The first error is the one to report.
        path = Path(tempfile.mkdtemp(prefix="keras-textcls-"), "model.keras")
        plain_copy(model).save(path)
        return path
    return None
