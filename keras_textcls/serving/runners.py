"""Answering texts with an export. An ONNX file needs no TensorFlow, so it is imported late."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.data.model_files import onnx_description, open_onnx, read_export_description

BATCH_SIZE, BATCH_BYTES = 256, 1_000_000
Answers = dict[str, np.ndarray]


class Runner(ABC):
    """An opened export.

    Attributes:
        threshold: If it is set, it replaces the export's own, as a model's `threshold` does.
    """

    description: dict[str, Any]
    threshold: float | None = None

    @abstractmethod
    def run(self, texts: Sequence[bytes]) -> Answers:
        """The export's outputs for one batch."""

    @property
    def class_names(self) -> list[Any]:
        return list(self.description.get("labels") or self.description["classes"])

    def answer(self, texts: Sequence[str]) -> tuple[np.ndarray, list[Any]]:
        """For one or more texts, what the model's `predict` and `classify` give."""
        return self.answer_in_full(texts)[:2]

    def answer_in_full(self, texts: Sequence[str]) -> tuple[np.ndarray, list[Any], np.ndarray]:
        """Also give each answer's confidence, which need not be the highest probability."""
        most = self.description["input"]["max_bytes"]
        raw = [text[:most].encode(errors="replace") for text in texts]
        costs = np.maximum(list(map(len, raw)), BATCH_BYTES // BATCH_SIZE)
        starts = np.unique((np.cumsum(costs) - costs) // BATCH_BYTES, return_index=True)[1]
        batches = [self.run(raw[a:b]) for a, b in itertools.pairwise([*starts, len(raw)])]
        found = {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}
        probabilities, names = found["probabilities"], self.class_names
        if self.description["multi_label"]:
            selected = found["selected"] if self.threshold is None else self._passes(probabilities)
            labels = [list(itertools.compress(names, x)) for x in selected.tolist()]
            return probabilities, labels, probabilities.max(1)
        places = {name: place for place, name in enumerate(self.description["classes"])}
        index = np.array([places[x if isinstance(x, str) else x.decode()] for x in found["label"]])
        own = np.arange(len(index)), index
        accepted = found["accepted"] if self.threshold is None else self._passes(probabilities)[own]
        labels = np.array([*names, None], object)[np.where(accepted, index, -1)].tolist()
        return probabilities, labels, probabilities[own]

    def _passes(self, probabilities: np.ndarray) -> np.ndarray:
        """Which probabilities reach `threshold`, or the threshold of their class's promise."""
        bars = np.full(probabilities.shape[1], self.threshold)
        for measure, pick in (("precision", max), ("recall", min)):
            for each in self.description.get("class_promises", ()):
                if each["measure"] == measure:
                    place = self.class_names.index(each["label"])
                    bars[place] = pick(bars[place], each["threshold"])
        return np.asarray(probabilities >= bars)


class OnnxRunner(Runner):
    def __init__(self, path: Path) -> None:
        self.session = open_onnx(path)
        self.description = onnx_description(self.session, path)
        self.outputs = [output.name for output in self.session.get_outputs()]

    def run(self, texts: Sequence[bytes]) -> Answers:
        inputs = {
            "bytes": np.frombuffer(b"".join(texts), np.uint8),
            "lengths": np.array(list(map(len, texts)), np.int64),
        }
        return dict(zip(self.outputs, self.session.run(self.outputs, inputs), strict=True))


class SavedModelRunner(Runner):
    def __init__(self, folder: Path) -> None:
        import tensorflow as tf

        from keras_textcls.serving.checks import without_wildcards

        self.description = read_export_description(folder)
        try:
            with without_wildcards(folder) as name:
                try:
                    self.loaded = tf.saved_model.load(str(name))
                except (RuntimeError, FileNotFoundError):  # an op is not registered
                    import tensorflow_text  # noqa: F401 (it is slow to import, and few need it)

                    self.loaded = tf.saved_model.load(str(name))
        except (tf.errors.OpError, OSError, IndexError) as error:
            reason = " ".join(str(error).split())[:200]
            raise ValueError(f"{folder} could not be loaded ({reason}); copy it again.") from error

    def run(self, texts: Sequence[bytes]) -> Answers:
        import tensorflow as tf

        answers = self.loaded.signatures["serving_default"](text=tf.constant(texts, tf.string))
        return {name: value.numpy() for name, value in answers.items() if name != "classes"}
