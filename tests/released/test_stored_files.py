"""What users stored with a release opens, and goes on, in this one."""

import json
import os
import pickle
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.serving.runners import OnnxRunner
from keras_textcls.teachers.frozen import FrozenLabeller
from keras_textcls.teachers.request import PROBED_TEXTS
from keras_textcls.training import stages
from keras_textcls.training.building import build
from keras_textcls.workflows.migrations import editions
from tools import fixtures
from tools.fixtures import RUN, STOPS, TAUGHT, Interrupt, run_rows

FORMATS = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))


def each(pattern):
    paths = [path for folder in FORMATS for path in sorted(folder.glob(pattern))]
    return pytest.mark.parametrize("path", paths, ids=lambda x: f"{x.parent.name}-{x.stem}")


def recorded(path):
    return json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))


def stored_teacher(path):
    """It gives only the answers by which a run is told to be its own. Format 2 took none."""
    left = [0 if path.parent.name == "format-2" else PROBED_TEXTS]

    def teacher(texts):
        left[0] -= len(texts)
        assert left[0] >= 0 and set(texts) <= set(run_rows()[0]), texts
        return fixtures.teacher(texts)

    return teacher


def build_without_newer_settings(job, plan, progress):
    newer = dict.fromkeys(vars(ktc.Recipe()).keys() - {*editions.RECIPE, *editions.LATER})
    usual = job.defaults.complete
    defaults = replace(job.defaults, complete=lambda *given: usual(*given).replace(**newer))
    return build(replace(job, defaults=defaults), plan, progress)


@each("*.keras")
def test_a_model_gives_its_answers(path):
    model, expected = ktc.load_model(path), recorded(path)
    assert model.classify(expected["texts"]) == expected["labels"]
    np.testing.assert_allclose(model.predict(expected["texts"]), expected["scores"], atol=1e-4)


@each("*.onnx")
def test_an_onnx_file_gives_its_answers(path):
    expected = recorded(path)
    probabilities, labels = OnnxRunner(path).answer(expected["texts"])
    assert labels == expected["labels"]
    np.testing.assert_allclose(probabilities, expected["scores"], atol=1e-4)


@each("*.pickle")
def test_a_pickled_model_and_estimator_give_their_answers(path):
    (model, estimator), expected = pickle.loads(path.read_bytes()), recorded(path)
    assert model.classify(expected["texts"]) == expected["labels"]
    found = estimator.predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected["scores"], atol=1e-4)


@pytest.mark.slow
@each("dense_cnn.keras")
def test_a_model_trains_on_saves_and_exports(path, tmp_path):
    model = ktc.load_model(path)
    model.fit(*run_rows(), epochs=1, verbose=0)
    model.save(tmp_path / "again.keras")
    served = tf.saved_model.load(ktc.publish(ktc.load_model(tmp_path / "again.keras"), tmp_path))
    assert served.serve(["bad film"])["label"].numpy().tolist() == [b"poor"]


@each("export.zip")
def test_an_export_gives_its_answers(path, tmp_path):
    import tensorflow_text  # noqa: F401 (registers the op that folds case)

    shutil.unpack_archive(path, tmp_path)
    served, expected = tf.saved_model.load(tmp_path / "1"), recorded(path.with_name("run"))
    answers = served.signatures["serving_default"](text=tf.constant(expected["texts"]))
    np.testing.assert_allclose(answers["probabilities"], expected["scores"], atol=1e-4)


@pytest.mark.slow
@each("*.checkpoint")
def test_a_checkpoint_ends_in_the_model_that_it_began(path, tmp_path):
    checkpoint = shutil.copy(path, tmp_path)
    counter = Interrupt(100)
    model = ktc.train(*run_rows(), checkpoint=checkpoint, callbacks=[counter], **RUN)
    assert 100 - counter.left == 8 - STOPS[path.stem]  # of seven epochs in all
    expected = recorded(path.with_name("run"))
    np.testing.assert_allclose(model.predict(expected["texts"]), expected["scores"], atol=0.02)
    assert model.metadata["validation"]["rows"] == expected["validation"]["rows"]


@pytest.mark.slow
@each("taught.zip")
def test_a_student_goes_on_without_asking_its_teacher_again(path, tmp_path):
    teacher = stored_teacher(path)
    shutil.unpack_archive(path, tmp_path)
    model = ktc.train(*run_rows(), teacher=teacher, checkpoint=tmp_path / "taught", **TAUGHT)
    assert model.metadata["teacher"]["used"] and model.classify(["bad film"]) == ["poor"]


@pytest.mark.slow
@each("sweep.zip")
def test_a_sweep_goes_on(path, tmp_path):
    shutil.unpack_archive(path, tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.glob("*/trial_*/*")}
    search = ktc.tune(*run_rows(), directory=tmp_path, max_trials=3, **RUN)
    assert sorted(search.trials["trial"]) == [1, 2, 3]
    assert search.trials["window_size"].is_unique
    assert len(list(tmp_path.iterdir())) == 1
    assert before and all(file.read_bytes() == content for file, content in before.items())
    assert search.best_model.classify(["bad film"]) == ["poor"]


