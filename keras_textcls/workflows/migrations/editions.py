"""The defaults, the sizing and the split of editions 1 and 2."""

import functools
import math
from typing import Any

import numpy as np

from keras_textcls.models.architectures import find_architecture
from keras_textcls.models.recipe import Recipe
from keras_textcls.models.wide_network import ZHANG_ALPHABET
from keras_textcls.teachers.request import Teaching
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.near_copies import near_groups
from keras_textcls.text.survey import Survey, quantile
from keras_textcls.text.tokenizing import FIRST_UNICODE
from keras_textcls.training.defaults import Defaults
from keras_textcls.training.job import Job
from keras_textcls.training.plan import split_as, validation_settings
from keras_textcls.training.state import Split

EDITIONS = (2, 1)

# fmt: off
RECIPE: dict[str, Any] = {
    "tokenizer": "unicode", "min_count": 2, "max_vocabulary": 50_000, "max_words": None,
    "max_characters": None, "alphabet": None, "embedding_dim": 64, "cooccurrence": True,
    "vector_use": "frozen", "standardize_vectors": True, "frequent_vectors": 50_000,
    "filters": None, "window_size": 3, "depth": 3, "pooling": False, "attention": True,
    "attention_units": (16,), "head": None, "l1": 0.0, "char_filters": 32, "word_filters": 32,
    "widths": (1, 2, 3, 4, 5), "lstm_units": 32, "hidden_units": 0, "word_dropout": None,
    "embedding_dropout": 0.3, "dropout": 0.3, "mixed_precision": False, "linear_branch": True,
    "optimizer": "table_adam", "learning_rate": None, "schedule": "cosine", "label_smoothing": 0.1,
    "batch_size": None, "epochs": None, "patience": None, "validation_split": None, "refit": True,
}
LATER = (
    "linear_share", "backbone", "tuned_layers", "max_unlabelled", "augmented", "as_released",
    "early_exit", "folds",
)
_PAPERS = {
    "max_vocabulary": 1_000_000, "cooccurrence": False, "standardize_vectors": False,
    "word_dropout": 0.0, "linear_branch": False, "label_smoothing": 0.0, "validation_split": 0.05,
    "refit": False, "early_exit": False,
}
_NAMED: dict[tuple[str, str], dict[str, Any]] = {
    ("dense_cnn", "paper"): _PAPERS | {
        "tokenizer": "punctuation", "min_count": 1, "embedding_dim": 300, "filters": 128,
        "depth": 5, "pooling": True, "attention_units": (64, 32), "head": "flatten",
        "hidden_units": 64, "embedding_dropout": 0.0, "dropout": 0.7, "l1": 1e-4,
        "optimizer": "sgd", "learning_rate": 0.01, "schedule": "steps", "batch_size": 256,
        "epochs": 30, "patience": 0, "as_released": True,
    },
    ("wide", "paper"): _PAPERS | {
        "tokenizer": "spaces", "min_count": 3, "max_words": 3000, "max_characters": 1014,
        "alphabet": ZHANG_ALPHABET, "embedding_dim": 25, "vector_use": "tuned", "char_filters": 50,
        "word_filters": 50, "lstm_units": 50, "hidden_units": 300, "embedding_dropout": 0.2,
        "dropout": 0.5, "optimizer": "adam", "learning_rate": 0.001, "schedule": "constant",
        "batch_size": 50, "epochs": 50, "patience": 3,
    },
    ("pretrained", "auto"): {
        "linear_branch": False, "linear_share": 0.5, "optimizer": "adam", "dropout": 0.1,
        "label_smoothing": 0.0, "patience": 0,
    },
}
STUDENT = {
    "vector_use": "tuned", "frequent_vectors": 10_000, "word_dropout": 0.03,
    "embedding_dropout": 0.2, "dropout": 0.2, "learning_rate": 0.005, "label_smoothing": 0.05,
    "linear_share": 0.5, "patience": 0,
}
# fmt: on


