"""Reading an encoder's safetensors files, and giving the tensors our layers' names."""

import re
from typing import Any

import numpy as np

from keras_textcls.data import import_extra
from keras_textcls.transformer import hub

_BERT_BLOCK = {
    "query": ("attention.self.query", None),
    "key": ("attention.self.key", None),
    "value": ("attention.self.value", None),
    "attended": ("attention.output.dense", "attention.output.LayerNorm"),
    "inner": ("intermediate.dense", None),
    "outer": ("output.dense", "output.LayerNorm"),
}
"""For each part of a `TransformerBlock`, the files' names of its dense layer and its norm."""
_DISTILBERT_BLOCK = {
    "query": ("attention.q_lin", None),
    "key": ("attention.k_lin", None),
    "value": ("attention.v_lin", None),
    "attended": ("attention.out_lin", "sa_layer_norm"),
    "inner": ("ffn.lin1", None),
    "outer": ("ffn.lin2", "output_layer_norm"),
}
_TASK_PREFIX = re.compile(r"^(bert|distilbert|roberta)\.")
"""A model that was saved with a head for some task has its encoder under one of these."""


class Tensors:
    """The tensors of the safetensors files in one folder of a backbone, read when asked for."""

    def __init__(self, files: hub.Files, folder: str) -> None:
        safetensors = import_extra("safetensors", "pretrained")
        self._backbone = files.name
        self._places: dict[str, tuple[Any, str]] = {}
        for path in files.weights(folder):
            try:
                opened = safetensors.safe_open(path, "np")
            except safetensors.SafetensorError as error:
                raise self._refusal(f"{path.name} is damaged ({error}); copy it again") from None
            for key in opened.keys():  # noqa: SIM118 (it is no dict)
                name = _TASK_PREFIX.sub("", key).replace(".gamma", ".weight")
                self._places[name.replace(".beta", ".bias")] = opened, key

    def __call__(self, name: str, *shape: int | None) -> np.ndarray:
        """One tensor as float32. It must have this shape, in which `None` stands for any size."""
        if name not in self._places:
            raise self._refusal(f"its weights lack {name}")
        opened, key = self._places[name]
        if (kind := opened.get_slice(key).get_dtype()) not in ("F32", "F16", "BF16", "F64"):
            raise self._refusal(f"its {name} is quantized to {kind}; use the original model")
        tensor = np.asarray(opened.get_tensor(key), np.float32)
        sizes = zip(shape, tensor.shape, strict=False)
        if tensor.ndim != len(shape) or any(want not in (None, got) for want, got in sizes):
            raise self._refusal(f"the shape of {name}, {tensor.shape}, does not fit its settings")
        return tensor

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"The backbone {self._backbone} could not be loaded: {reason}.")


def encoder_weights(tensors: Tensors, config: dict[str, Any]) -> dict[str, Any]:
    """The `tokens`, `positions` and `blocks` of a `Backbone`."""
    width, distilled = config["hidden_size"], config["model_type"] == "distilbert"
    positions = tensors("embeddings.position_embeddings.weight", None, width)
    if config["model_type"] == "xlm-roberta":  # it counts positions from after its padding id
        positions = positions[config.get("pad_token_id", 1) + 1 :]
    if not distilled:  # a single text is all of the first segment
        positions = positions + tensors("embeddings.token_type_embeddings.weight", None, width)[0]
    norm = [tensors(f"embeddings.LayerNorm.{kind}", width) for kind in ("weight", "bias")]
    stack, parts = ("transformer", _DISTILBERT_BLOCK) if distilled else ("encoder", _BERT_BLOCK)
    inner = config["intermediate_size"]
    shapes = {"inner": (inner, width), "outer": (width, inner)}

    def block(path: str) -> dict[str, np.ndarray]:
        values = {}
        for part, (dense, norm) in parts.items():
            shape = shapes.get(part, (width, width))
            values[f"{part}_kernel"] = tensors(f"{path}.{dense}.weight", *shape).T
            values[f"{part}_bias"] = tensors(f"{path}.{dense}.bias", shape[0])
            if norm:
                values[f"{part}_gamma"] = tensors(f"{path}.{norm}.weight", width)
                values[f"{part}_beta"] = tensors(f"{path}.{norm}.bias", width)
        return values

    return {
        "tokens": tensors("embeddings.word_embeddings.weight", None, width),
        "positions": [positions, *norm],
        "blocks": [block(f"{stack}.layer.{n}") for n in range(config["num_hidden_layers"])],
    }
