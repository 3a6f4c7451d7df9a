"""From a hub name or a folder to a `Backbone`."""

import json

import numpy as np

from keras_textcls.data import import_extra
from keras_textcls.layers import cpu_kernels
from keras_textcls.text import cache
from keras_textcls.text.corpus import Corpus
from keras_textcls.transformer import hub
from keras_textcls.transformer.choice import pick_backbone
from keras_textcls.transformer.layout import Layout, Unsupported, read_layout
from keras_textcls.transformer.network import Backbone, Projection
from keras_textcls.transformer.piece_files import describe_pieces, piece_count
from keras_textcls.transformer.weights import Tensors, encoder_weights

SAMPLE_ROWS = 500


def backbone_for(
    corpus: Corpus, name: str | None, say: hub.Say = lambda line: None, format_2: bool = False
) -> Backbone:
    """The named backbone, or the one that suits these texts. A corpus loads each only once.

    Args:
        format_2: Pick it and use it as a checkpoint or a sweep of that format did.
    """

    def vocabulary(name: str) -> set[str]:
        return set(hub.Files(name, say).settings(hub.TOKENIZER)["model"]["vocab"])

    def choose() -> str:
        store = corpus.whole()
        sample = store.take(np.random.default_rng(0).permutation(store.rows)[:SAMPLE_ROWS])
        about = list(sample.each_text()), len(store), not cpu_kernels.enabled()
        picked, why = pick_backbone(*about, None if format_2 else vocabulary)
        say(f"Picked the backbone {picked}, for {why}.")
        return picked

    def load() -> Backbone:
        backbone = load_backbone(chosen, say)
        return backbone.as_in_format_2() if format_2 else backbone

    import_extra("safetensors", "pretrained")
    automatic = name in (None, "auto")
    chosen = cache.per_store(corpus, ("auto", format_2), choose) if automatic else str(name)
    return cache.per_store(corpus, ("backbone", chosen, format_2), load)


def load_backbone(name: str, say: hub.Say) -> Backbone:
    """The small files come first, so that an unsupported model is refused before its download."""
    files = hub.Files(name, say)
    try:
        layout = read_layout(files)
        tokenizer = files.settings(layout.folder + hub.TOKENIZER)
        pieces = describe_pieces(tokenizer, layout.prefix, layout.lower)
    except Unsupported as error:
        raise ValueError(
            f"The backbone {name} is not supported: {error}. It can still teach: in Python, give "
            f"a function from texts to vectors, like backbone=SentenceTransformer({name!r}).encode."
        ) from None
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f"The backbone {name} could not be loaded: its JSON files are not laid out as the "
            f"hub's are ({error!r:.80})."
        ) from error
    weights = encoder_weights(Tensors(files, layout.folder), layout.config)
    if (count := piece_count(json.loads(pieces))) > len(weights["tokens"]):
        raise ValueError(
            f"The backbone {name} could not be loaded: its tokenizer has {count:,} pieces, and its "
            f"weights have vectors for {len(weights['tokens']):,}."
        )
    return Backbone(
        name=name,
        pieces=pieces,
        **weights,
        heads=layout.config["num_attention_heads"],
        epsilon=layout.config.get("layer_norm_eps", 1e-12),
        activation=layout.activation,
        pooling=layout.pooling,
        projections=_projections(files, layout),
        unit_length=layout.unit_length,
        commit=files.commit,
    )


def _projections(files: hub.Files, layout: Layout) -> tuple[Projection, ...]:
    projections, width = [], layout.config["hidden_size"]
    for module in layout.dense:
        tensors = Tensors(files, module.folder)
        kernel = tensors("linear.weight", None, width).T
        width = kernel.shape[1]
        bias = tensors("linear.bias", width) if module.has_bias else np.zeros(width, np.float32)
        projections.append(Projection(kernel, bias, module.activation))
    return tuple(projections)
