"""Matching and choosing, on made-up vectors: a cloud for each class, and a name near its centre."""

import numpy as np
import pytest

from keras_textcls.teachers.choosing import choose
from keras_textcls.teachers.matching import TEMPLATES, Matcher, prompts
from keras_textcls.teachers.neighbours import inbox_of, unit
from keras_textcls.teachers.regressions import KernelRidge, calibration
from keras_textcls.text.label_kinds import ONE, softmax

WIDTH = 48


def clouds(sizes, noise=1.3, name_noise=1.3):
    """As from a real encoder, all vectors share a large direction, and the names share another."""
    rng = np.random.default_rng(0)
    centres, (common, gap) = rng.normal(size=(len(sizes), WIDTH)), rng.normal(size=(2, WIDTH))
    names = 3 * common + gap + centres + name_noise * rng.normal(size=centres.shape)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    vectors = 3 * common + centres[truth] + noise * rng.normal(size=(len(truth), WIDTH))
    return vectors, truth, list(names[:, None])


def matched(vectors, names, known=None, trusted=True):
    known = np.full(len(vectors), -1) if known is None else known
    return Matcher(vectors, names)(known, np.full(len(vectors), trusted))


def accuracy(scores, truth):
    return (scores.argmax(1) == truth).mean()


def first_of_each(truth, count):
    place = np.arange(len(truth)) - np.searchsorted(truth, truth)
    return np.where(place < count, truth, -1)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("card_arrival", "card arrival"),
        ("MeanOfTransportation", "Mean Of Transportation"),
        ("Sci/Tech", "Sci / Tech"),
        ("iOS", "iOS"),
        ("NEG", "negative"),
        ("退款", "退款"),
        ("{name}", "{name}"),
    ],
)
def test_a_name_becomes_words(name, words):
    assert prompts(name)[0] == words


def test_a_number_is_no_name_but_its_description_counts():
    assert prompts("3") == []
    assert prompts("3", "Late parcels.") == prompts("Late parcels")
    assert prompts("late", "Late parcels.") == prompts("late") + prompts("Late parcels")


