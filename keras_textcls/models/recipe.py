"""Recipes: every setting of preprocessing, network and training, as plain data."""

import dataclasses
import difflib
import math
import numbers
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from keras_textcls.models.architectures import ARCHITECTURES, ArchitectureLike, find_architecture

_CHOICES = {
    "vector_use": ("frozen", "tuned", "both"),
    "optimizer": ("table_adam", "adam", "sgd"),
    "schedule": ("cosine", "steps", "constant"),
    "ending": ("logits", "softmax", "sigmoid"),
}
_POSITIVE = (
    "min_count",
    "max_vocabulary",
    "max_words",
    "max_characters",
    "embedding_dim",
    "filters",
    "window_size",
    "depth",
    "learning_rate",
    "batch_size",
    "epochs",
    "max_bytes",
    "min_messages",
    "linear_penalty",
)
_SHARES = (
    "word_dropout",
    "embedding_dropout",
    "dropout",
    "label_smoothing",
    "validation_split",
    "linear_share",
)


@dataclass(frozen=True)
class Recipe:
    """How to turn texts into a trained model. The defaults are `recipe="auto"`.

    A setting that is `None` is picked from the data. Each is described in `docs/settings.md`, and
    each can be given to `train` and `from_examples` by name.

    Example:
        >>> Recipe.paper("dense_cnn").replace(window_size=2, pooling=False).filters
        128
    """

    # Text
    tokenizer: str = "unicode"
    min_count: int = 2
    max_vocabulary: int = 50_000
    max_words: int | None = None
    max_characters: int | None = None
    alphabet: str | None = None
    # Word vectors
    embedding_dim: int = 64
    cooccurrence: bool = True
    vector_use: str = "frozen"
    standardize_vectors: bool = True
    frequent_vectors: int = 50_000
    # The dense network
    filters: int | None = None
    window_size: int = 3
    depth: int = 3
    pooling: bool = False
    attention: bool = True
    attention_units: tuple[int, ...] = (16,)
    head: str | None = None
    l1: float = 0.0
    # The wide network
    char_filters: int = 32
    word_filters: int = 32
    widths: tuple[int, ...] = (1, 2, 3, 4, 5)
    lstm_units: int = 32
    # Both networks
    hidden_units: int = 0
    word_dropout: float | None = None
    embedding_dropout: float = 0.3
    dropout: float = 0.3
    mixed_precision: bool = False
    linear_branch: bool = True
    # Training
    optimizer: str = "table_adam"
    learning_rate: float | None = None
    schedule: str = "cosine"
    label_smoothing: float = 0.1
    batch_size: int | None = None
    epochs: int | None = None
    patience: int | None = None
    validation_split: float | None = None
    refit: bool = True
    linear_share: float | None = None
    # Pretrained encoders and teachers
    backbone: str | None = None
    tuned_layers: int | None = None
    max_unlabelled: int | None = None
    augmented: int | None = None
    # In the recipe of an earlier release these are None, which keeps its behaviour.
    as_released: bool | None = None
    early_exit: bool | None = None
    folds: int | None = None
    max_bytes: int | None = None
    min_messages: int | None = None
    ending: str | None = None
    class_balance: float | None = None
    class_evidence: float | None = None
    crop_words: int | None = None
    linear_penalty: float | None = None

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, list):
                object.__setattr__(self, field.name, tuple(value))
            elif isinstance(value, os.PathLike):
                object.__setattr__(self, field.name, os.fspath(value))
            elif hasattr(value, "item"):  # NumPy's numbers, which JSON cannot hold
                object.__setattr__(self, field.name, value.item())
            _check(field, getattr(self, field.name))

    @classmethod
    def paper(cls, architecture: str) -> "Recipe":
        """The paper's own preprocessing, network, optimiser, schedule and stopping.

        Args:
            architecture: `"dense_cnn"` or `"wide"`.

        Example:
            >>> Recipe.paper("wide").lstm_units
            50
        """
        return choose_recipe("paper", architecture, {})

    def replace(self, **settings: Any) -> "Recipe":
        """A copy with some settings changed.

        Args:
            **settings: Fields, by name.

        Example:
            >>> Recipe().replace(depth=4).depth
            4
        """
        names = [field.name for field in dataclasses.fields(self)]
        for name in settings:
            if name not in names:
                close = difflib.get_close_matches(name, names, 1)
                hint = f"did you mean {close[0]}?" if close else "see the fields of Recipe."
                raise ValueError(f"There is no setting {name!r}; {hint}")
        return dataclasses.replace(self, **settings)


def choose_recipe(
    recipe: str | Recipe, architecture: ArchitectureLike, settings: Mapping[str, Any]
) -> Recipe:
    """The named or given recipe with the user's settings, which must suit the architecture."""
    chosen = find_architecture(architecture)
    for other in ARCHITECTURES:
        for name in set(settings).intersection(other.settings).difference(chosen.settings):
            raise ValueError(f"{name} is a setting of the {other.name} architecture only.")
    if isinstance(recipe, Recipe):
        return recipe.replace(**settings)
    if recipe == "paper" and recipe not in chosen.recipes:
        raise ValueError(
            f'The papers\' recipes are for "dense_cnn" and "wide", not {architecture!r}. For a '
            'network of your own, pass recipe=Recipe.paper("wide") or "auto".'
        )
    if recipe not in chosen.recipes:
        raise ValueError(f'There is no recipe {recipe!r}; choose "auto", "paper" or a Recipe.')
    return Recipe(**chosen.recipes[recipe]).replace(**settings)


def warn_of_ignored(
    architecture: ArchitectureLike, settings: Mapping[str, Any], vectors: Any
) -> None:
    """Say which of the user's settings this architecture will not read."""
    used = ("embedding_dim",) if vectors == "word2vec" else ()  # the width of those vectors
    ignores = set(find_architecture(architecture).ignores).difference(used)
    if ignored := [name for name in settings if name in ignores]:
        whose = "your own network" if callable(architecture) else f"the {architecture} network"
        warnings.warn(
            f"{', '.join(ignored)} {'has' if len(ignored) == 1 else 'have'} no effect on {whose}; "
            "leave that out, or set it in a network of your own.",
            stacklevel=3,
        )


def _check(field: dataclasses.Field[Any], value: Any) -> None:
    name, kind = field.name, field.type
    if value is None and field.default is None:
        return
    whole = kind in (int, int | None)
    if whole or kind in (float, float | None):
        lowest = "above 0" if name in _POSITIVE else "from 0 up"
        limit = 1 if name in _SHARES else math.inf
        rule = f"a {'whole ' * whole}number {lowest}" + (", below 1" if limit == 1 else "")
        fits = isinstance(value, numbers.Integral if whole else numbers.Real)
        fits = fits and 0 <= value < limit and (value != 0 or lowest == "from 0 up")
    elif name in _CHOICES:
        rule, fits = f"one of {', '.join(_CHOICES[name])}", value in _CHOICES[name]
    elif kind == tuple[int, ...]:
        rule = "a list of whole numbers above 0"
        fits = isinstance(value, tuple) and all(isinstance(n, int) and n > 0 for n in value)
    elif kind in (bool, bool | None):
        rule, fits = "True or False", isinstance(value, bool)
    else:
        rule, fits = "a string", isinstance(value, str)
    if not fits:
        raise ValueError(f"{name} is {value!r}, but must be {rule}.")
