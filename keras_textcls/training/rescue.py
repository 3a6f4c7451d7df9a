"""Keeping a trained model when something fails after the training."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from keras_textcls.fitting.strategies import is_chief
from keras_textcls.models.copying import plain_copy
from keras_textcls.training.run import Run


@contextlib.contextmanager
def keeping_the_model(run: Run) -> Iterator[None]:
    """An error after the first epoch gets the model as its `model`, and a note on where it is."""
    try:
        yield
    except Exception as error:
        if not run.state.epochs:
            raise
        error.model = run.model  # type: ignore[attr-defined]
        if (path := run.checkpoint.path) and path.exists():
            error.add_note(f"The training is kept in {path}, and the same command goes on from it.")
        elif saved := _save_elsewhere(run):
            error.add_note(f"The trained model is kept in {saved}, and in this error's model.")
        else:
            error.add_note("The trained model is kept in this error's model attribute.")
        raise


def _save_elsewhere(run: Run) -> Path | None:
    with contextlib.suppress(Exception):  # the first error is the one to report
        if is_chief(run.job.strategy):
            path = Path(tempfile.mkdtemp(prefix="keras-textcls-"), "model.keras")
            plain_copy(run.model).save(path)
            return path
    return None
