"""On small data, every row is validated by weights that never saw it."""

import string

import numpy as np
import pytest

import keras_textcls as ktc

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("linear_branch", [True, False])
def test_random_labels_on_near_copies_validate_at_chance(linear_branch, quick, capsys):
    random = np.random.default_rng(0)
    letters = random.choice(list(string.ascii_lowercase), (100, 8, 6))  # No rare number is learned.
    rows = [(" ".join(map("".join, words)), n % 2) for n, words in enumerate(letters)]
    texts, labels = zip(*[(f"{p} {x}", y) for x, y in rows for p in ("a", "b", "c")], strict=True)
    settings = quick | {"folds": None, "verbose": True, "linear_branch": linear_branch}
    with pytest.warns(UserWarning, match="no better than guessing"):
        model = ktc.train(texts, labels, epochs=8, patience=0, **settings)
    scores = model.metadata["validation"]
    low, high = scores["accuracy_interval"]
    assert (scores["rows"], scores["folds"]) == (300, 5) and low < 0.5 < high and high - low > 0.2
    assert "200 rows are copies or near copies" in capsys.readouterr().err
    assert np.mean(np.array(model.classify(texts)) == labels) > 0.8  # it did learn them by heart


def test_the_folds_leave_the_first_rounds_weights(tiny, quick):
    settings = quick | {"epochs": 2, "refit": False}
    folded = ktc.train(*tiny, **settings | {"folds": 4})
    plain = ktc.train(*tiny, validation=0.25, **settings)
    assert (folded.metadata["validation"]["rows"], plain.metadata["validation"]["rows"]) == (32, 8)
    for part in ("network", "linear"):
        pairs = zip(*(getattr(x, part).get_weights() for x in (folded, plain)), strict=True)
        assert all(np.array_equal(*pair) for pair in pairs)


def test_a_users_own_validation_rows_rule(tiny, quick):
    model = ktc.train(
        *tiny, validation=(["good", "bad"], ["pos", "neg"]), epochs=1, **quick | {"folds": 3}
    )
    assert (model.metadata["validation"]["rows"], model.recipe.folds) == (2, None)
