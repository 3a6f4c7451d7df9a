"""Training the final model for the page, in a thread, with its progress."""

import contextlib
import io
import itertools
import shlex
import threading
from typing import Any

import keras

from keras_textcls.labelling.work import Labelling

LINES = 12


class FinalModel(keras.callbacks.Callback):
    """Trains one model at a time, each into a new file beside the answers."""

    def __init__(self, work: Labelling) -> None:
        super().__init__()
        self._work, self._log = work, io.StringIO()
        self._state: dict[str, Any] = {"stage": "idle"}

    def start(self) -> None:
        if self._state["stage"] != "running":
            self._state, self._log = {"stage": "running", "done": None}, io.StringIO()
            threading.Thread(target=self._train, name="training", daemon=True).start()

    def state(self) -> dict[str, Any]:
        return self._state | {"lines": self._log.getvalue().splitlines()[-LINES:]}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._state["done"] = (epoch + 1) / (self.params["epochs"] + 1)

    def _train(self) -> None:
        answers = self._work.sheet.path
        endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (answers.with_name(f"{answers.stem}{ending}.keras") for ending in endings)
        path = next(path for path in paths if not path.exists()).absolute()
        try:
            with contextlib.redirect_stderr(self._log):
                facts = self._work.train(output=path, callbacks=[self]).facts
        except Exception as error:
            self._state = {"stage": "failed", "error": str(error)}
            return
        export = ["keras-textcls", "export", str(path), str(path.with_suffix(".onnx"))]
        scores = facts.validation and {x: facts.validation[x] for x in ("accuracy", "rows")}
        self._state = {"stage": "done", "file": str(path), "export": shlex.join(export)}
        self._state["validation"] = scores
