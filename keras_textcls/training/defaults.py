"""What a run uses wherever the user said nothing.

A checkpoint and a sweep store the recipe that they resolved, so any default here, in `Recipe` or
in `models.sizing` can change freely.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_textcls.models import sizing
from keras_textcls.models.recipe import Recipe, choose_recipe
from keras_textcls.text.corpus import Corpus

if TYPE_CHECKING:
    from keras_textcls.training.job import Job

WORDS_TO_READ = 3_000_000
"""Over all of a student's epochs."""


def todays_recipe(job: "Job", taught: Corpus | None) -> Recipe:
    """The job's recipe, before the sizes are picked. `taught` is a student's rows."""
    recipe = choose_recipe(job.recipe, job.architecture, {})
    if taught is not None and job.recipe == "auto":
        recipe = recipe.replace(**student_settings(taught))
    return recipe.replace(**job.settings)


def student_settings(taught: Corpus) -> dict[str, Any]:
    """What `recipe="auto"` means for a student, whose many soft labels let it overfit less."""
    rows, words = len(taught), taught.texts.lengths(taught.rows).clip(max=2000).sum() / 5
    return {
        "vector_use": "tuned",
        "frequent_vectors": 10_000,
        "word_dropout": 0.03,
        "embedding_dropout": 0.2,
        "dropout": 0.2,
        "learning_rate": 0.005,
        "label_smoothing": 0.05,
        "linear_share": 0.5,
        "batch_size": int(np.clip(2 ** round(math.log2(rows / 64)), 8, 128)),
        "epochs": int(np.clip(round(WORDS_TO_READ / max(words, 1)), 4, 8)),
        "patience": 0,
        "crop_words": 0,
    }


@dataclasses.dataclass(frozen=True)
class Defaults:
    """Made with no arguments, these are today's.

    Attributes:
        recipe: Like `todays_recipe`.
        complete: Picks the sizes that a recipe leaves open.
        linear_by_word: See `LinearBranch`.
        format_2_backbone: See `assemble`.
    """

    recipe: Callable[["Job", Corpus | None], Recipe] = todays_recipe
    complete: Callable[..., Recipe] = sizing.complete
    linear_by_word: bool = True
    format_2_backbone: bool = False

    def resolved_as(self, recipe: Recipe) -> dict[str, Any]:
        """Plain data for `stored`, about a model that was built with this whole recipe."""
        flags = {name: getattr(self, name) for name in ("linear_by_word", "format_2_backbone")}
        return flags | {"recipe": dataclasses.asdict(recipe)}

    @classmethod
    def stored(cls, recipe: dict[str, Any], **flags: bool) -> "Defaults":
        """Those that build the same model again."""
        return cls(lambda *_: Recipe(**recipe), lambda whole, *_: whole, **flags)
