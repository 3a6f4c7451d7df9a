"""The whole graph: its inputs, the blend of `models.decision`, and its outputs."""

from typing import Any

import numpy as np
import onnx

from keras_textcls.models.decision import NEVER
from keras_textcls.models.dense_cnn import DENSE_CNN
from keras_textcls.models.text_model import TextModel
from keras_textcls.models.wide_network import WIDE
from keras_textcls.onnx_builder import Value, build, op, ops, when
from keras_textcls.serving.frozen import Frozen
from keras_textcls.serving.onnx_graph import arrays, linear
from keras_textcls.serving.onnx_graph.encoding import Encoded, encode
from keras_textcls.serving.onnx_graph.layers import ACTIVATIONS, RENDERERS
from keras_textcls.serving.onnx_graph.network import with_network
from keras_textcls.serving.onnx_graph.normalizing import FOLDS


def check_supported(model: TextModel) -> None:
    """Refuse, by name, what the graph cannot hold."""
    network, advice = model.network, "Export it as a SavedModel"
    others = [type(layer).__name__ for layer in network.layers if type(layer) not in RENDERERS]
    activations = [x.activation.__name__ for x in network.layers if hasattr(x, "activation")]
    if model.architecture.has_backbone:
        what = "a pretrained transformer"
        advice += ", or train a small model with this one as its teacher"
    elif model.architecture not in (DENSE_CNN, WIDE):
        what = f"a network of your own ({network.name})"
    elif others:
        what = f"the layer {others[0]}"
    elif unknown := set(activations).difference(ACTIVATIONS):
        what = f"the activation {min(unknown)}"
    elif model.encoder.tokenizer not in FOLDS or not getattr(model.linear, "by_word", True):
        what = "the tokenizer or the linear branch of a model from the first release"
        advice += ", or train it again with this release"
    else:
        return
    raise ValueError(f"An ONNX file cannot hold {what}. {advice}.")


def render(frozen: Frozen) -> onnx.ModelProto:
    model = frozen.model

    def answers(data: Value, lengths: Value) -> dict[str, tuple[Value, list[Any]]]:
        # An empty batch gets one empty text. With none, TopK crashes ONNX Runtime 1.22.
        count = arrays.shape(lengths)
        lengths = arrays.padded(lengths, 0, 1)[: count.at_least(1)]
        texts = encode(data, lengths, model.encoder, model.id_names)
        logits = _logits(texts, arrays.shape(lengths), frozen)
        if texts.places is not None:
            logits = arrays.rows(logits, texts.places)
        if (offsets := model.decision.class_offsets.numpy()).any():
            logits += offsets
        if bend := model.decision.bend.numpy():
            centred = logits - arrays.reduced("Mean", logits, 1, keepdims=True)
            logits = centred / op("Sqrt", op("Sqrt", centred * centred * bend + 1))
        if (members := model.decision.members) is not None:
            padded = arrays.padded(logits, 0, 1, axis=1, value=-int(NEVER))
            logits = arrays.reduced("LogSumExp", arrays.rows(padded, members, axis=1), 2)
        return _answers(op("Sigmoid" if model.multi_label else "Softmax", logits[:count]), model)

    return build(answers, {"bytes": (np.uint8, ["bytes"]), "lengths": (np.int64, ["batch"])})


def _logits(texts: Encoded, count: Value, frozen: Frozen) -> Value:
    model, decision = frozen.model, frozen.model.decision
    margins, hashes = (None, None) if model.linear is None else linear.margins(texts, frozen)
    if margins is not None and decision.exits_some:
        bound, scale = decision.exit.numpy()
        best, _ = ops("TopK", [margins, [2]], [np.float32, np.int64])
        unsure, logits = arrays.places_of(best @ [1, -1] < bound), margins * scale
    else:
        unsure = arrays.arange(op("Squeeze", count))
        logits = arrays.filled(arrays.joined([count, [decision.columns]]), 0, np.float32)

    def blend(scores: Value, rows: Value) -> Value:
        of_network, of_linear = decision.scales.numpy()
        total = scores * of_network + decision.offset.numpy()
        return total if margins is None else total + arrays.rows(margins, rows) * of_linear

    def run() -> list[Value]:
        return [with_network(model, texts.ids(hashes), unsure, logits, blend)]

    return when(arrays.size(unsure) > 0, run, lambda: [logits])[0]


def _answers(probabilities: Value, model: TextModel) -> dict[str, tuple[Value, list[Any]]]:
    """As `Targets.answers` gives them. A rule that the model does not use adds no ops."""
    decision, exclusive = model.decision, model.targets.exclusive
    favour, flag_from, bars = decision.favour.numpy(), decision.flag_from.numpy(), decision.bars()
    ranks = probabilities * favour if exclusive and (favour != 1).any() else probabilities
    if exclusive and (flag_from < NEVER).any():
        ratios = probabilities / flag_from
        flagged = arrays.reduced("Max", ratios, 1, keepdims=True) >= 1
        ranks = op("Where", flagged, ratios, ranks, dtype=np.float32)
    index = op("ArgMax", ranks, axis=1, keepdims=0, dtype=np.int64)
    confidence = op("GatherElements", probabilities, arrays.column(index), axis=1).reshape(-1)
    names = np.array([str(name) for name in model.class_names], object)
    one: list[Any] = ["batch"]
    every = [*one, model.num_classes]
    answers = {
        "probabilities": (probabilities, every),
        "label": (arrays.rows(names, index), one),
        "confidence": (confidence, one),
    }
    if exclusive:
        return answers | {"accepted": (confidence >= arrays.take(bars, index), one)}
    selected = probabilities >= bars
    accepted = arrays.reduced("Sum", selected.astype(np.float32), 1) > 0
    return answers | {"accepted": (accepted, one), "selected": (selected, every)}