@pytest.mark.parametrize("sizes", [[40] * 12, [240 // k for k in range(1, 13)]])
def test_names_alone_beat_the_nearest_name_and_keep_the_shares(sizes):
    vectors, truth, names = clouds(sizes)
    result = matched(vectors, names)
    plain = accuracy(nearest_name(vectors, names), truth)
    assert accuracy(result.probabilities, truth) > max(plain + 0.1, 0.9)
    assert result.probabilities.mean(0) == pytest.approx(np.array(sizes) / len(truth), abs=0.05)


def nearest_name(vectors, names):
    return unit(vectors) @ unit(np.concatenate(names)).T


@pytest.mark.parametrize("others", [30, 7, 3, 1, 0])
def test_an_inbox_of_mostly_one_class_is_matched_as_well_as_by_the_nearest_name(others):
    vectors, truth, names = clouds([200] + [others] * 7, name_noise=0.5)
    plain = accuracy(nearest_name(vectors, names), truth)
    assert plain > 0.9 and accuracy(matched(vectors, names).probabilities, truth) > plain - 0.02


def test_clusters_that_cut_across_the_classes_do_not_replace_them():
    """As issues cluster by their project, whether they are bugs or questions."""
    vectors, truth, names = clouds([200] * 3, noise=1.0, name_noise=0.5)
    projects = 4 * np.random.default_rng(2).normal(size=(3, WIDTH))
    names_axes = np.linalg.qr((np.concatenate(names) - np.mean(names, 0))[:2].T)[0]
    projects -= 0.9 * projects @ names_axes @ names_axes.T
    vectors = vectors + projects[np.arange(len(truth)) % 3]
    plain = accuracy(nearest_name(vectors, names), truth)
    assert plain > 0.7 and accuracy(matched(vectors, names).probabilities, truth) > plain - 0.05


@pytest.mark.parametrize(
    ("strays", "subject_of_all"), [(0, False), (0, True), (10, False), (100, False)]
)
def test_the_last_class_gets_the_texts_on_other_subjects_and_no_others(strays, subject_of_all):
    vectors, truth, names = clouds([60] * 4 + [strays // 5] * 5 + [0] * 20, 0.7, 0.5)
    subjects = [*names[4:], *[vectors[truth < 4].mean(0, keepdims=True)] * subject_of_all]
    subjects = np.repeat(np.concatenate(subjects), len(TEMPLATES), 0)
    matcher = Matcher(vectors, [*names[:4], subjects], off_topic=True)
    found = matcher(np.full(len(truth), -1), truth < 0).probabilities
    assert found.sum(1) == pytest.approx(1, abs=1e-4)
    assert accuracy(found[truth < 4], truth[truth < 4]) > 0.98
    assert (found[truth >= 4].argmax(1) == 4).sum() >= 0.8 * strays


def test_the_head_carries_over_to_other_texts_at_any_scale():
    vectors, truth, names = clouds([80] * 5)
    head = matched(100 * vectors[::2], names).head
    probabilities = softmax(head.logits(100 * vectors[1::2]))
    assert accuracy(probabilities, truth[1::2]) > 0.95
    assert probabilities.max(1).mean() > 0.85


def test_the_head_knows_a_class_that_the_inbox_lacks():
    vectors, truth, names = clouds([60] * 6, noise=0.7, name_noise=0.5)
    head = matched(vectors[truth > 0], names).head
    assert accuracy(head.logits(vectors[truth == 0]), 0) > 0.8


@pytest.mark.parametrize("nameless", [1, 6])
def test_a_class_with_no_name_is_learned_from_one_label(nameless):
    vectors, truth, names = clouds([50] * 6, noise=1.0)
    names[:nameless] = [np.empty((0, WIDTH))] * nameless
    known = np.where(truth < nameless, first_of_each(truth, 1), -1)
    assert accuracy(matched(vectors, names, known).probabilities, truth) > 0.95


def test_a_class_with_no_name_and_no_answer_gets_nothing():
    vectors, _, names = clouds([30] * 3)
    assert matched(vectors, [*names, np.empty((0, WIDTH))]).probabilities[:, -1].max() < 1e-6


def test_labels_overrule_misleading_names():
    vectors, truth, names = clouds([100] * 4)
    result = matched(vectors, names[::-1], first_of_each(truth, 30))
    assert accuracy(result.probabilities, truth) > 0.95


def test_a_teachers_slips_are_mended_and_a_users_labels_are_kept():
    vectors, truth, names = clouds([100] * 5)
    answers = truth.copy()
    answers[::10] = (answers[::10] + 1) % 5
    assert accuracy(matched(vectors, names, answers, trusted=False).probabilities, truth) > 0.97
    assert accuracy(matched(vectors, names, answers).probabilities, answers) == 1


def test_a_sound_teacher_is_believed_where_the_vectors_cannot_tell():
    vectors, truth, names = clouds([150] * 3, noise=4.0)
    assert accuracy(matched(vectors, names, truth, trusted=False).probabilities, truth) > 0.99


def test_off_topic_texts_are_unsure_and_do_no_harm():
    vectors, truth, names = clouds([50] * 8, noise=0.8)
    strays = vectors.mean(0) + 1.3 * np.random.default_rng(1).normal(size=(50, WIDTH))
    probabilities = matched(np.r_[vectors, strays], names).probabilities
    assert accuracy(probabilities[:-50], truth) > 0.98
    assert probabilities[-50:].max(1).mean() < 0.4 < 0.9 < probabilities[:-50].max(1).mean()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [[0], [0, 9], [0] * 30, [0, 9] * 30, range(0, 300, 30)])
@pytest.mark.parametrize("answered", [0, 1, 1000])
def test_tiny_and_repetitive_inboxes_get_probabilities(rows, answered):
    vectors, truth, names = clouds([5] * 60)
    vectors, truth = vectors[list(rows)], truth[list(rows)]
    known = np.where(np.arange(len(truth)) < answered, truth, -1)
    result = matched(vectors, names, known, trusted=False)
    assert result.probabilities.sum(1) == pytest.approx(1, abs=1e-4)
    assert np.isfinite(result.head.logits(vectors)).all()
    assert len(chosen_among(vectors, result.probabilities, known >= 0, 3)) == min(
        3, (known < 0).sum()
    )


def chosen_among(vectors, probabilities, asked, count):
    points = unit(unit(vectors) - unit(vectors).mean(0))
    return choose(points, ONE.doubt(probabilities), asked, np.flatnonzero(~asked), count, 1000)


def test_a_matcher_remembers_nothing_between_calls():
    vectors, truth, names = clouds([30] * 3)
    matcher, known = Matcher(vectors, names), first_of_each(truth, 2)
    matcher(truth[::-1], truth < 0)
    again = matcher(known, known >= 0).probabilities
    np.testing.assert_array_equal(again, matched(vectors, names, known).probabilities)


def test_the_graph_links_texts_of_one_class_and_never_a_text_to_itself():
    vectors, truth, _ = clouds([200] * 3, noise=0.8)
    sources, targets = inbox_of(vectors).graph.nonzero()
    assert (truth[sources] == truth[targets]).all()
    assert (sources != targets).all()


def test_the_regression_predicts_an_answered_text_without_its_answer():
    points, rows = unit(np.random.default_rng(0).normal(size=(40, WIDTH))), np.arange(30)
    targets = np.random.default_rng(1).normal(size=(30, 2))
    without = KernelRidge(points, rows[1:], 0)(targets[1:])[0]
    assert KernelRidge(points, rows, 0)(targets)[0] == pytest.approx(without, abs=0.01)


def test_calibration_finds_the_factor_and_the_stray_answers():
    rng = np.random.default_rng(0)
    logits = 3 * rng.normal(size=(1500, 10))
    answers = (2 * logits + rng.gumbel(size=logits.shape)).argmax(1)
    answers[:300] = rng.integers(10, size=300)
    factors, stray = calibration([logits], answers)
    assert (factors[0], stray) == pytest.approx((2, 0.2), rel=0.2)


def test_choices_are_doubtful_unasked_and_spread_over_the_inbox():
    vectors, truth, _ = clouds([200, 20, 20, 20, 200], noise=0.1)
    probabilities = np.array([[0.5, 0.5], [0.6, 0.4], [0.6, 0.4], [0.5, 0.5], [1, 0]])[truth]
    asked = first_of_each(truth, 1) == 3
    chosen = chosen_among(vectors, probabilities, asked, 3)
    assert sorted(truth[chosen]) == [0, 1, 2]
    chosen = chosen_among(vectors, probabilities, asked, 400)
    assert len(set(chosen)) == 400
    assert not asked[chosen].any()
