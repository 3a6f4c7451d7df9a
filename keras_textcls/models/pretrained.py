"""The architecture that fine-tunes a pretrained transformer."""

from collections.abc import Callable
from typing import Any

import keras

from keras_textcls.models.architecture import EMBEDDING_SETTINGS, Architecture, Blueprint
from keras_textcls.transformer.head import start_head
from keras_textcls.transformer.network import FROZEN, NAME, pooler, transformer_network


def _build(plan: Blueprint) -> keras.Model:
    assert plan.backbone is not None
    settings = plan.settings("tuned_layers", "dropout")
    return transformer_network(plan.backbone, plan.num_classes, **settings)


def _embedder(network: keras.Model) -> Callable[[Any], Any]:
    frozen, pool = network.get_layer(FROZEN), pooler(network)
    return lambda ids: pool(frozen(ids))


PRETRAINED = Architecture(
    NAME,
    _build,
    settings=("tuned_layers",),
    ignores=(
        *EMBEDDING_SETTINGS,
        *("hidden_units", "embedding_dropout", "min_count", "max_vocabulary", "frequent_vectors"),
    ),
    recipes={
        "auto": {
            "linear_branch": False,
            "linear_share": 0.5,
            "optimizer": "adam",
            "dropout": 0.1,
            "label_smoothing": 0.0,
            "patience": 0,
        }
    },
    space={"label_smoothing": (0.1,), "dropout": (0.0, 0.3)},
    has_backbone=True,
    start=start_head,
    embedder=_embedder,
)
