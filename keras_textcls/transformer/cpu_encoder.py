"""A frozen backbone in ONNX Runtime, whose 8-bit matrix products are the fastest way on a CPU.

It takes texts of one length at a time, so there is no padding. Each piece's features are rounded
on a scale of their own, so a text's vector does not depend on the texts that come with it.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime
import scipy

from keras_textcls.onnx_builder import OPSETS, Value, build, op
from keras_textcls.transformer.network import Backbone

WEIGHT_LEVELS = 63
"""Weights use 7 of their 8 bits. With all 8, sums overflow on CPUs that have only AVX2."""
MOST_ERROR = 0.2
"""The error allowed for 8 bits, as a share of how far texts' vectors lie from their mean."""
_CONTRIB = "com.microsoft"
_fused = functools.partial(op, domain=_CONTRIB, dtype=np.float32)
"""Adds one of ONNX Runtime's own nodes."""
_POOLINGS: dict[str, Any] = {
    "mean": np.mean,
    "signed_max": np.max,
    "first": lambda states, axis: states[:, 0],
}
_AFTER_DENSE: dict[str, Any] = {
    "linear": lambda x: x,
    "tanh": np.tanh,
    "relu": lambda x: x.clip(0),
    "sigmoid": lambda x: scipy.special.expit(x),
}

Sizes = list[np.ndarray]


class CpuEncoder:
    """From `(texts, length)` of a `PieceEncoder`'s ids, none of them padding, to vectors.

    One call uses one core, and several threads may call at once.

    Args:
        sizes: With the `feature_sizes` of a 32-bit encoder, this one computes in 8 bits.
    """

    def __init__(self, backbone: Backbone, sizes: Sizes | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = _graph(backbone, sizes)
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._backbone = backbone

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        backbone, states = self._backbone, self._outputs(ids, slice(1))[0]
        vectors = _POOLINGS[backbone.pooling](states, 1)
        for kernel, bias, activation in backbone.projections:
            vectors = _AFTER_DENSE[activation](vectors @ kernel + bias)
        if backbone.unit_length:
            vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        return np.array(vectors, np.float32)

    def feature_sizes(self, probes: list[np.ndarray]) -> Sizes:
        """For each matrix product in turn, the root mean square of each of its input features."""
        runs = zip(*(self._outputs(ids, slice(1, None)) for ids in probes), strict=True)
        return [np.sqrt(np.mean([(x**2).mean((0, 1)) for x in each], 0)) for each in runs]

    def _outputs(self, ids: np.ndarray, which: slice) -> list[np.ndarray]:
        inputs = self._backbone.tokens[ids - 1] + self._backbone.positions[0][: ids.shape[1]]
        names = [output.name for output in self._session.get_outputs()[which]]
        return list(self._session.run(names, {"inputs": inputs}))


def fastest_faithful(backbone: Backbone, probes: list[np.ndarray]) -> CpuEncoder:
    """In 8 bits, unless that moves the vectors of these ids too far, as outsized features can."""
    exact = CpuEncoder(backbone)
    rounded = CpuEncoder(backbone, exact.feature_sizes(probes))
    true, near = (np.concatenate([encode(ids) for ids in probes]) for encode in (exact, rounded))
    error = np.linalg.norm(near - true) / np.linalg.norm(true - true.mean(0))
    return rounded if error <= MOST_ERROR else exact


def _graph(backbone: Backbone, sizes: Sizes | None) -> bytes:
    """The norm of a `PositionEmbedding` and then the `TransformerBlock`s, as an ONNX model.

    Its first output is the last block's states. In 32 bits, each product's input is an output too.
    """
    factors: list[Value] = []
    each_size = iter(sizes or ())

    def products(features: Value, *kernels: np.ndarray) -> list[Value]:
        if sizes:
            return _rounded_products(features, kernels, next(each_size))
        factors.append(features)
        return [features @ kernel for kernel in kernels]

    def added(states: Value, features: Value, weights: dict[str, np.ndarray], part: str) -> Value:
        (product,) = products(features, weights[f"{part}_kernel"])
        rest = (weights[f"{part}_{kind}"] for kind in ("gamma", "beta", "bias"))
        return _fused("SkipLayerNormalization", product, states, *rest, epsilon=backbone.epsilon)

    def encode(inputs: Value) -> dict[str, tuple[Value, list[Any]]]:
        states = op("LayerNormalization", inputs, *backbone.positions[1:], epsilon=backbone.epsilon)
        parts = ("query", "key", "value")
        for weights in backbone.blocks:
            found = products(states, *(weights[f"{part}_kernel"] for part in parts))
            biased = (x + weights[f"{part}_bias"] for x, part in zip(found, parts, strict=True))
            attended = _fused("MultiHeadAttention", *biased, num_heads=backbone.heads)
            states = added(states, attended, weights, "attended")
            (inner,) = products(states, weights["inner_kernel"])
            inner = _activated(inner, weights["inner_bias"], backbone.activation)
            states = added(states, inner, weights, "outer")
        return {f"output_{n}": (x, [None] * 3) for n, x in enumerate([states, *factors])}

    model = build(encode, {"inputs": (np.float32, [None] * 3)}, OPSETS | {_CONTRIB: 1})
    return bytes(model.SerializeToString())


def _activated(product: Value, bias: np.ndarray, activation: str) -> Value:
    if fused := {"gelu": "BiasGelu", "tanh_gelu": "FastGelu"}.get(activation):
        return _fused(fused, product, bias)
    total = product + bias
    return op("Relu", total) if activation == "relu" else total * op("Sigmoid", total)


def _rounded_products(
    features: Value, kernels: Sequence[np.ndarray], sizes: np.ndarray
) -> list[Value]:
    """The features times each kernel, in 8 bits."""
    step, zero = np.float32(1 / 127), np.uint8(128)
    scales = _evening_scales(sizes, np.concatenate(kernels, 1))
    features = features * (1 / scales)
    largest = op("ReduceMax", op("Abs", features), [-1])
    rounded = op("QuantizeLinear", features / largest, step, zero, dtype=np.uint8)
    products = []
    for kernel in (kernel * scales[:, None] for kernel in kernels):
        steps = np.abs(kernel).max(0).clip(1e-12) / np.float32(WEIGHT_LEVELS)
        levels = np.rint(kernel / steps).astype(np.int8)
        product = _fused("MatMulIntegerToFloat", rounded, levels, step, steps, zero)
        products.append(product * largest)
    return products


def _evening_scales(sizes: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """What to divide each feature by, and multiply its weights by, so that both round well.

    A few features are far larger than the others, which would then get only a few levels. This
    moves half of that imbalance into the weights. The floor is for features that happened to be
    small in the probes.
    """
    weights = np.sqrt((kernel**2).mean(1))
    ratios = (sizes + 0.3 * sizes.mean() + 1e-9) / (weights + 0.01 * weights.mean() + 1e-9)
    return np.asarray(np.sqrt(ratios), np.float32)
