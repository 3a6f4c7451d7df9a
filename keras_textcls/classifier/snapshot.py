"""All that training changes in a model, taken at one moment."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import keras
import numpy as np

from keras_textcls.models.decision import BY_CLASS
from keras_textcls.models.text_model import TextModel


@dataclass(frozen=True)
class Snapshot:
    """The weights, the optimiser with its rate, the random state, and the model's metadata.

    A refused `fit`, a diverged one, a fold, a checkpoint and a sweep's winner all go back to one.

    Attributes:
        values: By each variable's place among the model's and then the optimiser's. The decision's
            last weights go by name, which keeps the places that stored snapshots use. The network's
            frozen matrices are left out, since they never change and may be very large.
        facts: The model's `metadata` and `seen`.
    """

    values: dict[str, np.ndarray]
    facts: dict[str, Any]

    @classmethod
    def of(cls, model: TextModel) -> Self:
        frozen = {id(x) for x in model.network.variables if not x.trainable and len(x.shape) > 1}
        values = {name: x.numpy() for name, x in _variables(model).items() if id(x) not in frozen}
        return cls(values, {"metadata": copy.deepcopy(model.metadata), "seen": model.seen})

    def restore(self, model: TextModel) -> None:
        variables = _variables(model)
        for name, value in self.values.items():
            variables[name].assign(value)
        if self.facts:  # older checkpoints have none
            model.metadata.clear()
            model.metadata.update(copy.deepcopy(self.facts["metadata"]))
            model.seen = self.facts["seen"]

    def is_finite(self) -> bool:
        return all(np.isfinite(value).all() for value in self.values.values())


def _variables(model: TextModel) -> dict[str, keras.Variable]:
    """Unlike its weights, a model's variables include the state of its random draws."""
    named = {name: getattr(model.decision, name) for name in BY_CLASS}
    others = [x for x in model.variables if not any(x is each for each in named.values())]
    return named | {str(n): x for n, x in enumerate([*others, *model.optimizer.variables])}
