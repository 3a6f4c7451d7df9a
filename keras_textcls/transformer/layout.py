"""What a backbone's small files say of it: its kind, its pooling, its later layers, its prefix."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_textcls.transformer import hub

MODEL_TYPES = ("bert", "distilbert", "xlm-roberta")
_DISTILBERT_NAMES = {
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "activation": "hidden_act",
}
_SIZES = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
_ACTIVATIONS = {
    **dict.fromkeys(["gelu", "gelu_python"], "gelu"),
    **dict.fromkeys(["gelu_new", "gelu_fast", "gelu_accurate", "gelu_pytorch_tanh"], "tanh_gelu"),
    **dict.fromkeys(["silu", "swish"], "silu"),
    "relu": "relu",
}
_DENSE_ACTIVATIONS = {"Identity": "linear", "Tanh": "tanh", "ReLU": "relu", "Sigmoid": "sigmoid"}
_POOLINGS = {"mean": "mean", "cls": "first", "max": "signed_max"}
_E5 = re.compile(r"\be5-(small|base|large)(?!-instruct)", re.IGNORECASE)
E5_PREFIX = "query: "
"""What E5's model card asks for before a text to classify. None of its files says so."""


class Unsupported(ValueError):
    """The reason why our layers would not compute what a backbone's own code does."""


@dataclass(frozen=True)
class DenseModule:
    """A dense layer after the pooling, whose weights lie in `folder`."""

    folder: str
    activation: str
    has_bias: bool


@dataclass(frozen=True)
class Layout:
    """A backbone without its weights and tokenizer.

    Attributes:
        folder: Where among its files the encoder lies: empty, or with a slash at the end.
        config: The encoder's settings, under BERT's names for them.
        activation: As `TransformerBlock` names it.
        pooling: As `TextPooling` names it.
        dense: The layers after the pooling.
        unit_length: Whether the vectors are normalised at the end.
        prefix: What goes before each text.
        lower: Whether a text is put in lower case before it is tokenized.
    """

    folder: str
    config: dict[str, Any]
    activation: str
    pooling: str
    dense: tuple[DenseModule, ...]
    unit_length: bool
    prefix: str
    lower: bool


def read_layout(files: hub.Files) -> Layout:
    """A sentence-transformers model lists its parts in `modules.json`. Others get mean pooling."""
    modules = files.settings("modules.json", optional=True)
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    folders = [module["path"] and f"{module['path']}/" for module in modules] or [""]
    if modules and not re.fullmatch("Transformer Pooling( Dense)*( Normalize)?", " ".join(kinds)):
        raise Unsupported(f"its modules are {', '.join(kinds)}")
    config = _encoder_config(files.settings(folders[0] + hub.CONFIG))
    pooling = files.settings(folders[1] + hub.CONFIG) if modules else {"pooling_mode": "mean"}
    own = files.settings(f"{folders[0]}sentence_bert_config.json", optional=True) if modules else {}
    prompts = files.settings("config_sentence_transformers.json", optional=True) if modules else {}
    prefix = prompts.get("prompts", {}).get(prompts.get("default_prompt_name"), "")
    if not prefix and _is_e5(files.name, config):
        prefix = E5_PREFIX
    if prefix and not pooling.get("include_prompt", True):
        raise Unsupported("its pooling leaves out its prefix")
    dense = [folder for kind, folder in zip(kinds, folders, strict=False) if kind == "Dense"]
    return Layout(
        folder=folders[0],
        config=config,
        activation=_one_of(_ACTIVATIONS, config.get("hidden_act", "gelu"), "activation"),
        pooling=_one_of(_POOLINGS, _pooling_name(pooling), "pooling"),
        dense=tuple(_dense_module(files, folder) for folder in dense),
        unit_length="Normalize" in kinds,
        prefix=prefix,
        lower=bool(own.get("do_lower_case")),
    )


def _encoder_config(config: dict[str, Any]) -> dict[str, Any]:
    if (kind := config.get("model_type")) not in MODEL_TYPES:
        raise Unsupported(f"its model type is {kind}, and not one of {', '.join(MODEL_TYPES)}")
    if config.get("is_decoder"):
        raise Unsupported("it is a decoder, in which a piece sees only those before it")
    if "AutoModel" in config.get("auto_map", ()):
        raise Unsupported("it comes with code of its own")
    if (positions := config.get("position_embedding_type") or "absolute") != "absolute":
        raise Unsupported(f"it has {positions} positions")
    if kind == "distilbert":
        config = config | {new: config[x] for x, new in _DISTILBERT_NAMES.items() if x in config}
    if missing := [name for name in _SIZES if name not in config]:
        raise Unsupported(f"its {hub.CONFIG} gives no {missing[0]}")
    return config


def _pooling_name(config: dict[str, Any]) -> str:
    """Older files have a flag for each kind of pooling, and newer ones name it."""
    named = config.get("pooling_mode") or [
        re.sub("^pooling_mode_|_tokens?$", "", flag)
        for flag, is_set in config.items()
        if flag.startswith("pooling_mode_") and is_set
    ]
    return named if isinstance(named, str) else " and ".join(named)


def _dense_module(files: hub.Files, folder: str) -> DenseModule:
    config = files.settings(folder + hub.CONFIG)
    if config.get("use_residual"):
        raise Unsupported("its dense layer has a residual connection")
    name = config.get("activation_function", "Tanh").rpartition(".")[2]
    activation = _one_of(_DENSE_ACTIVATIONS, name, "dense layer's activation")
    return DenseModule(folder, activation, config.get("bias", True))


def _is_e5(name: str, config: dict[str, Any]) -> bool:
    """By its name, its folder's (also within the hub's cache), or the name it was saved from."""
    path = Path(name).expanduser().absolute()
    own = path.parents[1].name if path.parent.name == "snapshots" else path.name
    return bool(_E5.search(f"{own} {config.get('_name_or_path', '')}".replace("_", "-")))


def _one_of(known: dict[str, str], name: str, what: str) -> str:
    if name not in known:
        raise Unsupported(f"its {what} is {name}")
    return known[name]
