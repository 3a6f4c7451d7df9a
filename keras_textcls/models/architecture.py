"""What an architecture is: one object, with its builder, settings, recipes and search space."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import keras

if TYPE_CHECKING:
    from keras_textcls.models.recipe import Recipe
    from keras_textcls.text.encoder import TextEncoder
    from keras_textcls.transformer.network import Backbone

LAYER_SETTINGS = ("hidden_units", "embedding_dropout", "dropout")
EMBEDDING_SETTINGS = (
    "embedding_dim",
    "cooccurrence",
    "vector_use",
    "standardize_vectors",
    "word_dropout",
)
PAPERS_SHARE = {
    "max_vocabulary": 1_000_000,
    "min_messages": 1,
    "cooccurrence": False,
    "standardize_vectors": False,
    "word_dropout": 0.0,
    "linear_branch": False,
    "label_smoothing": 0.0,
    "validation_split": 0.05,
    "refit": False,
    "class_balance": 0.0,
    "crop_words": 0,
    "early_exit": False,
}
"""Both papers' recipes start from these settings, which switch our own additions off."""


@dataclass(frozen=True)
class Blueprint:
    """What a network is built from.

    Attributes:
        encoder: Gives the ids that the network will read.
        recipe: With every size picked.
        embedding: Makes the layer from word ids to vectors that the recipe describes.
        backbone: The pretrained encoder, for an architecture that has one.
    """

    encoder: "TextEncoder"
    num_classes: int
    multi_label: bool
    recipe: "Recipe"
    embedding: Callable[[], keras.layers.Layer]
    backbone: "Backbone | None" = None

    def settings(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self.recipe, name) for name in names}

    def with_prior(self, network: keras.Model) -> keras.Model:
        """Start a multi-label network's `output` layer near one label a text.

        From even odds, the features go to saying no to rare labels.
        """
        if self.multi_label:
            bias = network.get_layer("output").bias
            bias.assign([-math.log(self.num_classes)] * self.num_classes)
        return network


@dataclass(frozen=True, eq=False)
class Architecture:
    """To add one, write a file that defines it, and list it in `architectures.py`.

    Attributes:
        name: What users pass as `architecture`. Give the network the same name.
        build: Returns a functional model from `word_ids`, `char_ids` or both to class scores.
        settings: The fields of `Recipe` that only some architectures read, and this one does.
        ignores: The fields that most architectures read, and this one does not.
        recipes: For each recipe's name, how it differs from `Recipe()`.
        space: The values that `tune` tries for each setting, besides the recipe's own. For a
            setting that is a list, `n` stands for 1 up to `n`.
        reads_empty_texts: Whether the network's scores are finite for a text with no words.
        has_backbone: Whether it starts from a pretrained encoder, and reads that encoder's pieces.
        start: Sets a model's first weights from its training rows and a seed, before any epoch.
        embedder: Gives a network's function from ids to a text's vector, if that is not simply
            what its last layer reads.
    """

    name: str
    build: Callable[[Blueprint], keras.Model]
    settings: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    recipes: Mapping[str, Mapping[str, Any]] = field(default_factory=lambda: {"auto": {}})
    space: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    reads_empty_texts: bool = True
    has_backbone: bool = False
    start: Callable[[Any, Any, int], None] | None = None
    embedder: Callable[[keras.Model], Callable[[Any], Any]] | None = None
