"""The search space, for any KerasTuner tuner."""

from collections.abc import Callable
from typing import Any

import keras
import keras_tuner

from keras_textcls.classifier import TextClassifier
from keras_textcls.fitting.assembly import Architecture, Vectors
from keras_textcls.models.recipe import Recipe, choose_recipe
from keras_textcls.workflows.sources import pop_read_options, read_corpus

Space = Callable[[keras_tuner.HyperParameters], dict[str, Any]]

_CHOICES: dict[Any, dict[str, tuple[Any, ...]]] = {
    "dense_cnn": {"window_size": (2, 3, 5, 7), "depth": (4, 5, 6, 7)},
    "wide": {
        "widths": (3, 5, 7),  # the widest filter; every narrower one comes with it
        "char_filters": (50, 100),
        "word_filters": (50, 100),
        "lstm_units": (50, 100),
        "hidden_units": (300,),
    },
}
_FOR_OWN_NETWORKS = {"schedule": ("constant",), "label_smoothing": (0.0, 0.2)}


class TextHyperModel(keras_tuner.HyperModel):
    """Builds a `TextClassifier` for each trial, from examples that are read and encoded once.

    The space is the recipe's own value of each setting, and the papers' alternatives to it.

    Args:
        texts: As for `train`. A tuner's `search()` with no data trains on these.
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
        architecture: Architecture = "dense_cnn",
        recipe: str | Recipe = "auto",
        vectors: Vectors = None,
        multi_label: bool = False,
        sample_weight: Any = None,
        seed: int = 0,
        space: Space | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.read_options = pop_read_options(settings)
        self.recipe = choose_recipe(recipe, architecture, settings)
        self.corpus = read_corpus(texts, labels, sample_weight, multi_label, self.read_options)
        self.architecture = architecture
        self.vectors = vectors
        self.seed = seed
        self.space = space
        self.fixed = settings

    def settings(self, hp: keras_tuner.HyperParameters) -> dict[str, Any]:
        """A trial's settings."""
        settings = dict(self.space(hp)) if self.space else {}
        for name, choices in _CHOICES.get(self.architecture, _FOR_OWN_NETWORKS).items():
            if name in settings or name in self.fixed:
                continue
            usual = getattr(self.recipe, name)
            default = max(usual) if name == "widths" else usual
            value = hp.Choice(name, sorted({default, *choices}), default=default)
            if name == "widths":
                value = usual if value == default else tuple(range(1, value + 1))
            settings[name] = value
        return settings | self.fixed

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
