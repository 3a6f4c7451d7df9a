import numpy as np
import pytest
from sklearn.metrics import f1_score

from keras_textcls.models.calibration import calibrate
from keras_textcls.models.decision import Decision
from keras_textcls.models.promise import Asked
from keras_textcls.models.rules import Judged, held_out_answers
from keras_textcls.models.thresholds import class_thresholds, threshold_for


@pytest.fixture
def truth():
    """True logits, and labels drawn from them."""
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(4000, 3)).astype("float32")
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(1)


def test_the_temperature_undoes_overconfidence(truth):
    logits, labels = truth
    found = calibrate(Decision(3, False), 3 * logits, None, labels, None)
    assert found.temperature == pytest.approx(3, rel=0.1)
    assert (found.linear_share, found.coverage) == (0, 1)


def test_the_share_goes_to_the_part_that_knows(truth):
    logits, labels = truth
    assert calibrate(Decision(3, False), logits[::-1], logits, labels, None).linear_share > 0.9
    assert calibrate(Decision(3, False), logits, logits[::-1], labels, None).linear_share < 0.1


def test_a_precision_is_reached_and_little_more(truth):
    found = calibrate(Decision(3, False), truth[0], None, truth[1], Asked(0.9))
    assert 0.91 <= found.precision < 0.92
    assert 0.3 < found.coverage < 0.9


@pytest.mark.filterwarnings("error")
def test_a_promised_precision_holds_on_new_rows():
    kept = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        confidence = random.uniform(0.6, 1, 1000)
        threshold = threshold_for(0.9, confidence, random.random(1000) < confidence)
        kept += (threshold + 1) / 2 >= 0.9  # the true precision above it
    assert kept >= 36


def test_a_precision_that_every_row_clears_needs_no_threshold():
    assert threshold_for(0.6, np.linspace(0.5, 1, 100), np.arange(100) % 10 > 0) == 0


def test_too_few_rows_for_a_promise_are_reported_even_if_all_are_right():
    with pytest.warns(UserWarning, match=r"precision=0.95 .* can promise is 60.1%"):
        assert threshold_for(0.95, np.linspace(0.5, 1, 10), np.ones(10, bool)) == 0


def test_a_multi_label_promise_holds_or_is_reported():
    random = np.random.default_rng(0)
    probabilities = random.random((4000, 4)) ** [1, 2, 4, 30]
    targets = (random.random((4000, 4)) < probabilities).astype(np.uint8)
    thresholds = class_thresholds(probabilities[:600], targets[:600], 0.85)
    assert targets[600:][probabilities[600:] >= thresholds].mean() > 0.85
    with pytest.warns(UserWarning, match="precision=0.99"):
        class_thresholds(probabilities[:50], targets[:50], 0.99)


@pytest.mark.parametrize(("noise", "least", "most"), [(0.05, 0.85, 0.96), (3, 0, 0.3)])
def test_texts_exit_as_far_as_the_linear_branch_agrees_with_the_blend(truth, noise, least, most):
    logits, labels = truth
    margins = logits + np.random.default_rng(1).normal(0, noise, logits.shape).astype("float32")
    decision = Decision(3, False, can_exit=True)
    assert (
        least
        <= calibrate(decision, logits[:2000], margins[:2000], labels[:2000], None).exit_share
        <= most
    )
    early = np.argmax(decision(logits, margins), 1)
    decision.exit_on.assign(0)
    assert np.mean(early[2000:] != np.argmax(decision(logits, margins), 1)[2000:]) < 0.008


def test_no_text_exits_where_a_promise_depends_on_its_confidence(truth):
    logits, labels = truth
    shares = [
        calibrate(Decision(3, False, can_exit=True), logits, logits, labels, asked).exit_share
        for asked in (None, Asked(0.8))
    ]
    assert shares[0] > 0.9 and shares[1] == 0


def test_a_few_rows_let_no_text_exit(truth):
    logits, labels = (each[:100] for each in truth)
    assert (
        calibrate(Decision(3, False, can_exit=True), logits, logits, labels, None).exit_share == 0
    )


def test_each_class_gets_its_own_threshold():
    probabilities = np.repeat([[0.3, 0.9], [0.1, 0.7]], 25, 0)
    targets = np.repeat([[1, 1], [0, 0]], 25, 0)
    assert class_thresholds(probabilities, targets) == pytest.approx([0.2, 0.8])


@pytest.mark.filterwarnings("ignore:No threshold")
def test_a_promise_holds_although_every_text_has_ten_copies():
    kept = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        confidence = random.uniform(0.6, 1, 400)
        rows = confidence, random.random(400) < confidence, np.arange(400)
        kept += (threshold_for(0.9, *(np.repeat(each, 10) for each in rows)) + 1) / 2 >= 0.9
    assert kept >= 90


def test_multi_label_thresholds_are_not_scored_on_their_own_rows():
    gaps = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        probabilities = random.beta(0.4, 6, (6600, 20)).astype("float32")
        targets = (random.random(probabilities.shape) < probabilities).astype(np.uint8)
        own, fresh = slice(600), slice(600, None)
        selected = probabilities >= class_thresholds(probabilities[own], targets[own])
        rows = Judged(probabilities[own], targets[own], np.arange(600))
        held = held_out_answers(Asked(), Decision(20, True), rows)["selected"]
        found = [(targets[own], selected[own]), (targets[own], held)]
        true = f1_score(targets[fresh], selected[fresh], average="macro")
        gaps.append([f1_score(*pair, average="macro") - true for pair in found])
    flattered, honest = np.mean(gaps, 0)
    assert flattered > 0.04 and abs(honest) < 0.02


@pytest.mark.parametrize(("noise", "advice"), [(0.1, "review, or calibrate"), (0, "More labelled")])
def test_the_advice_tells_wrong_labels_from_too_few_rows(noise, advice):
    random = np.random.default_rng(0)
    confidence = 1 - random.beta(0.2, 3, 1000 if noise else 20)
    right = random.random(len(confidence)) < confidence * (1 - noise)
    with pytest.warns(UserWarning, match=advice):
        threshold_for(0.95, confidence, right)
