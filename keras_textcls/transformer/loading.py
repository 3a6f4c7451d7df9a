"""From a hub name or a folder to a `Backbone`, through KerasHub's converters."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.corpus import cache
from keras_textcls.corpus.corpus import Corpus
from keras_textcls.layers import cpu_kernels
from keras_textcls.transformer import hub
from keras_textcls.transformer.choice import pick_backbone
from keras_textcls.transformer.network import Backbone
from keras_textcls.transformer.piece_files import describe_pieces

SAMPLE_ROWS = 500
_BLOCK_PARTS = {
    "query": "query",
    "key": "key",
    "value": "value",
    "attention_output": "attended",
    "self_attention_layer_norm": "attended",
    "feedforward_intermediate_dense": "inner",
    "feedforward_output_dense": "outer",
    "feedforward_layer_norm": "outer",
}
"""KerasHub's names for the parts of a block, and ours."""


def backbone_for(corpus: Corpus, name: str | None, say: hub.Say = lambda line: None) -> Backbone:
    """The named backbone, or the one that suits these texts. A corpus loads each only once."""

    def choose_and_load() -> Backbone:
        hub.import_extra("keras_hub")
        if name not in (None, "auto"):
            return load_backbone(str(name), say)
        store = corpus.whole()
        sample = store.take(np.random.default_rng(0).permutation(store.rows)[:SAMPLE_ROWS])
        picked, why = pick_backbone(list(sample.each_text()), len(store), not cpu_kernels.enabled())
        say(f"Picked the backbone {picked}, for {why}.")
        return load_backbone(picked, say)

    return cache.per_store(corpus, ("backbone", name or "auto"), choose_and_load)


def load_backbone(name: str, say: hub.Say) -> Backbone:
    """The small files come first, so that an unsupported model is refused before its download."""
    config = hub.read_json(hub.find_file(name, hub.CONFIG, say))
    try:
        hub.check_config(config)
        pieces = describe_pieces(hub.read_json(hub.find_file(name, hub.TOKENIZER, say)))
    except (ValueError, KeyError) as error:
        raise ValueError(f"The backbone {name} is not supported: {error}.") from None
    folder = hub.find_file(name, hub.WEIGHTS, say).parent
    try:
        converted = ThreadPoolExecutor(1).submit(_convert, folder).result()
    except Exception as error:  # KerasHub and safetensors raise many kinds
        reason = " ".join(str(error).split())
        raise ValueError(f"The backbone {name} could not be loaded: {reason:.200}") from error
    found = _by_name(x for x in converted.weights if "transformer_layer" not in x.path)
    positions = found["position_embedding", "embeddings"]
    if ("segment_embedding", "embeddings") in found:  # one text is all of the first segment
        positions = positions + found["segment_embedding", "embeddings"][0]
    return Backbone(
        name=name,
        pieces=pieces,
        tokens=found["token_embedding", "embeddings"],
        positions=[positions, *(found["embeddings_layer_norm", x] for x in ("gamma", "beta"))],
        blocks=[_block(layer) for layer in converted.transformer_layers],
        heads=converted.num_heads,
        epsilon=config.get("layer_norm_eps", 1e-12),
    )


def _convert(folder: Path) -> Any:
    models = hub.import_extra("keras_hub").models
    return models.Backbone.from_preset(str(folder), dtype="float32")


def _by_name(weights: Any) -> dict[tuple[str, ...], np.ndarray]:
    return {tuple(weight.path.split("/")[-2:]): weight.numpy() for weight in weights}


def _block(layer: Any) -> dict[str, np.ndarray]:
    """KerasHub keeps the attention's heads on an axis of their own."""
    width, values = layer.weights[0].shape[0], {}
    for (part, kind), value in _by_name(layer.weights).items():
        if kind != "kernel":
            value = value.ravel()
        elif value.ndim == 3:
            value = value.reshape(width, width)
        values[f"{_BLOCK_PARTS[part]}_{kind}"] = value
    return values
