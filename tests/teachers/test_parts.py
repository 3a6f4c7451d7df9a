import tracemalloc

import numpy as np
import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.teachers import verdict
from keras_textcls.teachers.augmenting import augment
from keras_textcls.teachers.sampling import sample_texts
from keras_textcls.teachers.taught_corpus import TaughtCorpus
from keras_textcls.text.reader import Reader
from tools.fixtures import Interrupt


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"teacher": lambda x: np.ones((len(x), 3)) / 3}, r"the shape \(\d+, 3\)"),
        ({"teacher": lambda x: np.full((len(x), 2), np.nan)}, "NaN or infinity for the text"),
        ({"teacher": lambda x: [[-3, 4]] * len(x)}, "as logits are"),
        ({"teacher": lambda x: [[0.1, 0.1]] * len(x)}, "do not add up to 1"),
        ({"teacher": lambda x: "pos"}, "no list of answers"),
        ({"teacher": lambda x: ["pos"]}, r"1 answers for \d+ texts"),
        ({"teacher": "auto", "budget": 10}, "is for a teacher that costs money"),
        ({"teacher": len, "unlabelled": ["a"], "budget": 0}, "budget is 0"),
        ({"teacher": len, "unlabelled": ["a"], "answers": "a.csv"}, "must end in .jsonl"),
        ({"keep_teacher": "teacher.keras"}, "it makes none here"),
        ({"classes": ["pos", "other"]}, "neg are not among the classes"),
        ({"classes": ["pos", "neg", "7"]}, "7 say nothing"),
        ({"teacher": 3}, "teacher is 3"),
        ({"teacher": "absent.keras"}, "no model at absent.keras"),
        ({"teacher": "auto", "unlabelled": "absent.txt"}, "absent.txt does not exist"),
        ({"teacher": "auto", "unlabelled": [""]}, "holds no texts"),
        ({"teacher": "auto", "architecture": "pretrained"}, "student is a small network"),
        ({"unlabelled": ["a text"]}, "is for a teacher to label"),
        ({"backbone": "some/model"}, "Nothing would use the backbone"),
    ],
)
def test_mistakes_are_named_before_any_training(arguments, message, tiny):
    with pytest.raises((ValueError, OSError), match=message):
        ktc.train(*tiny, callbacks=[Interrupt(1)], verbose=False, **arguments)


def test_a_teacher_with_other_classes(dense_model, tiny):
    with pytest.raises(ValueError, match="it lacks neg, pos and has account"):
        ktc.train(*tiny, teacher=dense_model)


def test_a_sample_is_fair_distinct_and_small_in_memory():
    tracemalloc.start()
    sample, read = sample_texts((f"text {n % 30_000}" for n in range(40_000)), 300, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    numbers = [int(text.split()[1]) for text in sample]
    assert (read, len(set(numbers))) == (40_000, 300) and peak < 500_000
    assert np.mean(numbers) == pytest.approx(15_000, rel=0.1)


def test_unlabelled_text_is_read_like_any_file(tmp_path):
    (tmp_path / "inbox.csv").write_text("id;title;text\n1;first one;x\n2;second one;y\n")
    (tmp_path / "inbox.txt").write_bytes("\ufefffirst one\r\nsecond one\r\n".encode("utf-16-le"))
    rows = pd.DataFrame({"title": ["a"], "label": ["b"]})
    options = {"text_column": "title", "label_column": "label"}
    reader = Reader(False, options, Reader(False, options).corpus(rows).columns)
    for source in (
        str(tmp_path / "inbox.csv"),
        tmp_path / "inbox.txt",
        ["first one", "second one"],
    ):
        assert list(reader.for_other_files().unlabelled(source)) == ["first one", "second one"]


def test_augmented_texts_are_new_seeded_and_made_of_the_sources_words(sample):
    made = augment(sample[0], 500, seed=1)
    assert len(set(made)) == 500 and made == augment(sample[0], 500, seed=1)
    assert {w for x in made for w in x.split()} <= {w for x in sample[0] for w in x.split()}
    assert len(set(made) - set(sample[0])) > 400
    assert all(" " not in text for text in augment(["很好吃送得快", "太难吃了不会再点"], 20, 0))
    assert augment(["", " "], 5, 0) == []


def test_lessons_keep_the_true_labels_and_their_weights():
    labelled = Reader().corpus(["a", "b"], ["x", "y"], [1, 3])
    lessons = TaughtCorpus(labelled, ["c"], ["d"]).answered(np.array([[0.25, 0.75], [1, 0]]))
    assert lessons.soft.tolist() == [[1, 0], [0, 1], [0.25, 0.75], [1, 0]]
    assert lessons.weights.tolist() == [0.5, 1.5, 1, 1]
    assert list(lessons.natural().each_text()) == ["a", "b", "c"]


@pytest.mark.parametrize(("wrong", "worse"), [(0, False), (8, False), (12, True)])
def test_noise_on_forty_rows_does_not_condemn_a_teacher(wrong, worse):
    held = Reader().corpus([str(n) for n in range(40)], [0, 1] * 20)

    def scores(mistakes):
        answers = [(n + (n in mistakes)) % 2 for n in range(40)]
        return verdict.plain_scores(np.eye(2)[answers], held, [0, 1])

    assert verdict.clearly_worse(scores(range(wrong)), scores(range(37, 40))) == worse
