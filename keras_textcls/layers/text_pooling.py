"""From features at each position to one vector for the text."""

import math
from typing import Any

import keras
from keras import ops

from keras_textcls.layers.masking import Tensor, zero_padding

MODES = ("max", "mean", "max_mean", "flatten")
_SIGNED_MODES = ("first", "signed_max")


@keras.saving.register_keras_serializable(package="keras_textcls")
class TextPooling(keras.layers.Layer):
    """Reduces `(batch, length, features)` to `(batch, width)`.

    Masking: padded positions are skipped, and an empty text gives zeros. The mask ends here.

    Args:
        mode: `"max"`, `"mean"`, `"max_mean"` (both, side by side) or `"flatten"`. A transformer
            may also use `"first"`, or `"signed_max"`, which is the same as `"max"`.
        length: For `"flatten"`, the positions to pad or cut to. Padding only here lets all the
            layers before work at the length of the batch's longest text.
        padding_value: What a padded position counts as in the maximum, in place of being skipped.
            A layer that was saved before version 0.3 has 0.

    Example:
        >>> TextPooling("max_mean")(keras.Input((None, 25))).shape
        (None, 50)
    """

    def __init__(
        self,
        mode: str = "max",
        length: int | None = None,
        padding_value: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if mode not in MODES + _SIGNED_MODES:
            raise ValueError(f"There is no pooling {mode!r}; choose one of {', '.join(MODES)}.")
        if mode == "flatten" and not length:
            raise ValueError("A flattened head needs a fixed length; give the longest text's.")
        self.mode = mode
        self.length = length
        self.padding_value = padding_value

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        features = zero_padding(inputs, mask)
        if self.mode == "flatten":
            features = ops.pad(features, [(0, 0), (0, self.length), (0, 0)])[:, : self.length]
            return ops.reshape(features, (-1, self.compute_output_shape(inputs.shape)[1]))
        if self.mode == "first":
            return features[:, 0]
        pooled = []
        if "max" in self.mode:
            pooled.append(self._maximum(features, mask))
        if "mean" in self.mode:
            real = ops.ones_like(features[..., 0]) if mask is None else mask
            count = ops.sum(ops.cast(real, features.dtype), 1, keepdims=True)
            pooled.append(ops.sum(features, 1) / ops.maximum(count, 1))
        return ops.concatenate(pooled, -1)

    def _maximum(self, features: Tensor, mask: Tensor | None) -> Tensor:
        if mask is None:
            return ops.max(features, 1)
        padding = -math.inf if self.padding_value is None else self.padding_value
        # An empty text keeps its zeros.
        counted = ops.logical_or(mask, ops.logical_not(ops.any(mask, 1, keepdims=True)))
        return ops.max(
            features + ops.cast(ops.where(counted, 0.0, padding), features.dtype)[..., None], 1
        )

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        copies = {"flatten": self.length, "max_mean": 2}.get(self.mode, 1)
        return input_shape[0], copies * input_shape[-1]

    def get_config(self) -> dict[str, Any]:
        names = ["mode", "length", "padding_value"]
        return super().get_config() | {name: getattr(self, name) for name in names}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "TextPooling":
        released = {"padding_value": None if config["mode"] == "signed_max" else 0.0}
        return super().from_config(released | config)
