import numpy as np
import pytest

from keras_textcls.text import sketches
from keras_textcls.text.near_copies import copy_groups, count_copies, near_copies_of
from keras_textcls.text.reader import Reader
from keras_textcls.text.splits import divide, split

WORDS = np.random.default_rng(0).integers(10**6, size=(200, 10)).astype(str)
TEXTS = [" ".join(row) for row in WORDS]


def corpus_of(texts):
    return Reader().corpus(texts, [row % 2 for row in range(len(texts))])


@pytest.mark.parametrize(
    "copy",
    [
        lambda text, n: f"{['Re:', 'Fwd: Re:', 'URGENT'][n % 3]} {text}",
        lambda text, n: f"{text} #{n}",
        lambda text, n: " ".join([*text.split()[:5], f"x{n}", *text.split()[6:]]),
    ],
)
def test_near_copies_stay_together(copy):
    corpus = corpus_of([copy(TEXTS[n // 3], n) for n in range(600)])
    assert 395 <= count_copies(corpus) <= 400
    for part in [*split(corpus, 0.2, 0), *divide(corpus, 4, 0)]:
        assert np.mean(np.bincount(part.rows // 3)[part.rows // 3] == 3) > 0.95


def test_a_shared_signature_makes_no_copies():
    signature = " with kind regards from all of us in the shop, and do write again" * 2
    assert count_copies(corpus_of([" ".join(x.split()[:3]) + signature for x in TEXTS])) == 0


def test_texts_of_one_word_or_none_are_copies_only_if_equal():
    groups = copy_groups(corpus_of(["", "a", "A ", "b"]))
    assert (groups[1] == groups[2], len(set(groups))) == (True, 3)


@pytest.mark.parametrize("most", [10_000, 60])
def test_a_sketch_tells_the_share_of_rows_that_were_seen(most, monkeypatch):
    monkeypatch.setattr(sketches, "MOST_HASHES", most)
    sketch = sketches.with_rows("", corpus_of(TEXTS[:100]))
    shares = [sketches.share_seen(sketch, corpus_of(x)) for x in (TEXTS[:50], TEXTS, TEXTS[100:])]
    assert shares == pytest.approx([1, 0.5, 0], abs=0.1)


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("filled", ["{}", "the same"])
def test_a_class_from_one_template_is_in_every_fold(filled, multi_label):
    mails = [f"{TEXTS[n % 3]} number {filled.format(n)}" for n in range(90)]
    labels = [*(f"mail {n % 3}" for n in range(90)), *"ab" * 90]
    labels[0] = "a"  # a wrong label hides no template
    labels = [[label] for label in labels] if multi_label else labels
    corpus = Reader(multi_label).corpus([*mails, *TEXTS[20:]], labels)
    for fold in divide(corpus, 5, 0):
        assert all(5 <= fold.class_counts()[f"mail {n}"] <= 7 for n in range(3))


def test_near_copies_are_found_among_other_texts_unless_they_fill_in_a_template():
    mails = [f"{TEXTS[0]} {n}" for n in range(20)]
    corpus = Reader().corpus([*mails, *TEXTS[1:100]], ["mail"] * 20 + ["other"] * 99)
    others = [f"Re: {TEXTS[5]}", TEXTS[6].upper(), TEXTS[150], f"{TEXTS[0]} 99"]
    assert near_copies_of(corpus, others).tolist() == [True, True, False, False]
