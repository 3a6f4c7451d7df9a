"""`like=` trains as an old model was trained, and `off_topic=` names what is no class."""

from pathlib import Path

import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.workflows.arguments import read_arguments
from keras_textcls.workflows.request import Request

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-2"


def arguments_like(**given):
    return Request.of(given).keywords()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_a_new_model_keeps_the_columns_settings_promise_and_teacher(
    sample, backbone, quick, tmp_path
):
    table = pd.DataFrame({"text": "not this", "body": sample[0], "team": sample[1]})
    columns = {"text_column": "body", "label_column": "team"}
    given = {"teacher": "auto", "backbone": backbone, "precision": 0.8, "off_topic": "account"}
    given |= {"augmented": 10, "epochs": 1, "refit": False, "dropout": 0.125}
    old = ktc.train(table[table["team"] != "returns"][:120], **columns, **given, **quick)
    assert old.class_names == ["billing", "shipping", "technical"]
    assert 0 < old.metadata["off_topic"]["share"] == old.metadata["validation"]["off_topic_share"]
    old.save(tmp_path / "old.keras")
    new = ktc.train(table[:150], like=tmp_path / "old.keras", dropout=0.25, verbose=False)
    assert new.class_names == ["billing", "returns", "shipping", "technical"]
    assert (new.recipe.depth, new.recipe.dropout, new.metadata["text_columns"]) == (
        1,
        0.25,
        ["body"],
    )
    assert 0.8 in (new.metadata["promise"]["precision"], new.metadata["promise"].get("asked"))
    assert new.metadata["teacher"]["name"] == str(backbone)
    assert "augmented" not in arguments_like(like=old, teacher=None)


def test_a_released_models_arguments_are_worked_out():
    found = arguments_like(like=RELEASED / "paper.keras")
    assert (found["recipe"], found["hidden_units"], found["attention_units"]) == ("paper", 4, (2,))
    assert "max_words" not in found and "dropout" not in found
    assert arguments_like(like=RELEASED / "wide.keras")["architecture"] == "wide"
    assert arguments_like(like=RELEASED / "multi_label.keras")["multi_label"]


def test_a_relabelled_models_successor_reads_the_old_names_as_the_new(dense_model, sample):
    merged = dense_model.relabel({"returns": "parcels"}).relabel(
        {"parcels": "orders", "shipping": "orders"}
    )
    job, _ = read_arguments(*sample, Request.of({"like": merged, "validation": sample}), None)
    for rows in (job.corpus, job.validation):
        assert rows.class_names() == merged.class_names
        assert rows.class_counts()["orders"] == sum(x in ("returns", "shipping") for x in sample[1])
    assert job.facts["former_names"] == merged.metadata["former_names"]


def test_a_teacher_that_no_file_holds_is_asked_for():
    with pytest.raises(ValueError, match=r"a teacher of your own.*give teacher again"):
        arguments_like(like=RELEASED / "student.keras")


def test_an_off_topic_label_that_no_row_has_is_noticed(tiny):
    with pytest.warns(UserWarning, match="No row has the off-topic label othre"):
        read_arguments(*tiny, Request(off_topic="othre"), None)
