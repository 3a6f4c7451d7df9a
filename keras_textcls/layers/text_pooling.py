"""From features at each position to one vector for the text."""

from typing import Any

import keras
from keras import ops

from keras_textcls.layers.masking import Tensor, zero_padding

MODES = ("max", "mean", "max_mean", "flatten")
_SIGNED_MODES = ("first", "signed_max")


@keras.saving.register_keras_serializable(package="keras_textcls")
class TextPooling(keras.layers.Layer):
    """Reduces `(batch, length, features)` of non-negative features to `(batch, width)`.

    Masking: padded positions count as zeros, so an empty text gives zeros. The mask ends here.

    Args:
        mode: `"max"`, `"mean"`, `"max_mean"` (both, side by side) or `"flatten"`. A
            transformer, whose features have either sign, may also use `"first"` or `"signed_max"`.
        length: For `"flatten"`, the positions to pad or cut to. Padding only here lets all the
            layers before work at the length of the batch's longest text.

    Example:
        >>> TextPooling("max_mean")(keras.Input((None, 25))).shape
        (None, 50)
    """

    def __init__(self, mode: str = "max", length: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if mode not in MODES + _SIGNED_MODES:
            raise ValueError(f"There is no pooling {mode!r}; choose one of {', '.join(MODES)}.")
        if mode == "flatten" and not length:
            raise ValueError("A flattened head needs a fixed length; give the longest text's.")
        self.mode = mode
        self.length = length

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        features = zero_padding(inputs, mask)
        if self.mode == "flatten":
            features = ops.pad(features, [(0, 0), (0, self.length), (0, 0)])[:, : self.length]
            return ops.reshape(features, (-1, self.compute_output_shape(inputs.shape)[1]))
        if self.mode == "first":
            return features[:, 0]
        if self.mode == "signed_max" and mask is not None:
            return ops.max(ops.where(mask[..., None], features, features[:, :1]), 1)
        pooled = []
        if "max" in self.mode:
            pooled.append(ops.max(features, 1))
        if "mean" in self.mode:
            real = ops.ones_like(features[..., 0]) if mask is None else mask
            count = ops.sum(ops.cast(real, features.dtype), 1, keepdims=True)
            pooled.append(ops.sum(features, 1) / ops.maximum(count, 1))
        return ops.concatenate(pooled, -1)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        copies = {"flatten": self.length, "max_mean": 2}.get(self.mode, 1)
        return input_shape[0], copies * input_shape[-1]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"mode": self.mode, "length": self.length}
