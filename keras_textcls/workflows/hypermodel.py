"""The search space, for any KerasTuner tuner."""

from typing import Any

import keras
import keras_tuner

from keras_textcls.classifier import TextClassifier
from keras_textcls.models.architectures import ArchitectureLike
from keras_textcls.models.lexicon import Vectors
from keras_textcls.models.recipe import Recipe, choose_recipe
from keras_textcls.text.reader import Reader, pop_read_options
from keras_textcls.workflows.sweep_space import SearchSpace, Space


class TextHyperModel(keras_tuner.HyperModel):
    """Builds a `TextClassifier` for each trial, from examples that are read and encoded once.

    The space is the recipe's own value of each setting, and the papers' alternatives to it.

    Args:
        texts: As for `train`. A tuner's `search()` with no data trains on these.
        labels: As for `train`, and so are `architecture`, `recipe`, `vectors`, `multi_label`,
            `sample_weight` and `seed`.
        space: A function from `hp` to more settings, or to other ranges for ours.
        **settings: Fields of `Recipe`. These stay fixed, and leave the space.

    Example:
        >>> hypermodel = TextHyperModel(
        ...     "sample", depth=2, space=lambda hp: {"dropout": hp.Float("dropout", 0.1, 0.6)}
        ... )
        >>> hypermodel.settings(keras_tuner.HyperParameters())
        {'dropout': 0.1, 'window_size': 3, 'depth': 2}
    """

    def __init__(
        self,
        texts: Any,
        labels: Any = None,
        *,
        architecture: ArchitectureLike = "dense_cnn",
        recipe: str | Recipe = "auto",
        vectors: Vectors = None,
        multi_label: bool = False,
        sample_weight: Any = None,
        seed: int = 0,
        space: Space | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        reader = Reader(multi_label, pop_read_options(settings))
        self.recipe = choose_recipe(recipe, architecture, settings)
        self.corpus = reader.corpus(texts, labels, sample_weight)
        self.architecture = architecture
        self.vectors = vectors
        self.seed = seed
        self.space = space
        self.fixed = settings

    def settings(self, hp: keras_tuner.HyperParameters) -> dict[str, Any]:
        """A trial's settings."""
        return SearchSpace(self.architecture, self.recipe, self.fixed, self.space)(hp)

    def build(self, hp: keras_tuner.HyperParameters) -> TextClassifier:
        return TextClassifier.from_examples(
            self.corpus,
            architecture=self.architecture,
            recipe=self.recipe,
            vectors=self.vectors,
            seed=self.seed,
            **self.settings(hp),
        )

    def fit(
        self, hp: keras_tuner.HyperParameters, model: TextClassifier, *args: Any, **kwargs: Any
    ) -> keras.callbacks.History:
        """`model.fit`, with the recipe's validation split unless `search` brought its own."""
        if not args:
            kwargs.setdefault("x", self.corpus)
        if "validation_data" not in kwargs:
            kwargs.setdefault("validation_split", model.recipe.validation_split)
        return model.fit(*args, **kwargs)
