"""Text classifiers in Keras: raw text in, label names out.

Example:
    >>> import keras_textcls as ktc
    >>> texts, labels = ktc.read_examples("sample")
    >>> len(texts), sorted(set(labels))
    (500, ['account', 'billing', 'returns', 'shipping', 'technical'])
"""

import importlib
import os
import sys
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

# Where TensorFlow leaves oneDNN off, it gives each tensor's pages back to the system and faults
# them in again at the next step, which is a third of a training's time. Its own pool keeps them.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
# Otherwise a process takes all of a GPU's memory, and tuners that run side by side starve.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# ONNX Runtime would otherwise send reports on its use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Names resolve on first use, because importing TensorFlow takes seconds.
_HOMES = {
    "ChatTeacher": "teachers.chat",
    "Labelling": "labelling.work",
    "Recipe": "models.recipe",
    "SklearnClassifier": "workflows.estimator",
    "TextClassifier": "classifier",
    "TextEncoder": "text.encoder",
    "TextHyperModel": "workflows.hypermodel",
    "compare": "workflows.comparing",
    "evaluate": "workflows.evaluation",
    "load_model": "classifier.loading",
    "monitor": "workflows.monitoring",
    "publish": "workflows.publishing",
    "read_examples": "data",
    "review": "workflows.reviewing",
    "train": "workflows.training",
    "tune": "workflows.tuning",
}
__all__ = [
    "ChatTeacher",
    "Labelling",
    "Recipe",
    "SklearnClassifier",
    "TextClassifier",
    "TextEncoder",
    "TextHyperModel",
    "compare",
    "evaluate",
    "layers",
    "load_model",
    "models",
    "monitor",
    "publish",
    "read_examples",
    "review",
    "train",
    "tune",
]

if TYPE_CHECKING:
    from keras_textcls import layers, models
    from keras_textcls.classifier import TextClassifier
    from keras_textcls.classifier.loading import load_model
    from keras_textcls.data import read_examples
    from keras_textcls.labelling.work import Labelling
    from keras_textcls.models.recipe import Recipe
    from keras_textcls.teachers.chat import ChatTeacher
    from keras_textcls.text.encoder import TextEncoder
    from keras_textcls.workflows.comparing import compare
    from keras_textcls.workflows.estimator import SklearnClassifier
    from keras_textcls.workflows.evaluation import evaluate
    from keras_textcls.workflows.hypermodel import TextHyperModel
    from keras_textcls.workflows.monitoring import monitor
    from keras_textcls.workflows.publishing import publish
    from keras_textcls.workflows.reviewing import review
    from keras_textcls.workflows.training import train
    from keras_textcls.workflows.tuning import tune


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


# Register the classes now where that is cheap, so that keras.saving.load_model finds them.
if "keras" in sys.modules:
    _on_tensorflow = sys.modules["keras"].backend.backend() == "tensorflow"
    importlib.import_module(f"{__name__}.{'classifier' if _on_tensorflow else 'layers'}")
