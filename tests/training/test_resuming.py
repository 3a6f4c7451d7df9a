"""A stored run goes on as it began, repeats no work, and is never taken for another."""

import errno

import keras
import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.models import sizing
from keras_textcls.training import defaults, folds, plan
from keras_textcls.training.checkpoint import Checkpoint
from tools.fixtures import Interrupt

pytestmark = pytest.mark.slow


def teacher_of(sureness):
    def teacher(texts):
        liked = [sureness if "g" in text[:1] else 1 - sureness for text in texts]
        return [[1 - each, each] for each in liked]

    return teacher


def change_the_defaults(monkeypatch):
    usual = defaults.student_settings
    monkeypatch.setattr(defaults, "student_settings", lambda x: usual(x) | {"dropout": 0.45})
    monkeypatch.setattr(sizing, "LONG_TEXT_WORDS", 0)  # another head, of another shape
    monkeypatch.setattr(sizing, "validation_share", lambda rows: 0.5)
    monkeypatch.setattr(plan, "FOLDS", 2)
    monkeypatch.setattr("keras_textcls.teachers.augmenting.usual_count", lambda *_: 3)


def test_a_checkpoint_keeps_its_folds_its_defaults_and_its_teacher(
    tiny, quick, tmp_path, monkeypatch
):
    arguments = quick | {"checkpoint": tmp_path / "state", "epochs": 2, "folds": None}
    fitted, fit_fold = [], folds._fit_fold

    def interrupted(*given):
        fitted.append(len(given[4].training))
        if len(fitted) == 3:
            raise KeyboardInterrupt
        return fit_fold(*given)

    monkeypatch.setattr(folds, "_fit_fold", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ktc.train(*tiny, teacher=teacher_of(0.9), **arguments)
    with pytest.raises(ValueError, match="the teacher gives other answers"):
        ktc.train(*tiny, teacher=teacher_of(0.8), **arguments)
    change_the_defaults(monkeypatch)
    counter = Interrupt(9)
    model = ktc.train(*tiny, teacher=teacher_of(0.9), callbacks=[counter], **arguments)
    assert len(fitted) == 5 and fitted[2] == fitted[3] and counter.left == 8  # the last round's
    assert (model.recipe.dropout, model.recipe.head) == (0.2, "max_mean")
    assert model.metadata["validation"]["folds"] == 5


def test_a_sweep_keeps_its_defaults_and_tells_teachers_apart(tiny, quick, tmp_path, monkeypatch):
    def space(hp):
        return {"augmented": hp.Choice("augmented", [10, 40])}

    arguments = quick | {"directory": tmp_path, "space": space, "window_size": 3, "refit": False}
    arguments |= {"epochs": 1}
    ktc.tune(*tiny, teacher=teacher_of(0.9), max_trials=1, **arguments)
    change_the_defaults(monkeypatch)
    search = ktc.tune(*tiny, teacher=teacher_of(0.9), max_trials=2, **arguments)
    assert len(search.trials) == 2 and search.best_model.recipe.head == "max_mean"
    assert search.best_arguments["dropout"] == 0.2
    (folder,) = tmp_path.iterdir()
    asked = sum(len(np.load(path)["rows"]) for path in folder.glob("teaching/*.npz"))
    assert asked > 32 + 10  # the first trial alone had at most ten texts made up
    assert len(ktc.tune(*tiny, teacher=teacher_of(0.8), max_trials=1, **arguments).trials) == 1


def test_a_full_disk_names_no_checkpoint_that_lacks_the_weights(tiny, quick, tmp_path, monkeypatch):
    write, save = Checkpoint.write, keras.Model.save

    def filling_up(checkpoint, path):
        if checkpoint.state.first_round:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(checkpoint, path)

    def full(model, path):
        if path.parent == tmp_path:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(model, path)

    monkeypatch.setattr(Checkpoint, "write", filling_up)
    monkeypatch.setattr(keras.Model, "save", full)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    files = {"output": tmp_path / "m.keras", "checkpoint": tmp_path / "state"}
    with (
        pytest.raises(OSError) as caught,
        pytest.warns(UserWarning, match="without a new checkpoint"),
    ):
        ktc.train(*tiny, teacher=teacher_of(0.9), epochs=1, refit=False, **files, **quick)
    (rescued,) = tmp_path.glob("keras-textcls-*/model.keras")
    assert (tmp_path / "state").exists() and str(rescued) in caught.value.__notes__[0]


def test_after_a_refused_fit_a_model_has_seen_nothing(untrained, tiny):
    model = untrained()
    with pytest.raises(TypeError):
        model.fit(*tiny, no_such_argument=1)
    assert model.seen == "" and "learned_rows" not in model.metadata
