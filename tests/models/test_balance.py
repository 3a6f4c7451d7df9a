import numpy as np
import pytest
import scipy
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.classifier.stopping import SoftF1, shortfall
from keras_textcls.models.balance import balanced, make_up_for_weights
from keras_textcls.models.blending import Parts, fit_blend
from keras_textcls.models.decision import Decision, bent
from keras_textcls.teachers.taught_corpus import TaughtCorpus
from keras_textcls.text.reader import Reader

NAMES = ["common", "rare"]


def rows(common, rare, weights=None):
    labels = ["common"] * common + ["rare"] * rare
    return Reader().corpus([f"text {n}" for n in range(len(labels))], labels, weights)


def decision_for(corpus, power=0.5):
    decision = Decision(2, corpus.multi_label)
    make_up_for_weights(decision, corpus, NAMES, power)
    return decision


def test_a_row_weighs_one_over_the_root_of_its_class():
    weights = balanced(rows(90, 10), NAMES, 0.5).weights
    assert (weights[-1] / weights[0], weights.mean()) == pytest.approx((3, 1))


def test_a_class_with_no_rows_changes_nothing():
    corpus = rows(20, 0)
    assert balanced(corpus, NAMES, 0.5).weights == pytest.approx(1)
    decision = decision_for(corpus)
    assert decision.favour.numpy().tolist() == [1, 1]
    assert decision.class_offsets.numpy() == pytest.approx(0)


@pytest.mark.parametrize(("sizes", "power"), [((60, 40), 0.5), ((95, 5), 0)])
def test_the_answer_is_the_likeliest_on_even_classes_or_without_balance(sizes, power):
    assert decision_for(rows(*sizes), power).favour.numpy().tolist() == [1, 1]


def test_the_favour_grows_with_rarity_and_levels_off():
    favours = [decision_for(rows(n, 2)).favour.numpy()[1] for n in (8, 80, 8000)]
    assert 1 < favours[0] < favours[1] < favours[2] < 6


def test_the_users_weights_are_the_costs_of_mistakes():
    corpus = rows(90, 10).weighted("balanced", NAMES)
    assert balanced(corpus, NAMES, 0.5).weights == pytest.approx(corpus.weights)
    assert decision_for(corpus).favour.numpy() == pytest.approx([1, 9])


def test_a_students_heavier_labelled_rows_are_no_costs():
    taught = TaughtCorpus(rows(1, 3), [f"more {n}" for n in range(100)], [])
    answered = taught.answered(np.repeat(np.eye(2), [60, 40], 0))
    assert decision_for(answered).favour.numpy().tolist() == [1, 1]


@pytest.mark.parametrize("class_weight", [None, "balanced", {"rare": 50}])
def test_calibration_finds_the_natural_shares_whatever_the_weights(class_weight):
    corpus = rows(95, 5).weighted(class_weight, NAMES)
    random = np.random.default_rng(0)
    targets = (random.random(4000) < 0.05).astype(int)
    true_odds = 2 * random.normal(2 * targets - 1) + np.log(5 / 95)
    weights = balanced(corpus, NAMES, 0.5).weights
    learned = np.stack([0 * true_odds, true_odds + np.log(weights[-1] / weights[0])], 1)
    decision = decision_for(corpus)
    favour = decision.favour.numpy()
    for _ in range(2):
        fit_blend(decision, Parts(learned.astype(np.float32), None), targets, None)
        found = decision.probabilities(decision(learned)).numpy()[:, 1]
        assert np.abs(found - scipy.special.expit(true_odds)).mean() < 0.01
    assert decision.favour.numpy().tolist() == favour.tolist()


def test_multi_label_rows_with_a_rare_label_weigh_more():
    labels = [["common"]] * 30 + [["common", "rare"], ["rare"], []]
    corpus = Reader(multi_label=True).corpus([f"text {n}" for n in range(33)], labels)
    common, both, rare, none = balanced(corpus, NAMES, 0.5).weights[-4:]
    assert common < none < both < rare
    offsets = decision_for(corpus).class_offsets.numpy()
    assert offsets[1] < 0 < offsets[0]


def test_at_an_equal_loss_the_epoch_that_finds_the_rare_class_is_kept():
    def logs(on_rare):
        metric, targets = SoftF1(3), np.eye(3, dtype=np.float32)[[0] * 19 + [1]]
        metric.update_state(targets[:19], targets[:19])
        metric.update_state(targets[19:], np.float32([[1 - on_rare, on_rare, 0]]))
        return {"val_loss": 0.2, "val_soft_f1": float(metric.result())}

    assert logs(1)["val_soft_f1"] == pytest.approx(1)
    assert logs(0)["val_soft_f1"] == pytest.approx(19 / 39)
    assert shortfall(logs(0.8)) < shortfall(logs(0.1))


@pytest.mark.slow
def test_train_finds_a_rare_class_and_its_probability_stays_its_share(quick):
    texts = [f"{'usual' if n < 500 else 'doubtful'} {n:03}" for n in range(650)]
    labels = ["common"] * 500 + ["common", "rare", "common", "rare", "common"] * 30
    model = ktc.train(texts, labels, epochs=4, validation_split=0.4, refit=False, **quick)
    assert model.classify(["usual 900", "doubtful 900"]) == ["common", "rare"]
    fresh = model.predict([f"doubtful {n}" for n in range(650, 700)])
    assert fresh[:, 1].mean() == pytest.approx(0.4, abs=0.06)  # The weights alone would give 0.68.
    assert len(model.metadata["history"]["val_soft_f1"]) == 4
    assert len(model.evaluate(texts, labels, verbose=0)) == 2


def test_calibration_bends_margins_whose_large_leads_say_little_more():
    random = np.random.default_rng(0)
    margins = (random.exponential(0.25, (2000, 8)) - 1).astype(np.float32)
    true = scipy.special.softmax(6 * np.tanh(2 * (margins + 1)), 1)
    targets = (true.cumsum(1) < random.random((2000, 1))).sum(1)
    decision, parts = Decision(8, False), Parts(0 * margins, margins)
    fit_blend(decision, parts, targets, None)
    found = decision.probabilities(decision(*parts)).numpy()
    assert np.abs(found.max(1) - true.max(1)).mean() < 0.08  # One temperature leaves 0.12.
    assert (found.argmax(1) == margins.argmax(1)).all()
    np.testing.assert_allclose(bent(margins, 0.5), bent(tf.constant(margins), 0.5), atol=1e-5)
