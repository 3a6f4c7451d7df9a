"""The settings that a sweep tries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras_tuner

from keras_textcls.models.architectures import ArchitectureLike, find_architecture
from keras_textcls.models.recipe import Recipe

Space = Callable[[keras_tuner.HyperParameters], dict[str, Any]]


@dataclass(frozen=True)
class SearchSpace:
    """The recipe's own value of each setting, and the architecture's alternatives to it.

    Attributes:
        fixed: The settings that the user gave by name, which leave the space.
        own: The user's function from `hp` to more settings, or to other ranges for ours.
    """

    architecture: ArchitectureLike
    recipe: Recipe
    fixed: dict[str, Any]
    own: Space | None

    def __call__(self, hp: keras_tuner.HyperParameters) -> dict[str, Any]:
        """A trial's settings."""
        settings = dict(self.own(hp)) if self.own else {}
        for name, choices in find_architecture(self.architecture).space.items():
            if name in settings or name in self.fixed:
                continue
            usual = getattr(self.recipe, name)
            default = max(usual) if isinstance(usual, tuple) else usual
            default = choices[0] if default is None else default
            value = hp.Choice(name, sorted({default, *choices}), default=default)
            if isinstance(usual, tuple):
                value = usual if value == default else tuple(range(1, value + 1))
            settings[name] = value
        return settings | self.fixed
