import errno
import gc
import weakref
from pathlib import Path

import keras
import keras_tuner
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.training import stages
from keras_textcls.workflows.sweep import Sweep
from keras_textcls.workflows.sweep_table import verdict_on

QUICK = {"depth": 2, "filters": 4, "attention": False, "epochs": 1, "folds": 0}
QUICK |= {"refit": False, "validation_split": 0.25}


def space_of(hypermodel):
    hp = keras_tuner.HyperParameters()
    hypermodel.settings(hp)
    return {each.name: list(each.values) for each in hp.space}


def test_the_space_is_the_papers_less_what_is_fixed(tiny):
    space = space_of(ktc.TextHyperModel(*tiny, recipe="paper"))
    assert space == {"window_size": [2, 3, 5, 7], "depth": [4, 5, 6, 7]}
    wide = space_of(ktc.TextHyperModel(*tiny, architecture="wide", lstm_units=0))
    assert set(wide) == {"widths", "char_filters", "word_filters", "hidden_units"}
    own = ktc.TextHyperModel(*tiny, depth=2, space=lambda hp: {"depth": 9, "l1": hp.Fixed("l1", 1)})
    recipe = own.build(keras_tuner.HyperParameters()).recipe
    assert (recipe.depth, recipe.l1) == (2, 1)


@pytest.mark.parametrize(
    ("tuner", "budget"),
    [
        (keras_tuner.GridSearch, {"max_trials": 2}),
        (keras_tuner.RandomSearch, {"max_trials": 1, "metrics": ["accuracy"]}),
        (keras_tuner.BayesianOptimization, {"max_trials": 2, "num_initial_points": 1}),
        (keras_tuner.Hyperband, {"max_epochs": 2, "factor": 2}),
    ],
)
def test_stock_tuners(tuner, budget, tiny, tmp_path):
    hypermodel = ktc.TextHyperModel(*tiny, **QUICK)
    search = tuner(hypermodel, objective="val_accuracy", directory=tmp_path, seed=1, **budget)
    search.search(*tiny, verbose=0)
    assert {trial.status for trial in search.oracle.trials.values()} == {"COMPLETED"}
    assert search.get_best_models()[0].classify(["good", "bad"]) == ["pos", "neg"]


def test_a_sweep_resumes_but_never_on_other_data(tiny, tmp_path, monkeypatch):
    (tmp_path / "mine.txt").write_text("keep")
    started, models, run_trial, build = [], [], Sweep.run_trial, stages.build

    def interrupted_once(self, trial):
        started.append(trial.trial_id)
        if len(started) == 2:
            raise KeyboardInterrupt
        run_trial(self, trial)

    def noting(*arguments):
        model = build(*arguments)
        models.append(weakref.ref(model.network.get_layer("block_2").kernel.value))
        return model

    monkeypatch.setattr(Sweep, "run_trial", interrupted_once)
    monkeypatch.setattr(stages, "build", noting)
    arguments = {"directory": tmp_path, "verbose": False, **QUICK}
    with pytest.raises(KeyboardInterrupt):
        ktc.tune(*tiny, max_trials=9, **arguments)
    with pytest.warns(UserWarning, match="4 finished trials: every point of the space"):
        search = ktc.tune(*tiny, max_trials=9, **arguments)
    assert started == ["0", "1", "1", "2", "3"]
    trials = search.trials.set_index("trial")
    assert sorted(trials["window_size"]) == [2, 3, 5, 7]
    assert trials.loc[1, "window_size"] == ktc.Recipe().window_size
    assert search.best_model.metadata["validation"]["accuracy"] == trials["score"].max()
    assert search.best_model.recipe.window_size == search.best_settings["window_size"]
    assert trials[["noise", "network_score", "network_noise"]].gt(0).all(axis=None)
    assert search.verdict.startswith("No trial is ahead of the defaults by more than noise")
    assert search.plot().axes[0].get_xlabel() == "Window size"
    gc.collect()
    assert sum(model() is not None for model in models) <= 1  # trials leave nothing in memory

    other = ktc.tune(tiny[0], [label.upper() for label in tiny[1]], max_seconds=1e-3, **arguments)
    assert len(other.trials) == 1
    assert other.best_model.classify(["good"]) == ["POS"]
    assert len(list(tmp_path.glob("sweep-*"))) == 2
    assert (tmp_path / "mine.txt").read_text() == "keep"


def test_trials_run_under_a_mirrored_strategy(tiny):
    mirrored = tf.distribute.MirroredStrategy(["CPU:0"])
    search = ktc.tune(*tiny, max_trials=1, strategy=mirrored, verbose=False, **QUICK)
    assert isinstance(search.best_model, keras.Model)
    assert search.best_model.classify(["good", "bad"]) == ["pos", "neg"]


