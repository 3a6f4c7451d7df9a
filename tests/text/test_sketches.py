import base64

import numpy as np

from keras_textcls.data import Example
from keras_textcls.text import sketches
from keras_textcls.text.corpus import Corpus

TEXTS = [f"text {n}" for n in range(40_000)]
GROUPS = sketches.groups_of(TEXTS)


def corpus_of(texts):
    return Corpus(Example(text, "a") for text in texts)


def test_no_row_of_a_large_corpus_is_missed_and_each_costs_little():
    corpus = corpus_of(TEXTS[:30_000])
    sketch = sketches.with_rows("", corpus)
    met = sketches.has_met(sketch, GROUPS)
    assert met[:30_000].all() and met[30_000:].mean() < 0.03
    assert not sketches.holds(sketch, GROUPS[30_000:]).any()
    assert len(sketch) < (8 * 10_000 + 20_100) * 4 / 3
    assert sketches.with_rows(sketch, corpus) == sketch


def test_errors_do_not_add_up_over_many_fits(monkeypatch):
    monkeypatch.setattr(sketches, "MOST_HASHES", 100)
    corpus, sketch = corpus_of(TEXTS[:20_000]), ""
    for rows in np.split(corpus.rows, 20):
        sketch = sketches.with_rows(sketch, corpus.take(rows))
    met = sketches.has_met(sketch, GROUPS)
    assert met[:20_000].all() and met[20_000:].mean() < 0.04


def test_a_released_sketch_is_read_and_extended():
    old = base64.b64encode(np.sort(GROUPS[:3] >> np.uint64(16)).astype("<u8").tobytes()).decode()
    assert sketches.with_rows("", corpus_of(TEXTS[:3])) == old
    new = sketches.with_rows(old, corpus_of(TEXTS[4:5]))
    assert sketches.has_met(new, GROUPS[:6]).tolist() == [1, 1, 1, 0, 1, 0]
