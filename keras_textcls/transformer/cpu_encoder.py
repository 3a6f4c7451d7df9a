"""A frozen backbone in ONNX Runtime, whose 8-bit matrix products are the fastest way on a CPU.

It takes texts of one length at a time, so there is no padding. Each piece's features are rounded
on a scale of their own, so a text's vector does not depend on the texts that come with it.
"""

import importlib.util
import itertools
from typing import Any

import numpy as np
import scipy

from keras_textcls.data import import_extra
from keras_textcls.transformer.network import Backbone

WEIGHT_LEVELS = 63
"""Weights use 7 of their 8 bits. With all 8, sums overflow on CPUs that have only AVX2."""
MOST_ERROR = 0.2
"""The error allowed for 8 bits, as a share of how far texts' vectors lie from their mean."""
_CONTRIB = "com.microsoft"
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


def is_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("onnx", "onnxruntime"))


class CpuEncoder:
    """From `(texts, length)` of a `PieceEncoder`'s ids, none of them padding, to vectors.

    One call uses one core, and several threads may call at once.

    Args:
        sizes: With the `feature_sizes` of a 32-bit encoder, this one computes in 8 bits.
    """

    def __init__(self, backbone: Backbone, sizes: Sizes | None = None) -> None:
        runtime = import_extra("onnxruntime", "pretrained")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        model = _Graph(backbone, sizes).model()
        self._session = runtime.InferenceSession(model, options, ["CPUExecutionProvider"])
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


class _Graph:
    """The norm of a `PositionEmbedding` and then the `TransformerBlock`s, as ONNX nodes.

    Its first output is the last block's states. In 32 bits, each product's input is an output too.
    """

    def __init__(self, backbone: Backbone, sizes: Sizes | None) -> None:
        self._onnx = import_extra("onnx", "pretrained")
        self._backbone, self._sizes = backbone, sizes and iter(sizes)
        self._features: list[str] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names = (f"v{number}" for number in itertools.count())

    def model(self) -> bytes:
        backbone, helper = self._backbone, self._onnx.helper
        norm = backbone.positions[1:]
        states = self._node("LayerNormalization", "inputs", *norm, epsilon=backbone.epsilon)
        for weights in backbone.blocks:
            states = self._block(states, weights)
        inputs, *outputs = (
            helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, [None] * 3)
            for name in ("inputs", states, *self._features)
        )
        graph = helper.make_graph(self._nodes, "encoder", [inputs], outputs, self._constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()
        )

    def _block(self, states: str, weights: dict[str, np.ndarray]) -> str:
        def added(states: str, features: str, part: str) -> str:
            (product,) = self._products(features, weights[f"{part}_kernel"])
            rest = (weights[f"{part}_{kind}"] for kind in ("gamma", "beta", "bias"))
            settings = {"domain": _CONTRIB, "epsilon": self._backbone.epsilon}
            return self._node("SkipLayerNormalization", product, states, *rest, **settings)

        parts = ("query", "key", "value")
        products = self._products(states, *(weights[f"{part}_kernel"] for part in parts))
        biased = (
            self._node("Add", product, weights[f"{part}_bias"])
            for product, part in zip(products, parts, strict=True)
        )
        heads = self._backbone.heads
        attended = self._node("MultiHeadAttention", *biased, domain=_CONTRIB, num_heads=heads)
        states = added(states, attended, "attended")
        (inner,) = self._products(states, weights["inner_kernel"])
        return added(states, self._activated(inner, weights["inner_bias"]), "outer")

    def _activated(self, product: str, bias: np.ndarray) -> str:
        activation = self._backbone.activation
        if fused := {"gelu": "BiasGelu", "tanh_gelu": "FastGelu"}.get(activation):
            return self._node(fused, product, bias, domain=_CONTRIB)
        total = self._node("Add", product, bias)
        if activation == "relu":
            return self._node("Relu", total)
        return self._node("Mul", total, self._node("Sigmoid", total))

    def _products(self, features: str, *kernels: np.ndarray) -> list[str]:
        """The features times each kernel."""
        if not self._sizes:
            self._features.append(features)
            return [self._node("MatMul", features, kernel) for kernel in kernels]
        node, step, zero = self._node, np.float32(1 / 127), np.uint8(128)
        scales = _evening_scales(next(self._sizes), np.concatenate(kernels, 1))
        features = node("Mul", features, 1 / scales)
        largest = node("ReduceMax", node("Abs", features), np.array([-1]))
        rounded = node("QuantizeLinear", node("Div", features, largest), step, zero)
        products = []
        for kernel in (kernel * scales[:, None] for kernel in kernels):
            steps = np.abs(kernel).max(0).clip(1e-12) / np.float32(WEIGHT_LEVELS)
            levels = np.rint(kernel / steps).astype(np.int8)
            arguments = rounded, levels, step, steps, zero
            product = node("MatMulIntegerToFloat", *arguments, domain=_CONTRIB)
            products.append(node("Mul", product, largest))
        return products

    def _node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, whose inputs are other nodes' names or arrays, and return its name."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = next(self._names)
        self._nodes.append(self._onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, values: Any) -> str:
        name = next(self._names)
        self._constants.append(self._onnx.numpy_helper.from_array(np.asarray(values), name))
        return name


def _evening_scales(sizes: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """What to divide each feature by, and multiply its weights by, so that both round well.

    A few features are far larger than the others, which would then get only a few levels. This
    moves half of that imbalance into the weights. The floor is for features that happened to be
    small in the probes.
    """
    weights = np.sqrt((kernel**2).mean(1))
    ratios = (sizes + 0.3 * sizes.mean() + 1e-9) / (weights + 0.01 * weights.mean() + 1e-9)
    return np.asarray(np.sqrt(ratios), np.float32)
