"""From the network's logits and the linear branch's margins to probabilities and answers."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import scipy
from keras import ops

from keras_textcls.layers.masking import Tensor
from keras_textcls.models.targets import targets_for

UNCALIBRATED_SCALES = (0.5, 2.5)
"""Of the network and the linear branch, until `calibrate` has seen held-out rows."""
NEVER = 1e9
"""A lead or a probability that no text reaches."""
BY_CLASS = {"class_offsets": 0.0, "favour": 1.0, "flag_from": NEVER, "floors": 0.0, "bend": 0.0}
"""The last weights of a `Decision`, each with the value at which it changes nothing."""


@keras.saving.register_keras_serializable(package="keras_textcls")
class Decision(keras.layers.Layer):
    """Holds what `calibrate` learns.

    The logits are `scales[0] * network + scales[1] * linear + offset + class_offsets`: the two
    scales' ratio is the linear branch's share, and their size is one over the temperature. They are
    then `bent` by `bend`.

    With one label a text, the answer is the class whose probability times its `favour` is highest,
    and it is accepted from `threshold` up. A multi-label model has `class_thresholds` instead.
    Promises come before both: a class is the answer from a probability of `flag_from` up, which
    gives it its recall, and is refused below its one of `floors`, which gives it its precision.

    Where the linear branch's best class leads the next by `exit[0]` or more, the text exits early:
    its logits are `exit[1] * linear + class_offsets`, and the network need not run. `exit_on`
    switches that off.

    The network and the linear branch give a column for each class that they were built for. Where
    classes have been merged since, a class has several columns, which `pooled` joins at the end.

    Args:
        linear_share: Before calibration, and the share that calibration on few rows stays near.
        can_exit: Whether it has the weights for exiting early. Models of format 1 have none.
        merged: For each column, the index of its class. Without it, each class has one column.

    Attributes:
        columns: How many scores the network and the linear branch give.
        may_bend: Whether calibration sets `bend`. In the runs of earlier releases it does not.
        members: With `merged`, each class's columns, filled up with the number `columns`.
    """

    def __init__(
        self,
        num_classes: int,
        multi_label: bool,
        linear_share: float | None = None,
        can_exit: bool = False,
        merged: Sequence[int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.num_classes = num_classes
        self.multi_label = multi_label
        self.targets = targets_for(multi_label)
        self.linear_share = linear_share
        self.may_bend = not multi_label
        self.columns = num_classes if merged is None else len(merged)
        self.members = None if merged is None else _members(np.array(merged))
        fixed = {"initializer": "zeros", "trainable": False}
        self.scales = self.add_weight((2,), name="scales", **fixed)
        self.offset = self.add_weight((), name="offset", **fixed)
        self.threshold = self.add_weight((), name="threshold", **fixed)
        self.class_thresholds = self.add_weight((num_classes,), name="class_thresholds", **fixed)
        self.can_exit = can_exit
        if can_exit:
            self.exit = self.add_weight((2,), name="exit", **fixed)
            self.exit_on = self.add_weight((), "ones", trainable=False, name="exit_on")
        self.class_offsets = self.add_weight((self.columns,), name="class_offsets", **fixed)
        self.favour = self.add_weight((num_classes,), name="favour", **fixed)
        self.flag_from = self.add_weight((num_classes,), name="flag_from", **fixed)
        self.floors = self.add_weight((num_classes,), name="floors", **fixed)
        self.bend = self.add_weight((), name="bend", **fixed)
        self.built = True
        self.reset(with_linear=False)

    def prior_scales(self, with_linear: bool) -> tuple[float, float]:
        if not with_linear:
            return 1.0, 0.0
        share = self.linear_share
        return UNCALIBRATED_SCALES if share is None else (2 * (1 - share), 2 * share)

    def reset(self, with_linear: bool) -> None:
        self.scales.assign(self.prior_scales(with_linear))
        self.offset.assign(0.0)
        self.threshold.assign(0.0)
        for name, value in ({"class_thresholds": 0.5} | BY_CLASS).items():
            getattr(self, name).assign(ops.full(getattr(self, name).shape, value))
        if self.can_exit:
            self.exit.assign([NEVER, 0.0])

    def load_own_variables(self, store: Any) -> None:
        """Models before format 4 lack the last weights, which then keep their neutral values."""
        for place, weight in enumerate(self.weights[: len(store.keys())]):
            weight.assign(store[str(place)])

    def call(self, logits: Tensor, margins: Tensor | None = None) -> Tensor:
        logits = self.scales[0] * logits + self.offset
        if margins is not None:
            logits += self.scales[1] * margins
        if margins is not None and self.can_exit:
            logits = ops.where(self.exits(margins)[:, None], self.exit[1] * margins, logits)
        return self.pooled(bent(logits + self.class_offsets, self.bend))

    @property
    def merged(self) -> list[int] | None:
        if self.members is None:
            return None
        return (np.argsort(self.members, None)[: self.columns] // self.members.shape[1]).tolist()

    def pooled(self, logits: Tensor) -> Tensor:
        """From a logit for each column to one for each class.

        A softmax then gives a class the sum of its columns' probabilities, and a sigmoid the sum
        of their odds. An array stays an array, in its own precision.
        """
        if self.members is None:
            return logits
        if isinstance(logits, np.ndarray):
            padded = np.pad(logits, [[0, 0], [0, 1]], constant_values=-NEVER)
            return scipy.special.logsumexp(padded[:, self.members], 2)
        padded = ops.pad(logits, [[0, 0], [0, 1]], constant_values=-NEVER)
        return ops.logsumexp(ops.take(padded, self.members, axis=1), 2)

    def exits(self, margins: Tensor) -> Tensor:
        """Whether the linear branch answers each text alone."""
        if not self.can_exit:
            return ops.zeros_like(margins[:, 0], "bool")
        return leads(margins) * self.exit_on >= self.exit[0]

    @property
    def exits_some(self) -> bool:
        return self.can_exit and bool(self.exit_on.numpy() and self.exit.numpy()[0] < NEVER)

    def probabilities(self, logits: Tensor) -> Tensor:
        return self.targets.probabilities(logits)

    def answers(self, probabilities: Tensor) -> dict[str, Tensor]:
        """The answer's `index`, `confidence` and `accepted`; multi-label: also `selected`."""
        return self.targets.answers(probabilities, self)

    def bars(self) -> np.ndarray:
        """For each class, the probability from which it is accepted."""
        return np.asarray(self.targets.bars(self))

    def get_config(self) -> dict[str, Any]:
        names = ["num_classes", "multi_label", "linear_share", "can_exit", "merged"]
        return super().get_config() | {name: getattr(self, name) for name in names}


def _members(merged: np.ndarray) -> np.ndarray:
    sizes = np.bincount(merged)
    members = np.full((len(sizes), sizes.max()), len(merged), np.int32)
    members[np.arange(sizes.max()) < sizes[:, None]] = np.argsort(merged, kind="stable")
    return members


def bent(logits: Tensor, bend: Any) -> Tensor:
    """Draw each row's logits toward their mean, the far ones most. Their order stays.

    An SVM's small leads say much and its large ones little more, so no one temperature suits both.
    """
    if isinstance(logits, np.ndarray):
        centred = logits - logits.mean(1, keepdims=True)
        return logits + centred * ((1 + np.asarray(bend) * centred**2) ** -0.25 - 1)
    centred = logits - ops.mean(logits, 1, keepdims=True)
    stretch = 1 + bend * ops.square(centred)
    return logits + centred * (ops.rsqrt(stretch * ops.rsqrt(stretch)) - 1)


def leads(margins: Tensor) -> Tensor:
    """How far each row's best class is ahead of its second."""
    best = ops.top_k(margins, 2)[0]
    return best[:, 0] - best[:, 1]
