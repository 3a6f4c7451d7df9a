import numpy as np
import pytest

from keras_textcls.text.sampling import Sample, without_copies


def test_every_row_of_a_stream_has_the_same_chance():
    texts = ["copy"] * 10_000 + [" "] * 5000 + [str(row) for row in range(15_000, 25_000)]
    sample = Sample(400, seed=0).add(enumerate(texts))
    assert sample.read == 20_000 and all(texts[row] == text for row, text in sample.rows())
    fifths = np.histogram([row for row, _ in sample.rows()], 5, (0, 25_000))[0]
    assert fifths == pytest.approx([100, 100, 0, 100, 100], abs=30)


def test_distinct_texts_are_drawn_whatever_their_order_and_their_copies():
    texts = [f"text {n}" for n in range(100)]
    once, often = (
        [text for _, text in Sample(10, 0, distinct=True).add(enumerate(each)).rows()]
        for each in (texts, texts[::-1] + texts[:50] * 9)
    )
    assert once == often and len(set(once)) == 10


def test_copies_differ_only_in_case_and_spacing():
    assert without_copies(enumerate(["a b", "A  b", "ab"])) == [(0, "a b"), (2, "ab")]
