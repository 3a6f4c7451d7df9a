import dataclasses
import json

import numpy as np
import pytest

from keras_textcls.classifier.optimizers import rate_factor
from keras_textcls.models.recipe import Recipe, choose_recipe
from keras_textcls.models.wide_network import ZHANG_ALPHABET


def test_the_dense_papers_settings():
    recipe = Recipe.paper("dense_cnn")
    assert (recipe.filters, recipe.window_size, recipe.depth, recipe.pooling) == (128, 3, 5, True)
    assert (recipe.optimizer, recipe.batch_size, recipe.epochs) == ("sgd", 256, 30)
    rates = [recipe.learning_rate * rate_factor(recipe.schedule, at) for at in (0, 0.85, 0.95, 1)]
    assert rates == pytest.approx([1e-2, 1e-3, 1e-4, 1e-5])


def test_the_wide_papers_settings():
    recipe = Recipe.paper("wide")
    assert len(ZHANG_ALPHABET) == 70
    assert (recipe.max_characters, recipe.max_words, recipe.min_count) == (1014, 3000, 3)
    assert (recipe.optimizer, recipe.batch_size, recipe.patience) == ("adam", 50, 3)


@pytest.mark.parametrize("architecture", ["dense_cnn", "wide"])
def test_the_papers_recipes_have_none_of_our_additions(architecture):
    recipe = Recipe.paper(architecture)
    ours = ["linear_branch", "cooccurrence", "label_smoothing", "word_dropout"]
    assert not any(getattr(recipe, name) for name in [*ours, "refit"])


def test_a_recipe_is_plain_data():
    recipe = Recipe(depth=np.int64(4), widths=[1, 2])
    assert Recipe(**json.loads(json.dumps(dataclasses.asdict(recipe)))) == recipe


@pytest.mark.parametrize(
    ("recipe", "architecture", "settings", "message"),
    [
        ("best", "wide", {}, "no recipe 'best'"),
        ("auto", "bert", {}, "no architecture 'bert'"),
        ("auto", "wide", {"depth": 3}, "dense_cnn architecture only"),
        ("auto", "dense_cnn", {"dept": 3}, "did you mean depth"),
        ("auto", "dense_cnn", {"epochs": 0}, "whole number above 0"),
        ("auto", "dense_cnn", {"dropout": 1.5}, "below 1"),
        ("auto", "dense_cnn", {"learning_rate": float("nan")}, "above 0"),
        ("paper", print, {}, "network of your own"),
    ],
)
def test_mistakes_are_named(recipe, architecture, settings, message):
    with pytest.raises(ValueError, match=message):
        choose_recipe(recipe, architecture, settings)
