import numpy as np
import pytest
import tensorflow as tf

from keras_textcls import Recipe, TextEncoder
from keras_textcls.models import sizing
from keras_textcls.text import cache
from keras_textcls.text.batches import Batches
from keras_textcls.text.reader import Reader
from keras_textcls.text.splits import split
from keras_textcls.text.survey import survey_texts


def batches_of(texts, labels, size):
    corpus = Reader().corpus(texts, labels)
    ids = cache.encoded(corpus, TextEncoder(), ["word_ids"])
    return Batches(corpus, ids, sorted(set(labels)), size, seed=0)


def test_a_split_is_seeded_and_stratified():
    corpus = Reader().corpus([f"text {n}" for n in range(200)], ["a"] * 150 + ["b"] * 50)
    training, validation = split(corpus, 0.2, seed=1)
    assert validation.class_counts() == {"a": 30, "b": 10}
    assert sorted([*training.rows, *validation.rows]) == list(range(200))
    assert validation.rows.tolist() == split(corpus, 0.2, seed=1)[1].rows.tolist()
    assert validation.rows.tolist() != split(corpus, 0.2, seed=2)[1].rows.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_duplicates_stay_on_one_side_and_a_lone_row_in_training(seed):
    texts = [text for n in range(30) for text in (f"text {n}", f" TEXT  {n}")]
    training, validation = split(Reader().corpus([*texts, "lone"], [*"ab" * 30, "c"]), 0.5, seed)
    assert len(validation) > 20
    assert not set(training.rows // 2) & set(validation.rows // 2)
    assert "c" in training.class_counts()


@pytest.mark.parametrize("replicas", [1, 2, 3])
def test_each_row_is_seen_once_an_epoch(replicas):
    batches = batches_of(["word " * n for n in range(25)], list(range(25)) * 1, 8)
    seen = []
    for rows in batches.plan(0):
        parts = [batches.batch(rows, replica, replicas) for replica in range(replicas)]
        assert len({len(targets) for _, targets, _ in parts}) == 1
        assert np.mean([features["real"] for features, _, _ in parts]) == pytest.approx(1)
        seen += [
            row for features, targets, _ in parts for row in targets[features["real"] > 0].argmax(1)
        ]
    assert sorted(seen) == list(range(25))


def test_batches_have_like_lengths_and_mix_a_file_sorted_by_label():
    lengths = np.random.default_rng(0).integers(1, 100, 2000)
    batches = batches_of(["w " * n for n in lengths], [0] * 1000 + [1] * 1000, 50)
    plan = batches.plan(0)
    assert sum(lengths[rows].max() * len(rows) for rows in plan) < 1.3 * lengths.sum()
    assert all(0.2 < (rows < 1000).mean() < 0.8 for rows in plan)
    assert plan[0].tolist() != batches.plan(1)[0].tolist()


def test_balanced_weights_give_each_class_the_same_total():
    corpus = Reader().corpus(list("abcd"), ["x", "x", "x", "y"], weights=[1, 1, 1, 2])
    assert corpus.weighted("balanced", ["x", "y"]).weights == pytest.approx([2 / 3] * 3 + [4])
    assert corpus.weighted({"x": 3}, ["x", "y"]).weights.tolist() == [3, 3, 3, 2]


def test_auto_sizes_suit_fifty_rows_and_millions():
    survey = survey_texts([[b"word " * 40] * 50], "unicode")
    few = sizing.complete(Recipe(), survey, 2)
    survey.rows = survey.word_lengths[40] = 3_600_000
    many = sizing.complete(Recipe(), survey, 2)
    assert few.epochs * 50 / few.batch_size >= 200  # steps
    assert many.epochs <= 2
    assert many.validation_split * survey.rows == pytest.approx(20_000)


@pytest.mark.parametrize("endless", [False, True])
def test_no_autotuning_thread_can_hold_up_the_end_of_a_fit(endless, tiny):
    dataset = batches_of(*tiny, 8).dataset(tf.distribute.get_strategy(), endless)
    assert dataset.options().autotune.enabled is False
