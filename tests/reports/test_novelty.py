import numpy as np
import pytest

from keras_textcls.reports.drift_checks import Checks
from keras_textcls.reports.novelty import Novelty, find_novelty, new_phrases


def drawn(random, count, subjects=range(5)):
    """Texts of common words and their subject's words. Short ones repeat, as real ones do."""
    return [
        [f"{word}x" for word in random.zipf(1.7, 3)]
        + [f"{subject}s{word}" for word in random.integers(6, size=random.integers(1, 4))]
        for subject in random.choice(list(subjects), count)
    ]


def test_with_no_change_p_values_are_even():
    random, is_new = np.random.default_rng(0), np.arange(90) >= 60
    found = np.array([find_novelty(drawn(random, 90), is_new, 0.1, 0).p_value for _ in range(150)])
    assert 0.04 < np.mean(found <= 0.1) < 0.16 and 0.38 < np.mean(found <= 0.5) < 0.62


def test_a_new_subject_is_found_sized_and_named():
    random, is_new = np.random.default_rng(0), np.arange(800) >= 400
    words = drawn(random, 740) + drawn(random, 60, [9])
    found = find_novelty(words, is_new, 0.01, 0)
    assert found.p_value < 0.002 and 0.1 < found.share <= 0.16
    assert np.argsort(-found.scores)[:40].min() >= 740
    phrases = new_phrases(words, is_new)
    assert len(phrases) >= 6 and phrases["phrase"].str.contains("9s").all()
    assert not phrases["reference"].any()


def test_identical_texts_show_no_change():
    found = find_novelty([["same"]] * 50, np.arange(50) >= 20, 0.01, 0)
    assert (found.p_value, found.share) == (1, 0)


def test_many_classes_raise_no_more_false_alarms_than_few():
    random, checks = (
        np.random.default_rng(0),
        Checks(np.arange(600) >= 300, np.ones(600, bool), 0.3, 0),
    )
    members = (random.integers(40, size=(600, 1)) == np.arange(40) for _ in range(60))
    assert np.mean([checks.classes(x, list(range(40)))[0].alarm for x in members]) <= 0.1


@pytest.mark.parametrize(("more", "alarm"), [(0.01, False), (0.05, True)])
def test_a_change_must_be_clear_and_large_enough(more, alarm):
    checks = Checks(np.arange(100_000) >= 50_000, np.ones(100_000, bool), 0.01, 0.03)
    abstained = np.tile(np.arange(50_000) / 50_000, 2) < 0.1 + more * checks.is_new
    found = [
        checks.abstentions(abstained),
        checks.classes(np.stack([abstained, ~abstained], 1), ["a", "b"])[0],
        checks.wording(Novelty(np.zeros(0), 1e-4, more)),
    ]
    for check in found:
        assert check.p_value < 0.01 and check.share == pytest.approx(more, abs=1e-4)
        assert (check.alarm, "within the tolerance" in check.finding) == (alarm, not alarm)
    assert not checks.wording(Novelty(np.zeros(0), 0.004, 0.5)).alarm