@pytest.mark.slow
@each("teacher_*.zip")
def test_a_student_goes_on_beside_its_stored_transformer(path, tmp_path, monkeypatch, capsys):
    name, counter = path.stem.removeprefix("teacher_"), Interrupt(100)
    shutil.unpack_archive(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    if list(tmp_path.glob("state.teaching/*.keras")):
        shutil.rmtree("backbone")  # the stored teacher is enough
    if name == "unfinished" and path.parent.name < "format-4":
        # Its student had not begun, so it would get today's defaults.
        monkeypatch.setattr(stages, "build", build_without_newer_settings)
    settings = fixtures.TRANSFORMER | fixtures.TRANSFORMER_RUNS[name] | {"verbose": True}
    rows = fixtures.transformer_rows(name)
    model = ktc.train(*rows, checkpoint="state", callbacks=[counter], **settings)
    assert 100 - counter.left == (7 if name == "unfinished" else 5)
    assert capsys.readouterr().err.count("Epoch ") == 100 - counter.left  # none is the teacher's
    expected = recorded(tmp_path / "run")
    np.testing.assert_allclose(model.predict(expected["texts"]), expected["scores"], atol=0.02)
    assert model.metadata["teacher"]["used"]


@pytest.mark.slow
@each("taught_sweeps.zip")
@pytest.mark.parametrize("kind", ["function", "transformer"])
def test_a_sweep_goes_on_with_its_teacher(kind, path, tmp_path, monkeypatch):
    teacher = stored_teacher(path)
    shutil.unpack_archive(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree("backbone")
    settings = TAUGHT | {"teacher": teacher} if kind == "function" else fixtures.TRANSFORMER
    before = {file: file.read_bytes() for file in tmp_path.glob("*/*/trial_*/*")}
    search = ktc.tune(*run_rows(), directory=kind, max_trials=2, **settings | {"folds": 0})
    assert len(search.trials) == 2
    assert {file: file.read_bytes() for file in tmp_path.glob("*/*/trial_*/*")} == before
    assert search.best_model.metadata["teacher"]["used"]
    assert search.best_model.classify(["bad film"]) == ["poor"]


@pytest.mark.slow
@each("paid.zip")
@pytest.mark.parametrize("soft_labels", ["as they were", "today's"])
def test_a_paid_teachers_answers_are_not_bought_again(soft_labels, path, tmp_path, monkeypatch):
    """No checkpoint holds the local encoder's soft labels: a resumed run works them out again."""
    if soft_labels == "as they were":
        then = dict(np.load(path.with_name("paid_soft_labels.npz")))
        monkeypatch.setattr(FrozenLabeller, "label", lambda _, __, given: then[str(len(given))])
    shutil.unpack_archive(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fixtures, "ASKED", [])
    before, counter = Path("answers.jsonl").read_bytes(), Interrupt(100)
    given = {"teacher": fixtures.paid_teacher, "checkpoint": "state", "callbacks": [counter]}
    model = ktc.train(unlabelled=fixtures.inbox(), **given, **fixtures.PAID)
    assert (fixtures.ASKED, 100 - counter.left) == ([], 5)
    assert Path("answers.jsonl").read_bytes() == before
    assert len(ktc.read_examples("answers.jsonl")[0]) == fixtures.PAID["budget"]
    expected = recorded(path.with_name("no_labels"))
    assert model.classify(["good film 3", "bad film 3"]) == ["gut ✓", "poor"]
    if soft_labels == "as they were":
        np.testing.assert_allclose(model.predict(expected["texts"]), expected["scores"], atol=0.02)


@each("labelling.zip")
def test_labelling_goes_on_from_its_files(path, tmp_path, monkeypatch):
    shutil.unpack_archive(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    work = ktc.Labelling([*fixtures.LABELLED, "a new text"], backbone=fixtures.count_letters)
    assert work.next(5) == ["a new text"]
    assert work.classes == {"gut ✓": "", "poor": "", "sums": "arithmetic, of any kind"}
    work.close()
    answered = {text: label for text, label in fixtures.LABELLED.items() if label}
    assert dict(zip(*ktc.read_examples("labels.csv"), strict=True)) == answered


def test_the_oldest_stack_and_the_newest_open_each_others_models(dense_model, dense_file, tmp_path):
    if not (other := os.environ.get("KERAS_TEXTCLS_OTHER_PYTHON")):
        pytest.skip("needs a second environment; make test-oldest has one")
    code = (
        "import sys, numpy, keras_textcls as ktc\n"
        "theirs = ktc.train('sample', architecture='wide', epochs=1, folds=0)\n"
        "theirs.save('theirs.keras')\n"
        "models = ktc.load_model(sys.argv[1]), theirs\n"
        "numpy.save('answers.npy', [each.predict(['Where is my parcel?']) for each in models])"
    )
    subprocess.run([other, "-c", code, dense_file], cwd=tmp_path, check=True)
    models = dense_model, ktc.load_model(tmp_path / "theirs.keras")
    answers = [each.predict(["Where is my parcel?"]) for each in models]
    np.testing.assert_allclose(answers, np.load(tmp_path / "answers.npy"), atol=1e-4)
