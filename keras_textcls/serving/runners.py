"""Answering texts with an export. An ONNX file needs no TensorFlow, so it is imported late."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.data.model_files import onnx_description, open_onnx, read_export_description

BATCH_SIZE = 256
Answers = dict[str, np.ndarray]


class Runner(ABC):
    """An opened export.

    Attributes:
        threshold: If it is set, it replaces the export's own thresholds.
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
        most = self.description["input"]["max_bytes"]
        raw = [text[:most].encode(errors="replace") for text in texts]
        batches = [self.run(raw[n : n + BATCH_SIZE]) for n in range(0, len(raw), BATCH_SIZE)]
        probabilities = np.concatenate([each["probabilities"] for each in batches])
        many, names = self.description["multi_label"], self.class_names
        if self.threshold is None:
            passed = np.concatenate([x["selected" if many else "accepted"] for x in batches])
        else:
            passed = (probabilities if many else probabilities.max(1)) >= self.threshold
        if many:
            return probabilities, [list(itertools.compress(names, x)) for x in passed.tolist()]
        choices = np.array([*names, None], object)
        return probabilities, choices[np.where(passed, probabilities.argmax(1), -1)].tolist()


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
