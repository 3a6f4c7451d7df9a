"""The defaults and the split of each release that changed them.

A checkpoint or a sweep goes on under the edition that it began with. So before you change a
default, the sizing or the split, keep the old one here in the latest edition, and add a new one.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from keras_textcls.building import sizing
from keras_textcls.corpus import splits
from keras_textcls.models.architecture import PAPERS_SHARE
from keras_textcls.models.architectures import find_architecture
from keras_textcls.models.recipe import Recipe, choose_recipe
from keras_textcls.teaching.teachers import AUTO
from keras_textcls.text.tokenizing import FIRST_UNICODE
from keras_textcls.training.job import Job

FOLDS = 5
FOLDED_ROWS = 2000
"""Up to here, a validation split is too small to trust, and every row is validated in its turn."""
FOLDED_ROWS_WITH_TEACHER = 1000
"""Folds share a teacher's blocks, so those stay frozen. On so few rows, tuning gains nothing."""


@dataclass(frozen=True)
class Edition:
    """Whatever an edition leaves unsaid is as it is today.

    Attributes:
        defaults: For an architecture's and a recipe's name, the settings that were different.
        tokenizers: Today's names of the tokenizers that it knew by other names.
        complete: Picks the sizes that a recipe leaves open.
        validation_share: From the number of rows.
        folded_rows: The most rows that are cross-validated, unless the user says otherwise.
        split: Divides the rows.
        linear_by_word: See `LinearBranch`.
    """

    number: int
    defaults: Mapping[tuple[str, str], Mapping[str, Any]] = field(default_factory=dict)
    tokenizers: Mapping[str, str] = field(default_factory=dict)
    complete: Callable[..., Recipe] = sizing.complete
    validation_share: Callable[[int], float] = sizing.validation_share
    folded_rows: int = FOLDED_ROWS
    split: splits.Grouping = splits.copy_groups
    linear_by_word: bool = True

    def recipe(self, job: Job, defaults: Mapping[str, Any] | None = None) -> Recipe:
        """The job's recipe, under any other `defaults` and the user's own settings."""
        recipe = self._as_it_was(choose_recipe(job.recipe, job.architecture, {}), job)
        recipe = recipe.replace(**{**(defaults or {}), **job.settings})
        recipe = recipe.replace(tokenizer=self.tokenizers.get(recipe.tokenizer, recipe.tokenizer))
        if recipe.folds is None and self._cross_validates(job, recipe):
            recipe = recipe.replace(folds=FOLDS)
        own_share = "validation_split" in job.settings and "folds" not in job.settings
        if job.validation is not None or recipe.validation_split == 0 or own_share:
            recipe = recipe.replace(folds=None)  # the user's own validation rules
        if (recipe.folds or 0) > 1:
            return recipe.replace(validation_split=1 / (recipe.folds or 1))
        if recipe.validation_split is None:
            return recipe.replace(validation_split=self.validation_share(len(job.corpus)))
        return recipe

    def _as_it_was(self, recipe: Recipe, job: Job) -> Recipe:
        """A `Recipe` that was made from today's named one had that edition's values too."""
        architecture = find_architecture(job.architecture)
        name = job.recipe
        if not isinstance(name, str):
            name = "auto" if recipe.early_exit is None else "paper"
        today = Recipe(**architecture.recipes.get(name, PAPERS_SHARE))
        earlier = self.defaults.get((architecture.name, name), {})
        kept = {x: earlier[x] for x in earlier if getattr(recipe, x) == getattr(today, x)}
        return recipe.replace(**kept)

    def _cross_validates(self, job: Job, recipe: Recipe) -> bool:
        if job.teacher == AUTO and (
            recipe.tuned_layers or len(job.corpus) > FOLDED_ROWS_WITH_TEACHER
        ):
            return False
        return recipe.validation_split is None and len(job.corpus) <= self.folded_rows


_NO_EXIT = {"early_exit": None}
EDITIONS = [
    Edition(
        1,
        defaults={
            ("dense_cnn", "paper"): _NO_EXIT | {"hidden_units": 256, "as_released": None},
            ("wide", "paper"): _NO_EXIT,
            ("own", "paper"): _NO_EXIT,
        },
        tokenizers={"unicode": FIRST_UNICODE},
        complete=functools.partial(sizing.complete, edition=1),
        folded_rows=0,
        split=lambda corpus: corpus.groups,
        linear_by_word=False,
    ),
    Edition(2),
]
"""The oldest first."""


def find_edition(number: int | None = None) -> Edition:
    """By default the latest."""
    return EDITIONS[-1 if number is None else number - 1]
