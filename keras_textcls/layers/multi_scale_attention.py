"""The multi-scale feature attention of Wang, Huang and Deng (2018), equations 4 to 6."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_textcls.layers.masking import Tensor, shared_mask, zero_padding


@keras.saving.register_keras_serializable(package="keras_textcls")
class MultiScaleAttention(keras.layers.Layer):
    """At each position, a weighted sum of the scales, with weights chosen by a small MLP.

    The MLP reads one number a scale: the paper's sum of the features, divided by their count.
    That is the same family of functions, and keeps the softmax from saturating at the start.
    Larger or standardised inputs make the weights vary more, and the network no more accurate.

    Input: a list of `(batch, length, features)` tensors, one a scale.
    Output: `(batch, length, features)`. Called with `return_attention_scores=True`, also the
    weights, `(batch, length, scales)`.

    Masking: padded positions come out as zeros, and the mask is passed on.

    Args:
        hidden_units: Widths of the MLP's hidden layers.

    Example:
        >>> scales = [keras.Input((None, 128)) for _ in range(5)]
        >>> features, weights = MultiScaleAttention()(scales, return_attention_scores=True)
        >>> features.shape, weights.shape
        ((None, None, 128), (None, None, 5))
    """

    def __init__(self, hidden_units: Sequence[int] = (64, 32), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden_units = tuple(hidden_units)

    def build(self, input_shape: Any) -> None:
        if not all(isinstance(shape, list | tuple) for shape in input_shape):
            raise ValueError("MultiScaleAttention takes a list of tensors, one for each scale.")
        if len({shape[-1] for shape in input_shape}) != 1:
            raise ValueError(f"All scales need the same number of features, not {input_shape}.")
        widths = [len(input_shape), *self.hidden_units, len(input_shape)]
        self.mlp = []
        for depth, units in enumerate(widths[1:]):
            activation = "relu" if depth < len(self.hidden_units) else None
            layer = keras.layers.Dense(
                units, activation, dtype=self.dtype_policy, name=f"mlp_{depth + 1}"
            )
            layer.build((None, widths[depth]))
            self.mlp.append(layer)

    def call(
        self, inputs: list[Tensor], mask: Any = None, return_attention_scores: bool = False
    ) -> Any:
        # Not ops.mean, which in float16 forces XLA.
        descriptors = ops.stack([ops.sum(scale, -1) for scale in inputs], -1) / inputs[0].shape[-1]
        scores = ops.reshape(descriptors, (-1, len(inputs)))
        for layer in self.mlp:
            scores = layer(scores)
        weights = ops.reshape(ops.softmax(scores), ops.shape(descriptors))
        weights = zero_padding(weights, shared_mask(mask))
        shares = ops.split(weights, len(inputs), -1)
        parts = [share * scale for share, scale in zip(shares, inputs, strict=True)]
        attended = sum(parts[1:], parts[0])
        return (attended, weights) if return_attention_scores else attended

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Tensor | None:
        return shared_mask(previous_mask)

    def compute_output_spec(
        self, inputs: list[Tensor], mask: Any = None, return_attention_scores: bool = False
    ) -> Any:
        attended = keras.KerasTensor(inputs[0].shape, self.compute_dtype)
        weights = keras.KerasTensor((*inputs[0].shape[:-1], len(inputs)), self.compute_dtype)
        return (attended, weights) if return_attention_scores else attended

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"hidden_units": self.hidden_units}