def defaults_of(edition: int) -> Defaults:
    recipe, complete = (functools.partial(each, edition) for each in (_recipe, _complete))
    return Defaults(recipe, complete, linear_by_word=edition > 1, format_2_backbone=True)


def split_of(edition: int, job: Job, teaching: Teaching | None) -> Split:
    recipe, rows = _recipe(edition, job, None), len(job.corpus)
    trains_teacher = teaching is not None and teaching.teacher is None
    most = (0 if recipe.tuned_layers else 1000) if trains_teacher else 2000
    settings = validation_settings(job, recipe, edition > 1 and rows <= most)
    if settings["validation_split"] is None:
        settings["validation_split"] = float(np.clip(3000 / rows, min(0.05, 20_000 / rows), 0.15))
    return split_as(job, settings, near_groups if edition > 1 else lambda corpus: corpus.groups)


def named_recipe(architecture: str, name: str) -> dict[str, Any]:
    return RECIPE | _NAMED.get((architecture, name), {})


def _recipe(edition: int, job: Job, taught: Corpus | None) -> Recipe:
    architecture, recipe = find_architecture(job.architecture).name, job.recipe
    if isinstance(recipe, str):
        recipe = Recipe(**named_recipe(architecture, recipe))
    newer = vars(recipe).keys() - {*RECIPE, *LATER}  # A user's `Recipe` may have gained these.
    recipe = recipe.replace(**dict.fromkeys(newer))
    if edition == 1 and recipe.early_exit is False:  # It is a paper's recipe, or made from one.
        recipe = recipe.replace(early_exit=None)
        if architecture == "dense_cnn":
            units = 256 if recipe.hidden_units == 64 else recipe.hidden_units
            recipe = recipe.replace(hidden_units=units, as_released=None)
    if taught is not None and job.recipe == "auto":
        words = max(taught.texts.lengths(taught.rows).clip(max=2000).sum() / 5, 1)
        batch_size = _clip(2 ** round(math.log2(len(taught) / 64)), 8, 128)
        recipe = recipe.replace(
            **STUDENT, batch_size=batch_size, epochs=_clip(round(3e6 / words), 4, 8)
        )
    recipe = recipe.replace(**job.settings)
    renamed = edition == 1 and recipe.tokenizer == "unicode"
    return recipe.replace(tokenizer=FIRST_UNICODE) if renamed else recipe


def _complete(
    edition: int, recipe: Recipe, survey: Survey, classes: int, frozen: bool, multi_label: bool
) -> Recipe:
    rows, mean = survey.rows, max(survey.total_words / survey.rows, 1)
    words = _clip(quantile(survey.word_lengths, 0.99), 64, 400)
    if recipe.head == "flatten":
        words = next((length for length in (50, 100) if length >= 1.5 * mean), 300)
    batch_size = recipe.batch_size or _clip(2 ** round(math.log2(rows / 32)), 8, 64)
    read, blended = (
        rows * min(mean, recipe.max_words or words),
        edition > 1 and recipe.linear_branch,
    )
    fewest = 2 if read >= 10_000_000 or (blended and not frozen) else 4
    by_size = _clip(round(8 * math.sqrt(250_000 / read)), fewest, 20 if frozen else 12)
    epochs = recipe.epochs or _clip(max(by_size, 300 * batch_size / rows), 2, 50)
    picked = {
        "max_words": words,
        "max_characters": _clip(quantile(survey.character_lengths, 0.99), 256, 1014),
        "head": "mean" if mean > 60 else "max_mean",
        "filters": 128 if multi_label or classes > 32 else 64,
        "word_dropout": 0.05 if frozen else 0.1,
        "learning_rate": 0.008 if frozen else 0.004,
        "batch_size": batch_size,
        "epochs": epochs,
        "patience": max(3, epochs // 2),
        "early_exit": True if blended and not multi_label else None,
    }
    return recipe.replace(
        **{name: x for name, x in picked.items() if getattr(recipe, name) is None}
    )


def _clip(value: float, lowest: int, highest: int) -> int:
    return int(min(max(value, lowest), highest))
