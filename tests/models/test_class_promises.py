import numpy as np
import pytest

from keras_textcls.models.calibration import calibrate
from keras_textcls.models.decision import Decision
from keras_textcls.models.promise import Asked

NAMES = ["rare", "usual", "common"]


def draw(rows, seed=0, multi_label=False):
    """True logits of skewed classes, and targets that are drawn from them."""
    random = np.random.default_rng(seed)
    logits = (2.5 * random.normal(size=(rows, 3)) + [-4, -1, 0]).astype("float32")
    if multi_label:
        return logits, (logits + random.logistic(size=logits.shape) > 0).astype(np.uint8)
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(1)


def calibrated(rows, precision=None, recall=None, groups=None):
    decision = Decision(3, rows[1].ndim == 2)
    asked = Asked.of(precision, recall, NAMES)
    return decision, calibrate(decision, rows[0], None, rows[1], asked, groups=groups)


def measured(decision, rows):
    """Each class's recall and precision."""
    logits, targets = rows
    given = decision.targets.given(decision.answers(decision.probabilities(decision(logits))), 3)
    members = targets > 0 if targets.ndim == 2 else np.eye(3, dtype=bool)[targets]
    right = (given & members).sum(0)
    return right / members.sum(0), right / given.sum(0).clip(1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("multi_label", [False, True])
def test_promises_hold_on_fresh_rows_with_little_to_spare(multi_label):
    fresh, found = draw(50_000, 99, multi_label), []
    for seed in range(20):
        decision, _ = calibrated(draw(1500, seed, multi_label), {"common": 0.9}, {"rare": 0.9})
        recalls, precisions = measured(decision, fresh)
        found.append((recalls[0], precisions[2]))
    assert (np.sum(np.array(found) >= 0.9, 0) >= 18).all()
    assert (np.mean(found, 0) < 0.96).all()
    assert measured(calibrated(draw(1500, 0, multi_label))[0], fresh)[0][0] < 0.8


def test_a_promise_says_what_it_costs():
    decision, found = calibrated(rows := draw(2000), recall={"rare": 0.95})
    (promise,) = found.class_promises
    answers = decision.answers(decision.probabilities(decision(rows[0])))
    assert promise["flagged"] == np.mean(answers["index"].numpy() == 0) > np.mean(rows[1] == 0)
    assert (promise["shown"], promise["rows"]) == (0.95, np.sum(rows[1] == 0))
    assert f"flags {100 * promise['flagged']:.3g}% of all texts" in found.headline()


def test_two_recalls_hold_although_a_text_has_one_label():
    decision, _ = calibrated(draw(6000), recall={"rare": 0.85, "usual": 0.85})
    assert (measured(decision, draw(50_000, 99))[0][:2] >= 0.85).all()


def test_abstaining_does_not_take_from_a_recall():
    decision, found = calibrated(draw(6000), 0.8, {"rare": 0.8})
    assert found.coverage < 1 and found.promise["precision"] == 0.8
    assert measured(decision, draw(50_000, 99))[0][0] >= 0.8


@pytest.mark.parametrize("copies", [1, 10])
def test_too_few_examples_store_what_they_show(copies):
    logits, targets = draw(2000)
    kept = np.repeat([*np.flatnonzero(targets == 0)[:20], *np.flatnonzero(targets)], copies)
    with pytest.warns(UserWarning, match="takes at least 59 examples"):
        _, found = calibrated((logits[kept], targets[kept]), recall={"rare": 0.95}, groups=kept)
    assert found.class_promises[0]["shown"] == pytest.approx(0.05 ** (1 / 20), abs=0.001)


def test_too_few_rows_store_the_precision_that_they_show():
    with pytest.warns(UserWarning, match="precision=0.999"):
        promise = calibrated(draw(90), 0.999)[1].promise
    assert promise["asked"] == 0.999 and 0.6 < promise["precision"] < 0.932


@pytest.mark.filterwarnings("ignore")
def test_the_best_that_some_rows_show_holds_although_it_is_the_best_of_many():
    """Three answers in four are right, however sure the model is."""
    kept = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        logits = random.normal(size=(200, 3)).astype("float32")
        rows = logits, (logits.argmax(1) + (random.random(200) > 0.75)) % 3
        overall, by_class = (calibrated(rows, asked)[1] for asked in (0.99, {"rare": 0.99}))
        kept.append([overall.promise["precision"], by_class.class_promises[0]["shown"]])
    assert (np.sum(np.array(kept) <= 0.75, 0) >= 38).all()


@pytest.mark.filterwarnings("ignore:No threshold")
@pytest.mark.parametrize(
    ("precision", "recall"),
    [
        ({"rare": 0.9}, {"rare": 0.95}),
        (0.97, {"rare": 0.95}),
        (None, {"usual": 0.97, "common": 0.97}),
    ],
)
def test_promises_that_contradict_each_other_are_refused_and_change_nothing(precision, recall):
    decision, (logits, targets) = Decision(3, False), draw(3000)
    before = [weight.tolist() for weight in decision.get_weights()]
    with pytest.raises(ValueError, match="contradict each other"):
        calibrate(decision, logits, None, targets, Asked.of(precision, recall, NAMES))
    assert [weight.tolist() for weight in decision.get_weights()] == before


@pytest.mark.parametrize(
    ("precision", "recall", "message"),
    [
        (None, 0.9, "name the class"),
        (None, {"rare": 95}, "a fraction below 1"),
        ({"rear": 0.9}, None, '"rear", which is not a class'),
    ],
)
def test_a_bad_promise_is_explained(precision, recall, message):
    with pytest.raises(ValueError, match=message):
        Asked.of(precision, recall, NAMES)


def test_favour_changes_the_answer_and_leaves_its_confidence_true():
    decision = Decision(3, False)
    decision.favour.assign([2, 1, 1])
    answers = decision.answers(np.array([[0.3, 0.5, 0.2], [0.2, 0.5, 0.3]], "float32"))
    assert answers["index"].numpy().tolist() == [0, 1]
    assert answers["confidence"].numpy() == pytest.approx([0.3, 0.5])
