"""Variants of the tiny backbone, and the vectors that sentence-transformers computes for them.

The tests compare ours with those. To write them anew, in an environment with that library:

    python -m tools.reference_vectors > tests/transformer/reference_vectors.json
"""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from tools.tiny_backbone import write_backbone

TEXTS = ["My parcel is LATE!", "refund", "covid-19, COVID-19s and a[URL]b or [url] in New York"]
WIDTH = 8
_DISTILBERT_NAMES = {
    "^encoder": "transformer",
    r"self\.(.)\w+": r"\1_lin",
    "attention.output.dense": "attention.out_lin",
    "attention.output.LayerNorm": "sa_layer_norm",
    "intermediate.dense": "ffn.lin1",
    "output.dense": "ffn.lin2",
    "output.LayerNorm": "output_layer_norm",
}


def write_variant(folder: Path, name: str) -> Path:
    write_backbone(folder, ["my parcel is late refund query and or in new york"], WIDTH)
    update(folder / "tokenizer.json", added_tokens=[])
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"}
    update(folder / "tokenizer_config.json", **settings, model_max_length=60)
    _change_weights(folder, lambda x: {k: v * (6 if v.ndim == 2 else 1) for k, v in x.items()})
    VARIANTS[name](folder)
    return folder


def update(path: Path, **settings: Any) -> None:
    """Change some entries of a JSON file, which may be new."""
    path.parent.mkdir(exist_ok=True)
    before = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(before | settings))


def write_modules(folder: Path, pooling: str, *later: str, encoder: str = "") -> None:
    """Lay the folder out as sentence-transformers does."""
    if encoder:
        files = list(folder.iterdir())
        (folder / encoder).mkdir()
        for file in files:
            file.rename(folder / encoder / file.name)
    kinds = ["Transformer", "Pooling", *later]
    paths = [encoder, *(f"{n}_{kind}" for n, kind in enumerate(kinds) if n)]
    modules = [
        {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for n, (kind, path) in enumerate(zip(kinds, paths, strict=True))
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    flags = {"pooling_mode_mean_tokens": False, f"pooling_mode_{pooling}": True}
    update(folder / "1_Pooling/config.json", word_embedding_dimension=WIDTH, **flags)


def _change_weights(folder: Path, change: Callable[[dict[str, np.ndarray]], Any]) -> None:
    path = folder / "model.safetensors"
    save_file(change(load_file(path)), path, {"format": "pt"})


def _dense_layers(folder: Path) -> None:
    write_modules(folder, "mean_tokens", "Dense", "Dense", "Normalize")
    random = np.random.default_rng(1)
    layers = [("2_Dense", 6, WIDTH, "activation.Tanh"), ("3_Dense", 4, 6, "linear.Identity")]
    for name, outputs, inputs, activation in layers:
        weights = {"linear.weight": random.normal(0, 0.5, (outputs, inputs))}
        if bias := name == "2_Dense":
            weights["linear.bias"] = random.normal(size=outputs)
        sizes = {"in_features": inputs, "out_features": outputs, "bias": bias}
        function = f"torch.nn.modules.{activation}"
        update(folder / name / "config.json", **sizes, activation_function=function)
        weights = {key: value.astype(np.float32) for key, value in weights.items()}
        save_file(weights, folder / name / "model.safetensors")


def _prompt(folder: Path) -> None:
    write_modules(folder, "mean_tokens")
    prompts = {"prompts": {"a": "query: ", "b": "other: "}, "default_prompt_name": "a"}
    update(folder / "config_sentence_transformers.json", **prompts)


def _lowered(folder: Path) -> None:
    write_modules(folder, "mean_tokens")
    update(folder / "tokenizer.json", normalizer={"type": "NFC"})
    update(folder / "sentence_bert_config.json", max_seq_length=60, do_lower_case=True)


def _added_tokens(folder: Path) -> None:
    size = json.loads((folder / "config.json").read_text())["vocab_size"]
    texts = {"covid": True, "Covid-19": True, "new york": True, "[URL]": False}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip"], False)
    tokens = [
        {"id": size + n, "content": text, "normalized": plain, "special": not plain} | flags
        for n, (text, plain) in enumerate(texts.items())
    ]
    update(folder / "tokenizer.json", added_tokens=tokens)
    update(folder / "config.json", vocab_size=size + len(tokens))
    name = "embeddings.word_embeddings.weight"
    _change_weights(folder, lambda x: x | {name: np.concatenate([x[name], -x[name][4:8]])})


def _sharded_with_a_task(folder: Path) -> None:
    """In 16 bits and two files, with no pooler, and with the oldest names for the norms."""
    weights = load_file(path := folder / "model.safetensors")
    shards: dict[str, str] = {}
    path.unlink()
    names = [name for name in weights if not name.startswith("pooler")]
    for number in (0, 1):
        file, shard = f"model-0000{number + 1}-of-00002.safetensors", {}
        for name in sorted(names)[number::2]:
            old = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
            shard[f"bert.{old}"] = weights[name].astype(np.float16)
        save_file(shard, folder / file, {"format": "pt"})
        shards |= dict.fromkeys(shard, file)
    update(folder / "model.safetensors.index.json", metadata={}, weight_map=shards)


def _distilbert(folder: Path) -> None:
    def renamed(name: str) -> str:
        for pattern, replacement in _DISTILBERT_NAMES.items():
            name = re.sub(pattern, replacement, name)
        return name

    size = json.loads((folder / "config.json").read_text())["vocab_size"]
    sizes = {"dim": WIDTH, "hidden_dim": 2 * WIDTH, "n_layers": 2, "n_heads": 2, "vocab_size": size}
    (folder / "config.json").unlink()
    update(folder / "config.json", model_type="distilbert", max_position_embeddings=64, **sizes)
    _change_weights(folder, lambda x: {renamed(name): value for name, value in x.items()})


def _configured(**settings: Any) -> Callable[[Path], None]:
    return lambda folder: update(folder / "config.json", **settings)


VARIANTS: dict[str, Callable[[Path], None]] = {
    "plain": _configured(),
    "distilbert": _distilbert,
    "xlm-roberta": _configured(model_type="xlm-roberta", pad_token_id=0, layer_norm_eps=0.1),
    "sharded": _sharded_with_a_task,
    **{name: _configured(hidden_act=name) for name in ("gelu_new", "relu", "silu")},
    "first piece": lambda folder: write_modules(folder, "cls_token", encoder="0_Transformer"),
    "maximum": lambda folder: write_modules(folder, "max_tokens"),
    "dense layers": _dense_layers,
    "prompt": _prompt,
    "lowered": _lowered,
    "added tokens": _added_tokens,
}


def _reference(name: str) -> list[list[float]]:
    from sentence_transformers import SentenceTransformer

    with tempfile.TemporaryDirectory() as folder:
        model = SentenceTransformer(str(write_variant(Path(folder), name)), device="cpu")
        return list(model.float().encode(TEXTS).astype(float).round(6).tolist())


if __name__ == "__main__":
    lines = (f" {json.dumps(name)}: {json.dumps(_reference(name))}" for name in VARIANTS)
    print("{\n" + ",\n".join(lines) + "\n}")
