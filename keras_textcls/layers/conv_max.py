"""What the wide network's character and word convolutions share (equations 3 to 5)."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_textcls.layers import cpu_kernels
from keras_textcls.layers.masking import Tensor


class ConvMax(keras.layers.Layer):
    """Convolutions of several widths with ReLU, each reduced to its maximum over the text.

    Subclasses pad with enough zero vectors for one window to lie wholly in the padding. More
    padding only repeats that window, so the maximum does not depend on the batch.
    """

    def __init__(
        self, filters: int = 50, widths: Sequence[int] = (1, 2, 3, 4, 5), **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if not widths or min(*widths, filters) < 1:
            raise ValueError(f"filters and widths must be at least 1, not {filters} and {widths}.")
        self.filters = filters
        self.widths = tuple(widths)

    def _add_filters(self, features: int) -> None:
        self.kernels = [
            self.add_weight(
                name=f"kernel_{index}",
                shape=(width, features, self.filters),
                initializer="glorot_uniform",
            )
            for index, width in enumerate(self.widths)
        ]
        self.bias = self.add_weight(
            name="bias", shape=(len(self.widths) * self.filters,), initializer="zeros"
        )

    def _convolved_maxima(self, padded: Tensor) -> list[Tensor]:
        return [
            ops.max(ops.conv(padded, kernel, data_format="channels_last"), 1)
            for kernel in self.kernels
        ]

    def _activate(self, maxima: list[Tensor]) -> Tensor:
        # The bias and ReLU keep order, so they can follow the maximum, where they cost least.
        return ops.relu(ops.concatenate(maxima, -1) + self.bias)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> None:
        return None

    def compute_output_spec(self, inputs: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        width = len(self.widths) * self.filters
        return keras.KerasTensor((inputs.shape[0], width), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters, "widths": self.widths}


def best_windows(inputs: Tensor, responses: Tensor, width: int) -> Tensor:
    """What each filter read where it responded most: `(batch, filters, width, ...)` of `inputs`."""
    batch, length = ops.shape(inputs)[:2]
    starts = (
        cpu_kernels.best_positions(responses) + length * ops.arange(batch, dtype="int32")[:, None]
    )
    positions = ops.reshape(inputs, (-1, *inputs.shape[2:]))
    return cpu_kernels.take(positions, starts[:, :, None] + ops.arange(width))
