import json

import numpy as np
import pytest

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
