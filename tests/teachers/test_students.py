"""A student learns what only its teacher knows, and is judged honestly."""

import json

import numpy as np
import pytest
import tensorflow as tf
from keras.callbacks import LambdaCallback

import keras_textcls as ktc
from keras_textcls.cli import main
from keras_textcls.teachers import fine_tuning
from tools.fixtures import Interrupt

pytestmark = pytest.mark.slow

INBOX = [f"{word} {thing}" for word in ("zesty", "murky") for thing in "abcdefghijklmnopqrst"]
SHORT = {"augmented": 40, "refit": False}


class Oracle:
    """Knows two words that no labelled text has, and notes what it is asked."""

    def __init__(self):
        self.asked = []

    def __call__(self, texts):
        self.asked += texts
        liked = [any(word in text for word in ("good", "great", "zesty")) for text in texts]
        return np.where(liked, [[0.05], [0.95]], [[0.95], [0.05]]).T


@pytest.mark.parametrize("architecture", ["dense_cnn", "wide"])
def test_each_part_of_a_student_learns_from_the_teacher(architecture, tiny, capsys):
    arguments = {"teacher": Oracle(), "unlabelled": INBOX, "architecture": architecture}
    model = ktc.train(*tiny, **arguments, **SHORT)
    assert "side by side: teacher 100.0%, student" in capsys.readouterr().err
    assert model.metadata["teacher"]["validation"]["accuracy"] == 1
    model.early_exit = False
    for scales in ([1, 0], [0, 1]):
        model.decision.scales.assign(scales)
        assert model.classify(["zesty film", "murky film"]) == ["pos", "neg"]
    assert model.explain("zesty film").top_words(1)[0].text == "zesty"


def test_a_multi_label_student_with_weights(tiny, quick):
    labels = [[label, "any"] for label in tiny[1]]
    model = ktc.train(
        tiny[0],
        labels,
        multi_label=True,
        teacher=lambda texts: np.c_[np.ones(len(texts)), Oracle()(texts)],
        unlabelled=INBOX,
        class_weight="balanced",
        sample_weight=[2] * 32,
        precision=0.5,
        **quick,
    )
    assert model.classify(["zesty film", "murky film"]) == [["any", "pos"], ["any", "neg"]]


def test_a_clearly_worse_teacher_leaves_the_untaught_model(sample, dense_model):
    with pytest.warns(UserWarning, match="clearly worse than the labels alone: 20.0% against"):
        model = ktc.train(
            *sample, teacher=lambda x: np.eye(5)[[0] * len(x)], epochs=6, verbose=False
        )
    assert model.metadata["teacher"]["used"] is False
    np.testing.assert_array_equal(model.predict(sample[0]), dense_model.predict(sample[0]))


def test_with_shuffled_labels_teacher_and_student_stay_at_chance(backbone, sample, quick):
    labels = np.random.default_rng(0).permutation(sample[1])
    arguments = {
        "teacher": "auto",
        "backbone": backbone,
        "unlabelled": sample[0],
        "folds": 3,
    }
    model = ktc.train(sample[0], labels, epochs=3, **quick | arguments, **SHORT)
    teacher = model.metadata["teacher"]
    assert max(teacher["validation"]["accuracy"], model.metadata["validation"]["accuracy"]) < 0.3
    assert teacher["validation"]["rows"] == model.metadata["validation"]["rows"] == 500
    assert teacher["unlabelled"] == 0  # those texts are the labelled ones


def test_a_resumed_run_repeats_neither_teacher_nor_labelling(
    backbone, tiny, quick, tmp_path, monkeypatch
):
    arguments = {"teacher": "auto", "backbone": backbone, "unlabelled": INBOX, **SHORT, **quick}
    arguments |= {"checkpoint": tmp_path / "state", "epochs": 3}
    with pytest.raises(KeyboardInterrupt):
        ktc.train(*tiny, callbacks=[Interrupt(2)], **arguments)
    with pytest.raises(ValueError, match="the unlabelled data differs"):
        ktc.train(*tiny, **arguments | {"unlabelled": INBOX[1:]})
    monkeypatch.setattr(fine_tuning, "stages", None)
    monkeypatch.setattr("keras_textcls.teachers.teacher.Teacher.call", None)
    counter = Interrupt(9)
    model = ktc.train(*tiny, callbacks=[counter], **arguments)
    assert counter.left == 7 and "refund" in model.encoder.vocabulary  # the backbone's word
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["backbone", "answers"])
def test_a_refused_teacher_does_not_block_the_corrected_call(fault, tiny, quick, tmp_path):
    arguments = {"checkpoint": tmp_path / "state", **SHORT, **quick}
    wrong = {
        "backbone": {"teacher": "auto", "backbone": tmp_path},
        "answers": {"teacher": lambda x: np.full((len(x), 2), np.nan)},
    }
    with pytest.raises((ValueError, OSError)):
        ktc.train(*tiny, **wrong[fault], **arguments)
    assert ktc.train(*tiny, teacher=Oracle(), **arguments).metadata["teacher"]["used"]
    assert not list(tmp_path.iterdir())


def test_a_teachers_answers_are_not_taken_for_another_trainings(tiny, quick, tmp_path):
    arguments = {"checkpoint": tmp_path / "state", "teacher": Oracle(), **SHORT, **quick}

    def stop(logs):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ktc.train(*tiny, callbacks=[LambdaCallback(on_train_begin=stop)], **arguments)
    with pytest.raises(ValueError, match="is from another training: the seed"):
        ktc.train(*tiny, seed=1, **arguments)


def test_a_sweep_asks_its_teacher_once_and_mirrors_its_students(tiny, quick):
    teacher, mirrored = Oracle(), tf.distribute.MirroredStrategy(["CPU:0"])
    arguments = {"teacher": teacher, "unlabelled": INBOX, "strategy": mirrored}
    search = ktc.tune(*tiny, max_trials=2, **arguments, **SHORT, **quick)
    assert len(teacher.asked) == len(set(teacher.asked))
    assert search.best_model.classify(["zesty film"]) == ["pos"]
    assert search.best_arguments["teacher"] is teacher


def test_from_the_command_line_to_an_export_without_the_extra(
    dense_file, sample, run_python, tmp_path
):
    (tmp_path / "inbox.txt").write_text("\n".join(f"hello, {text}" for text in sample[0][:50]))
    flags = ["--teacher", dense_file, "--unlabelled", tmp_path / "inbox.txt", "--epochs", 1]
    flags += ["--depth", 1, "--set", "augmented=50", "-o", tmp_path / "m.keras"]
    assert main(["train", "sample", *map(str, flags)]) == 0
    code = (
        "import sys, json\n"
        "sys.modules.update(dict.fromkeys(['keras_hub', 'huggingface_hub', 'safetensors']))\n"
        "import keras_textcls as ktc\n"
        "model = ktc.load_model('m.keras'); model.export('export')\n"
        "print(json.dumps(model.metadata['teacher']))"
    )
    assert json.loads(run_python("-c", code, cwd=tmp_path))["unlabelled"] == 50


def test_a_plain_training_on_few_rows_says_what_a_teacher_is_for(tiny, capsys):
    ktc.train(*tiny, depth=1, epochs=1, refit=False)
    assert capsys.readouterr().err.count('teacher="auto"') == 1
