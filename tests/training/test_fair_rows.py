"""A figure comes only from rows that can speak for new texts."""

import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.training.calibrating import uncalibrated
from keras_textcls.training.state import State
from keras_textcls.training.traffic import unlike_the_inbox
from keras_textcls.workflows.arguments import read_arguments
from keras_textcls.workflows.plans import untaught_plan
from keras_textcls.workflows.request import Request

STRAYS = [
    f"{start} {thing}"
    for start in ("tell us about", "who invented", "sing of", "draw some", "weather near", "cook")
    for thing in ("penguins", "volcanoes", "jazz", "tulips", "chess", "comets", "pasta", "Peru")
]


def planned(sample, random_rows, **arguments):
    picked = ["random"] * random_rows + ["chosen"] * (200 - random_rows)
    table = pd.DataFrame({"text": sample[0][:200], "label": sample[1][:200], "picked": picked})
    table.loc[199, "text"] = table.loc[0, "text"].upper()
    job, _ = read_arguments(table, None, Request.of(arguments), None)
    return job, untaught_plan(job, None, State())


@pytest.mark.parametrize("arguments", [{}, {"validation": 0.5}])
def test_only_random_rows_are_held_out_and_all_the_others_are_learned(sample, arguments):
    _, plan = planned(sample, 60, **arguments)
    held = {row for fold in plan.folds for row in fold.held.rows}
    assert held <= set(range(1, 60)) and len(held) >= (25 if arguments else 55)
    assert all(set(range(60, 200)) <= set(fold.training.rows) for fold in plan.folds)


@pytest.mark.parametrize(("label", "folds"), [("rare", 5), ("common", 1)])
def test_a_promise_for_a_small_class_gets_all_its_rows(label, folds):
    texts, labels = [f"word{n}" for n in range(2500)], ["rare"] * 50 + ["common"] * 2450
    job, _ = read_arguments(texts, labels, Request(recall={label: 0.9}), None)
    assert len(untaught_plan(job, None, State()).folds) == folds


def test_with_too_few_random_rows_the_accuracy_is_unknown(sample):
    job, plan = planned(sample, 10)
    found = uncalibrated(job, plan)
    assert not plan.folds and len(plan.training) == 200
    assert found.facts["validation"] is None and "accuracy is unknown" in found.warnings[0]
    with pytest.raises(ValueError, match="label more random texts"):
        planned(sample, 10, precision=0.9)


@pytest.mark.slow
def test_a_figure_against_a_teachers_answers_is_called_agreement(
    sample, backbone, quick, tmp_path, capsys
):
    truth, path = dict(zip(*sample, strict=True)), tmp_path / "answers.jsonl"
    request = {"teacher": lambda texts: [truth[x] for x in texts], "unlabelled": sample[0][:100]}
    request |= {"classes": sorted(set(sample[1])), "answers": path, "epochs": 1, "refit": False}
    ktc.train(**request, backbone=backbone, augmented=0, **quick)
    model = ktc.train(path, epochs=1, refit=False, precision=0.5, **quick | {"verbose": True})
    said, last = capsys.readouterr().err.rstrip().rsplit("\n", 1)
    assert "accuracy" not in said.lower() and "accuracy is unknown" in last
    assert model.metadata["validation"] is None and model.metadata["agreement"]["rows"] > 10
    assert model.metadata["promise"]["agreement"]


@pytest.mark.parametrize("strays", [False, True])
def test_an_inbox_can_contradict_the_validation_rows(sample, strays):
    inbox = sample[0][300:400] + STRAYS * strays
    request = Request.of({"teacher": "auto", "unlabelled": inbox, "precision": 0.9})
    job, _ = read_arguments(sample[0][:300], sample[1][:300], request, None)
    doubt = unlike_the_inbox(job, job.corpus)
    assert "label about 200 random ones" in doubt if strays else doubt is None


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The teacher was trained")
def test_a_model_makes_no_promise_that_its_inbox_contradicts(sample, dense_model, quick, capsys):
    given = {"recall": {"billing": 0.5}, "precision": 0.7, "validation": 0.5, "epochs": 1}
    given |= {"teacher": dense_model, "augmented": 0, "refit": False, **quick}
    with pytest.warns(UserWarning, match="the model promises nothing"):
        model = ktc.train(*sample, unlabelled=STRAYS, **given)
    assert not {"promise", "class_promises"} & model.metadata.keys()
    model = ktc.train(*sample, **given | {"teacher": None, "augmented": None, "verbose": True})
    assert model.metadata["class_promises"][0]["shown"] == 0.5
    assert 'finds at least 50% of the texts of "billing"' in capsys.readouterr().err
    assert model.decision.flag_from.numpy()[1] == model.metadata["class_promises"][0]["threshold"]


@pytest.mark.parametrize("named", [False, True])
def test_the_pages_none_of_these_is_off_topic_unless_it_is_a_class(named):
    labels, classes = ["cats", "dogs", "none of these"], ["cats", "dogs"]
    request = Request(classes=labels if named else classes, unlabelled=["a pet"])
    job, _ = read_arguments(["a cat", "a dog", "a car"], labels, request, None)
    assert job.corpus.class_names() == (labels if named else classes)
    assert job.corpus.is_off_topic().tolist() == [False, False, not named]
