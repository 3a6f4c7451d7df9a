"""Writing an ONNX graph as Python expressions. Importing this needs the `onnx` extra."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = {"": 18, "ai.onnx.ml": 2}
IR_VERSION = 8


@dataclass
class _Scope:
    """The graph, or the branch or loop body in it, that new nodes go into."""

    numbers: Iterator[int]
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: dict[Any, onnx.TensorProto] = field(default_factory=dict)


_scope: ContextVar[_Scope] = ContextVar("scope")


def _binary(kind: str, result: Any = None, for_bools: str = "") -> Any:
    def method(self: "Value", other: Any) -> "Value":
        chosen = for_bools if for_bools and self.dtype == bool else kind
        return op(chosen, self, constant(other, self.dtype), dtype=result)

    return method


@dataclass(frozen=True)
class Value:
    """A tensor in the graph. An operator adds a node, and gives a Python number the same type."""

    name: str
    dtype: np.dtype[Any]

    __add__, __sub__, __mul__ = _binary("Add"), _binary("Sub"), _binary("Mul")
    __truediv__, __mod__, __matmul__ = _binary("Div"), _binary("Mod"), _binary("MatMul")
    __and__ = _binary("BitwiseAnd", for_bools="And")
    __or__ = _binary("BitwiseOr", for_bools="Or")
    __xor__ = _binary("BitwiseXor", for_bools="Xor")
    __lt__, __le__ = _binary("Less", bool), _binary("LessOrEqual", bool)
    __gt__, __ge__ = _binary("Greater", bool), _binary("GreaterOrEqual", bool)
    equals, at_most, at_least = _binary("Equal", bool), _binary("Min"), _binary("Max")

    def __invert__(self) -> "Value":
        return op("Not", self)

    def __rshift__(self, bits: Any) -> "Value":
        return op("BitShift", self, constant(bits, self.dtype), direction="RIGHT")

    def __lshift__(self, bits: Any) -> "Value":
        return op("BitShift", self, constant(bits, self.dtype), direction="LEFT")

    def __getitem__(self, key: slice | tuple[slice, ...]) -> "Value":
        """Slices the last axis that is named. A bound is a number, or a vector of one number."""
        *before, part = key if isinstance(key, tuple) else (key,)
        start, stop = part.start or 0, np.iinfo(np.int64).max if part.stop is None else part.stop
        bounds = [x if isinstance(x, Value) else [x] for x in (start, stop)]
        return op("Slice", self, *bounds, [len(before)], [part.step or 1])

    def astype(self, dtype: Any) -> "Value":
        return op("Cast", self, to=_code(dtype), dtype=dtype)

    def reshape(self, *shape: int) -> "Value":
        """A 0 keeps the length that the axis has."""
        return op("Reshape", self, shape)


def constant(value: Any, dtype: Any = None) -> Value:
    """An array as a part of the graph. A `Value` stays as it is."""
    if isinstance(value, Value):
        return value
    array, scope = np.asarray(value, dtype), _scope.get()
    key = array.dtype, array.shape, array.tobytes()
    if key not in scope.constants:
        scope.constants[key] = numpy_helper.from_array(array, _fresh("constant", array.dtype).name)
    return Value(scope.constants[key].name, array.dtype)


def op(kind: str, *inputs: Any, dtype: Any = None, **attributes: Any) -> Value:
    """Add a node with one output, which by default has the type of the first input."""
    return ops(kind, inputs, [dtype or constant(inputs[0]).dtype], **attributes)[0]


def ops(kind: str, inputs: Sequence[Any], dtypes: Sequence[Any], **attributes: Any) -> list[Value]:
    """Add a node with an output of each of `dtypes`. An input that is `None` is left out."""
    names = ["" if each is None else constant(each).name for each in inputs]
    outputs = [_fresh(kind, dtype) for dtype in dtypes]
    attributes.setdefault("name", outputs[0].name)
    _scope.get().nodes.append(
        helper.make_node(kind, names, [each.name for each in outputs], **attributes)
    )
    return outputs


def when(
    condition: Value, then: Callable[[], Sequence[Any]], otherwise: Callable[[], Sequence[Any]]
) -> list[Value]:
    """The results of one of two functions. The other one's nodes do not run."""
    first, dtypes = _subgraph(then, [])
    second, _ = _subgraph(otherwise, [])
    return ops("If", [condition], dtypes, then_branch=first, else_branch=second)


def repeat(times: Any, step: Callable[..., Sequence[Value]], *start: Value) -> list[Value]:
    """Call `step(number, *state)` again and again, each time with what it last returned."""
    number, going = _fresh("number", np.int64), _fresh("going", bool)
    state = [_fresh("state", each.dtype) for each in start]
    inputs = [_info(number, []), _info(going, []), *map(_info, state)]
    body, _ = _subgraph(lambda: [going, *step(number, *state)], inputs)
    return ops("Loop", [times, True, *start], [each.dtype for each in start], body=body)


def build(
    function: Callable[..., dict[str, tuple[Value, list[Any]]]],
    inputs: dict[str, tuple[Any, list[Any]]],
    opsets: dict[str, int] = OPSETS,
) -> onnx.ModelProto:
    """A model of a function. Each input is a type and a shape, and each output a value and one."""
    with _inside(_Scope(itertools.count())) as scope:
        given = {name: Value(name, np.dtype(dtype)) for name, (dtype, _) in inputs.items()}
        outputs = []
        for name, (value, shape) in function(*given.values()).items():
            scope.nodes.append(helper.make_node("Identity", [value.name], [name], name))
            outputs.append(_info(Value(name, value.dtype), shape))
    infos = [_info(given[name], shape) for name, (_, shape) in inputs.items()]
    graph = helper.make_graph(
        scope.nodes, "classifier", infos, outputs, [*scope.constants.values()]
    )
    versions = [helper.make_opsetid(*each) for each in opsets.items()]
    return helper.make_model(graph, opset_imports=versions, ir_version=IR_VERSION)


def _subgraph(
    function: Callable[[], Sequence[Any]], inputs: list[onnx.ValueInfoProto]
) -> tuple[onnx.GraphProto, list[np.dtype[Any]]]:
    with _inside(_Scope(_scope.get().numbers)) as scope:
        results = [constant(each) for each in function()]
        # ONNX wants each output of a subgraph to come from one of its own nodes.
        own = {name for node in scope.nodes for name in node.output}
        results = [x if x.name in own else op("Identity", x) for x in results]
    name, outputs = f"graph_{next(scope.numbers)}", list(map(_info, results))
    graph = helper.make_graph(scope.nodes, name, inputs, outputs, [*scope.constants.values()])
    return graph, [each.dtype for each in results]


@contextlib.contextmanager
def _inside(scope: _Scope) -> Iterator[_Scope]:
    token = _scope.set(scope)
    try:
        yield scope
    finally:
        _scope.reset(token)


def _fresh(kind: str, dtype: Any) -> Value:
    return Value(f"{kind}_{next(_scope.get().numbers)}", np.dtype(dtype))


def _code(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _info(value: Value, shape: list[Any] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(value.name, _code(value.dtype), shape)
