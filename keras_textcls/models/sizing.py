"""The settings that a recipe leaves open, picked from the size and shape of the data."""

import math
from typing import Any

import numpy as np

from keras_textcls.models.recipe import Recipe
from keras_textcls.text.encoder import MIN_MESSAGES
from keras_textcls.text.survey import Survey, quantile
from keras_textcls.transformer.network import Backbone

PAPER_LENGTHS = (50, 100, 300)
"""The dense network's paper pads to one of these: the shortest that is 1.5 times the mean."""

LONG_TEXT_WORDS = 60
"""In longer texts the evidence is spread out, and a maximum over positions overfits."""

MAX_BYTES = 100_000
"""The linear branch reads this much of a text, which is about 16,000 English words."""


CROP_WORDS = 64
CROPPED_ROWS = 10_000
"""Up to so many long texts give a network too few steps for their cost. It then learns from short
runs of their words."""
CROPPED_STEPS = 250
CLASS_EVIDENCE = 5.0
FEW_CLASSES = 5
"""A network learns up to so many classes by itself, and the words' evidence makes it overfit."""

CLASS_BALANCE = 0.5
LINEAR_PENALTY = 0.4
FEWEST_STEPS = 300
TUNING_WORDS = 250_000
PIECES_PER_WORD = 1.2


def complete(
    recipe: Recipe,
    survey: Survey,
    num_classes: int,
    frozen: bool = False,
    multi_label: bool = False,
) -> Recipe:
    """The recipe with every `None` filled in, except the alphabet.

    With `frozen` word vectors a network overfits less, so it can train harder.
    """
    rows, mean_words = survey.rows, max(survey.total_words / survey.rows, 1)
    if recipe.head == "flatten":
        max_words = next((n for n in PAPER_LENGTHS if n >= 1.5 * mean_words), PAPER_LENGTHS[-1])
    else:
        max_words = _clip(quantile(survey.word_lengths, 0.99), 64, 400)
    is_long, crop = mean_words > LONG_TEXT_WORDS, recipe.crop_words
    if crop is None:
        crop = CROP_WORDS if is_long and rows <= CROPPED_ROWS and not frozen else 0
    batch_size = recipe.batch_size or _clip(2 ** round(math.log2(rows / 32)), 8, 32 if crop else 64)
    if crop:
        epochs = _clip(round(CROPPED_STEPS * batch_size / rows), 4, 12)
    else:
        words = rows * min(mean_words, recipe.max_words or max_words)
        epochs = _epochs(words, FEWEST_STEPS * batch_size / rows, frozen, recipe.linear_branch)
    epochs = recipe.epochs or epochs
    picked: dict[str, Any] = {
        "max_words": max_words,
        "max_characters": _clip(quantile(survey.character_lengths, 0.99), 256, 1014),
        "head": "mean" if is_long else "max_mean",
        "filters": 128 if multi_label or num_classes > 32 else 64,
        "word_dropout": 0.05 if frozen else 0.1,
        "learning_rate": 0.008 if frozen or crop else 0.004,
        "batch_size": batch_size,
        "epochs": epochs,
        "patience": max(3, epochs // 2),
        "validation_split": validation_share(rows),
        "min_messages": MIN_MESSAGES,
        "crop_words": crop,
        "class_evidence": CLASS_EVIDENCE if crop and num_classes > FEW_CLASSES else 0.0,
    }
    if recipe.linear_branch and not multi_label:
        picked["early_exit"] = True
    return _filled(recipe, picked)


def _epochs(words: float, for_steps: float, frozen: bool, blended: bool) -> int:
    """Eight suit a quarter of a million words. More text needs fewer, and less text more."""
    fewest, most = 4 if words < 10_000_000 else 2, 20 if frozen else 12
    if blended and not frozen:
        fewest = 2  # On that much text, more epochs add nothing to the blend.
    return _clip(max(_clip(round(8 * math.sqrt(250_000 / words)), fewest, most), for_steps), 2, 50)


def complete_for_backbone(recipe: Recipe, survey: Survey, backbone: Backbone, gpu: bool) -> Recipe:
    """A CPU tunes the last third of the blocks, on about `TUNING_WORDS` words in all."""
    depth, rows = len(backbone.blocks), survey.rows
    tuned = min(recipe.tuned_layers, depth) if recipe.tuned_layers is not None else None
    tuned = (depth if gpu else -(-depth // 3)) if tuned is None else tuned
    longest = len(backbone.positions[0])
    pieces = _clip(PIECES_PER_WORD * quantile(survey.word_lengths, 0.99), 128, 512 if gpu else 256)
    pieces = min(recipe.max_words or pieces, longest)
    words = min(max(survey.total_words, 1), rows * pieces)
    # On a few hundred rows, any real change to the encoder only overfits.
    rate = 4e-4 * min(1, rows / 4000) * min(1, 384 / backbone.width) * min(1, 4 / max(tuned, 1))
    picked: dict[str, Any] = {
        "learning_rate": rate,
        "batch_size": 32 if rows > 1000 else 16,
        "epochs": 3 if gpu else _clip(round(TUNING_WORDS / words), 1, 3 if rows > 1000 else 2),
        "patience": 0,
        "validation_split": validation_share(rows),
    }
    recipe = recipe.replace(backbone=backbone.name, tuned_layers=tuned, max_words=pieces)
    return _filled(recipe, picked)


def _filled(recipe: Recipe, picked: dict[str, Any]) -> Recipe:
    """With the picked settings, and those of every architecture, wherever the recipe has none."""
    picked = picked | {"class_balance": CLASS_BALANCE}
    if recipe.linear_branch:
        picked |= {"min_messages": MIN_MESSAGES, "max_bytes": MAX_BYTES}
        picked |= {"linear_penalty": LINEAR_PENALTY}
    return recipe.replace(**{n: value for n, value in picked.items() if getattr(recipe, n) is None})


def validation_share(rows: int) -> float:
    return float(np.clip(3000 / rows, min(0.05, 20_000 / rows), 0.15))


def _clip(value: float, lowest: int, highest: int) -> int:
    return int(min(max(value, lowest), highest))
