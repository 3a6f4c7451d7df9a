"""One block of a BERT-like encoder."""

import math
from typing import Any

import keras
from keras import ops

from keras_textcls.layers import cpu_kernels
from keras_textcls.layers.masking import Tensor

_ACTIVATIONS = {
    "gelu": lambda x: 0.5 * x * (1 + ops.erf(x * math.sqrt(0.5))),
    "tanh_gelu": lambda x: x * ops.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x)),
    "relu": ops.relu,
    "silu": lambda x: x * ops.sigmoid(x),
}


@keras.saving.register_keras_serializable(package="keras_textcls")
class TransformerBlock(keras.layers.Layer):
    """Self-attention and a feed-forward layer, each added to its input and then normalised.

    On a CPU it leaves out the padding, and works on a batch's real positions as one matrix.

    Input and output: `(batch, length, features)`.

    Masking: padded positions are not attended to, and the mask is passed on.

    Args:
        heads: Of the attention.
        inner_units: Of the feed-forward layer.
        epsilon: Added to the variance in normalising.
        activation: Of the feed-forward layer: `"gelu"`, `"tanh_gelu"`, `"relu"` or `"silu"`.
    """

    def __init__(
        self,
        heads: int,
        inner_units: int,
        epsilon: float = 1e-12,
        activation: str = "gelu",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.heads = heads
        self.inner_units = inner_units
        self.epsilon = epsilon
        self.activation = activation
        self.supports_masking = True

    def build(self, input_shape: Any) -> None:
        width, inner = input_shape[-1], self.inner_units
        sizes = dict.fromkeys(["query", "key", "value", "attended"], (width, width))
        sizes |= {"inner": (width, inner), "outer": (inner, width)}
        self.kernels, self.biases, self.gammas, self.betas = {}, {}, {}, {}
        for name, shape in sizes.items():
            self.kernels[name] = self.add_weight(shape, "zeros", name=f"{name}_kernel")
            self.biases[name] = self.add_weight(shape[1:], "zeros", name=f"{name}_bias")
        for name in ("attended", "outer"):
            self.gammas[name] = self.add_weight((width,), "ones", name=f"{name}_gamma")
            self.betas[name] = self.add_weight((width,), "zeros", name=f"{name}_beta")

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        batch, length, width = ops.shape(inputs)
        size = width // self.heads
        pack, unpack = cpu_kernels.packing(mask, batch * length)
        rows = pack(ops.reshape(inputs, (-1, width)))

        def by_head(name: str) -> Tensor:
            split = ops.reshape(unpack(self._dense(rows, name)), (batch, length, self.heads, size))
            return ops.transpose(split, (0, 2, 1, 3))

        scores = ops.matmul(by_head("query"), ops.transpose(by_head("key"), (0, 1, 3, 2)))
        scores = scores * size**-0.5
        if mask is not None:
            scores += (ops.cast(mask, scores.dtype)[:, None, None] - 1) * 1e4
        attended = ops.transpose(ops.matmul(ops.softmax(scores), by_head("value")), (0, 2, 1, 3))
        rows = self._added(rows, pack(ops.reshape(attended, (-1, width))), "attended")
        inner = _ACTIVATIONS[self.activation](self._dense(rows, "inner"))
        rows = self._added(rows, inner, "outer")
        return ops.reshape(unpack(rows), (batch, length, width))

    def _dense(self, rows: Tensor, name: str) -> Tensor:
        return ops.matmul(rows, self.kernels[name]) + self.biases[name]

    def _added(self, rows: Tensor, features: Tensor, name: str) -> Tensor:
        total = rows + self._dense(features, name)
        return normalized(total, self.epsilon) * self.gammas[name] + self.betas[name]

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return tuple(input_shape)

    def get_config(self) -> dict[str, Any]:
        names = ["heads", "inner_units", "epsilon", "activation"]
        return super().get_config() | {name: getattr(self, name) for name in names}


def normalized(features: Tensor, epsilon: float) -> Tensor:
    """To a mean of 0 and a variance of 1 over the last axis, worked out in 32 bits."""
    wide = ops.cast(features, "float32")
    centred = wide - ops.mean(wide, -1, keepdims=True)
    variance = ops.mean(ops.square(centred), -1, keepdims=True)
    return ops.cast(centred * ops.rsqrt(variance + epsilon), features.dtype)