def test_trials_in_parallel_through_a_chief_and_workers(start_python, free_port, tmp_path):
    oracle = {"KERASTUNER_ORACLE_IP": "127.0.0.1", "KERASTUNER_ORACLE_PORT": str(free_port())}
    command = ["-m", "keras_textcls", "tune", "sample", "--max-trials", 3, "--directory", tmp_path]
    command += [part for name, value in QUICK.items() for part in ("--set", f"{name}={value}")]
    processes = {
        name: start_python(
            *command, "-o", tmp_path / f"{name}.keras", KERASTUNER_TUNER_ID=name, **oracle
        )
        for name in ("chief", "tuner0", "tuner1")
    }
    printed = {name: process.communicate(timeout=300) for name, process in processes.items()}
    assert [process.returncode for process in processes.values()] == [0, 0, 0], printed
    assert len(printed["chief"][0].splitlines()) == 1 + 3
    assert (printed["tuner0"][1] + printed["tuner1"][1]).count("Trial ") == 3
    assert [path.name for path in tmp_path.glob("*.keras")] == ["chief.keras"]


def test_best_arguments_build_the_winner_again(tiny):
    given = {"seed": 3, "class_weight": {"pos": 2}, "validation": 0.25, "precision": 0.9}
    given |= {"architecture": "wide", "char_filters": 0, "lstm_units": 0, "epochs": 1}
    search = ktc.tune(*tiny, max_trials=1, verbose=False, **given)
    again = ktc.train(*tiny, verbose=False, **search.best_arguments)
    assert again.recipe == search.best_model.recipe
    np.testing.assert_array_equal(again.predict(tiny[0]), search.best_model.predict(tiny[0]))


def test_a_full_disk_stops_a_sweep_which_then_resumes(tiny, tmp_path, monkeypatch):
    write = Path.write_text

    def until_the_second_trial(self, text, **options):
        if self.parent.name == "trial_1":
            write(self, text[:9], **options)
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(self, text, **options)

    arguments = {"directory": tmp_path, "max_trials": 2, "verbose": False, **QUICK}
    with monkeypatch.context() as full, pytest.raises(OSError, match=r"No space.*are kept in"):
        full.setattr(Path, "write_text", until_the_second_trial)
        ktc.tune(*tiny, **arguments)
    (first,) = tmp_path.glob("*/trial_0/trial.json")
    finished = first.read_bytes()
    for name in ("oracle.json", "tuner0.json", "trial_1/trial.json"):  # as the first release did
        (first.parents[1] / name).write_text("")
    assert len(ktc.tune(*tiny, **arguments).trials) == 2
    assert first.read_bytes() == finished


def test_a_trial_that_fails_is_reported_and_the_sweep_goes_on(tiny):
    def space(hp):
        return {"window_size": hp.Choice("window_size", [1, 0], default=1)}

    with pytest.warns(UserWarning) as caught:
        search = ktc.tune(*tiny, max_trials=2, space=space, verbose=False, **QUICK)
    said = " ".join(str(each.message) for each in caught)
    assert "window_size is 0" in said and "1 finished trial: 1 failed" in said
    assert search.best_settings["window_size"] == 1


def test_the_networks_score_shows_what_the_blend_hides(sample, tmp_path):
    def space(hp):
        return {"learning_rate": hp.Choice("learning_rate", [1e-7, 0.01], default=1e-7)}

    arguments = QUICK | {"window_size": 2, "filters": 32, "epochs": 6, "verbose": False}
    search = ktc.tune(*sample, max_trials=2, space=space, objective="network", **arguments)
    learning, idle = search.trials.to_dict("records")
    assert learning["learning_rate"] == search.best_model.recipe.learning_rate == 0.01
    assert idle["network_score"] < 0.4 < 0.6 < min(idle["score"], learning["network_score"])
    assert search.verdict.startswith("Trial 2 is ahead of the defaults")
    with pytest.raises(ValueError, match='choose "model" or "network"'):
        ktc.tune(*sample, objective="val_accuracy")


@pytest.mark.parametrize(("best", "verdict"), [(0.84, "Trial 3 is ahead"), (0.82, "No trial is")])
def test_a_lead_counts_only_beyond_the_noise(best, verdict):
    table = pd.DataFrame({"trial": [3, 1], "score": [best, 0.8], "noise": [0.01, 0.03]})
    assert verdict_on(table, "score").startswith(verdict)
    assert verdict_on(table.assign(noise=np.nan), "score") == ""  # as in a sweep of version 0.2


def test_a_stock_tuner_can_follow_the_networks_score(tiny, tmp_path):
    hypermodel = ktc.TextHyperModel(*tiny, objective="network", **QUICK)
    tuner = keras_tuner.GridSearch(hypermodel, hypermodel.objective, 2, directory=tmp_path)
    tuner.search(verbose=0)
    table, verdict = hypermodel.results(tuner)
    assert table["network_score"][0] == tuner.oracle.get_best_trials()[0].score
    assert len(table) == 2 and table[["score", "noise", "network_noise"]].gt(0).all(axis=None)
    assert "ahead of the defaults" in verdict
