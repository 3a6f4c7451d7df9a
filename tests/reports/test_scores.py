import json

import numpy as np
import pytest
from sklearn import metrics

from keras_textcls.reports.scores import Scores


@pytest.fixture
def scores():
    probabilities = np.array([[0.9, 0.1, 0], [0.9, 0.1, 0], [0.3, 0.7, 0], [0.3, 0.7, 0]])
    names, targets = ["[red]a", "<b>", "absent"], np.array([0, 0, 0, 1])
    return Scores(names, targets, probabilities.argmax(1), probabilities, probabilities[:, 0] > 0.5)


def test_figures_worked_by_hand(scores):
    assert scores.accuracy == 0.75
    assert scores.accuracy_interval == pytest.approx((0.3006, 0.9544), abs=1e-4)
    assert scores.macro_f1 == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert scores.calibration_error == pytest.approx((0.1 + 0.2) / 2)
    assert (scores.coverage, scores.answered_accuracy) == (0.5, 1)
    assert json.loads(json.dumps(scores.to_dict()))["confusion"] == [[2, 1, 0], [0, 1, 0], [0] * 3]


def test_labels_stay_text(scores):
    assert "[red]a" in repr(scores)
    assert "&lt;b&gt;" in scores._repr_html_()


def test_many_classes_get_a_list_of_confusions():
    targets = np.arange(150)
    predictions = np.where(targets == 7, 9, targets)
    scores = Scores(list(targets), targets, predictions, np.eye(150)[predictions], targets >= 0)
    assert scores.confusions() == [(7, 9, 1)]
    assert scores._repr_html_().count("<td") < 1000


def hard(names, targets, predictions):
    targets, predictions = np.array(targets), np.array(predictions)
    rows = predictions if predictions.ndim == 2 else np.eye(len(names))[predictions]
    return Scores(names, targets, predictions, rows, np.ones(len(targets), bool))


@pytest.mark.parametrize("shape", [(200,), (200, 4)])
def test_the_figures_are_scikit_learns(shape):
    targets, predictions = np.random.default_rng(0).integers(8 // len(shape) ** 2, size=(2, *shape))
    scores = hard(list("abcdefgh")[: shape[1] if shape[1:] else 8], targets, predictions)
    for average in ("macro", "micro"):
        expected = metrics.f1_score(targets, predictions, average=average)
        assert getattr(scores, f"{average}_f1") == pytest.approx(expected)
    expected = metrics.precision_recall_fscore_support(targets, predictions)
    np.testing.assert_allclose(scores.per_class.to_numpy().T, expected)


def test_a_high_accuracy_that_misses_the_rare_class_is_no_success():
    names, targets = ["fine", "[red]\x1babuse"], [0] * 759 + [1] * 41
    blind = hard(names, targets, [0] * 797 + [1] * 3)
    useful = hard(names, targets, [0] * 720 + [1] * 74 + [0] * 6)
    assert blind.accuracy > useful.accuracy and blind.ranking_score < useful.ranking_score
    line = 'But it finds only 7% of the class "[red]\\x1babuse" (3 of 41 rows).'
    assert line in blind.headline() and line in " ".join(repr(blind).split())
    assert "finds only" not in useful.headline()


def test_even_classes_are_ranked_by_accuracy():
    scores = hard(["a", "b"], [0] * 6 + [1] * 4, [0] * 9 + [1])
    assert not scores.skewed and scores.ranking_score == scores.accuracy == 0.7


def test_the_confidence_is_that_of_the_answer():
    rows = np.array([1]), np.array([1]), np.array([[0.7, 0.3]]), np.array([True])
    assert Scores(["common", "rare"], *rows).claims()[0].tolist() == [0.3]


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.85, 0.1, 0.05]])
def test_the_noise_of_a_score_is_about_its_spread_over_samples(shares):
    random, count = np.random.default_rng(0), len(shares)

    def drawn():
        targets = random.choice(count, 600, p=shares)
        answers = np.where(random.random(600) < 0.7, targets, random.choice(count, 600, p=shares))
        return Scores(list(range(count)), targets, answers, np.eye(count)[answers], targets >= 0)

    samples = [drawn() for _ in range(200)]
    spread = 1.96 * np.std([each.ranking_score for each in samples])
    assert np.mean([each.ranking_noise for each in samples]) == pytest.approx(spread, rel=0.2)
