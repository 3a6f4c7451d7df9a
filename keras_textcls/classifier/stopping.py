"""Early stopping that sees rare classes, which add next to nothing to the loss."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from keras_textcls.layers.masking import Tensor


@keras.saving.register_keras_serializable(package="keras_textcls")
class SoftF1(keras.metrics.Metric):
    """Macro-F1 with probabilities in the place of answers, over the classes that have rows.

    The plain figure jumps whenever one row of a rare class changes its answer, so it would pick an
    epoch by luck.
    """

    def __init__(self, num_classes: int, name: str = "soft_f1", dtype: Any = None) -> None:
        super().__init__(name=name, dtype=dtype)
        self.num_classes = num_classes
        self.sums = self.add_variable((3, num_classes), "zeros", name="sums")

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Any = None) -> None:
        self.sums.assign_add(ops.sum(ops.stack([y_true * y_pred, y_pred, y_true]), 1))

    def result(self) -> Tensor:
        hits, picks, rows = ops.unstack(ops.convert_to_tensor(self.sums))
        f1 = ops.divide_no_nan(2 * hits, picks + rows)
        return ops.divide_no_nan(ops.sum(f1), ops.sum(ops.sign(rows)))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"num_classes": self.num_classes}


def shortfall(logs: Mapping[str, Any]) -> Any:
    """The kept epoch is the one in which this is lowest."""
    return logs["val_loss"] - logs.get("val_soft_f1", 0)


class Stopping(keras.callbacks.EarlyStopping):
    """Stops once the `shortfall` no longer falls, and goes back to the best epoch."""

    def __init__(self, patience: int | None) -> None:
        super().__init__(patience=patience, restore_best_weights=True)

    def get_monitor_value(self, logs: Any) -> Any:
        return shortfall(logs) if "val_loss" in logs else None
