import dataclasses
import errno
import inspect
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import keras
import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.text.reader import READ_OPTIONS
from keras_textcls.training import stages
from keras_textcls.workflows.migrations import editions
from tools.fixtures import RUN, Interrupt, run_rows

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.mark.parametrize("call", [ktc.train, ktc.tune])
def test_train_and_tune_run_the_same_list(call, tiny, quick, monkeypatch):
    def first_round(model, start, job, plan, *_):
        raise LookupError(len(plan.training))

    monkeypatch.setattr(stages, "first_round", first_round)
    with pytest.raises(LookupError, match="24"):
        call(*tiny, validation=0.25, **quick)


@pytest.mark.parametrize("call", [ktc.train, ktc.tune])
def test_a_notebook_completes_every_keyword(call):
    names = [*(field.name for field in dataclasses.fields(ktc.Recipe)), *READ_OPTIONS]
    assert {*names, "like", "recall", "teacher"} < set(inspect.signature(call).parameters)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"precision": 0.9, "validation": 0}, "precision needs validation rows"),
        ({"tokenizer": "bert"}, "no tokenizer 'bert'; choose one of unicode"),
        ({"class_weight": np.ones(3)}, "2 weights in the order"),
        ({"sample_weight": [0] * 32}, "the weight 0"),
        ({"seed": -1}, "seed is -1"),
        ({"callbacks": ["early"]}, "no Keras callback"),
        ({"output": "m.keras", "checkpoint": "m.keras"}, "both the output and the checkpoint"),
    ],
)
def test_what_can_be_known_beforehand_is_refused_beforehand(arguments, message, tiny):
    with pytest.raises(ValueError, match=message):
        ktc.train(*tiny, **{"callbacks": [Interrupt(1)]} | arguments)


@pytest.mark.slow
def test_a_late_failure_keeps_the_model(tiny, quick, tmp_path, monkeypatch):
    save = keras.Model.save

    def full_disk(self, path):
        if "full" in path.parts:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(self, path)

    monkeypatch.setattr(keras.Model, "save", full_disk)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(OSError, match="No space left") as caught:
        ktc.train(*tiny, epochs=1, output=tmp_path / "full" / "m.keras", **quick)
    (rescued,) = tmp_path.glob("keras-textcls-*/model.keras")
    assert str(rescued) in caught.value.__notes__[0]
    for model in (caught.value.model, ktc.load_model(rescued)):
        assert model.classify(["good", "bad"]) == ["pos", "neg"]


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["auto", ktc.Recipe()])
def test_a_checkpoint_keeps_its_edition(recipe, tmp_path):
    checkpoint = shutil.copy(RELEASED / "last_round.checkpoint", tmp_path)
    assert_is_of_the_first_edition(
        ktc.train(*run_rows(), checkpoint=checkpoint, recipe=recipe, **RUN)
    )


@pytest.mark.slow
def test_a_sweep_keeps_its_edition(tmp_path):
    shutil.unpack_archive(RELEASED / "sweep.zip", tmp_path)
    assert_is_of_the_first_edition(
        ktc.tune(*run_rows(), directory=tmp_path, max_trials=2, **RUN).best_model
    )
    assert len(list(tmp_path.iterdir())) == 1


def assert_is_of_the_first_edition(model):
    assert (model.encoder.tokenizer, model.metadata["validation"]["rows"]) == ("unicode-1", 7)
    assert not (model.linear.by_word or model.early_exit)


@pytest.mark.parametrize("recipe", ["paper", ktc.Recipe.paper("dense_cnn")])
def test_the_first_editions_paper_recipe(recipe):
    job = SimpleNamespace(recipe=recipe, architecture="dense_cnn", settings={})
    first, latest = (editions.defaults_of(number).recipe(job, None) for number in (1, 2))
    assert (first.hidden_units, first.as_released, first.early_exit) == (256, None, None)
    assert latest.min_messages is None
    then = (*editions.RECIPE, *editions.LATER)
    assert all(getattr(latest, x) == getattr(ktc.Recipe.paper("dense_cnn"), x) for x in then)
