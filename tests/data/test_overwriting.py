"""No command writes over its own input, and none replaces a table unasked."""

import os

import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.cli import main
from keras_textcls.data import check_output
from keras_textcls.reports.listing import Listing

LABELLED = "text,label\ngood film,pos\nbad film,neg\n"


def listing(*rows):
    return Listing("", pd.DataFrame(rows))


@pytest.mark.parametrize(
    "command",
    [
        "review in/a.csv -o in/a.csv",
        "review in -o in/../in/a.csv",
        "suggest m.keras sample in/*.csv -o in/a.csv",
        "suggest m.keras **/a.* -o soft.csv",
        "predict m.keras soft.csv -o hard.csv",
        "predict m.keras in/a.csv --output soft.csv",
        "compare m.keras m.keras in -o hard.csv",
        "suggest m.keras sample --exclude soft.csv -o in/a.csv",
        "monitor m.keras sample --reference hard.csv -o in/a.csv",
        "evaluate m.keras in/a.csv --report in/a.csv",
        "evaluate m.keras sample --report m.keras",
        "train sample --teacher m.keras -o m.keras",
        "train sample --unlabelled in -o new.keras --checkpoint in/a.csv",
        "tune sample --validation in/a.csv -o new.keras --plot in/a.csv",
    ],
)
def test_an_input_is_refused_as_the_output(command, save, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    data, model = save("in/a.csv", "text\ngood film\n"), save("m.keras", "a model")
    (tmp_path / "soft.csv").symlink_to(data)
    os.link(data, tmp_path / "hard.csv")
    insisting = ["--overwrite"] * (not command.startswith(("evaluate", "train", "tune")))
    assert main([*command.split(), *insisting]) == 1
    assert "is also read as input" in capsys.readouterr().err
    assert (data.read_text(), model.read_text()) == ("text\ngood film\n", "a model")


def test_a_file_beside_the_parts_of_a_folder_is_no_input(save, tmp_path):
    parts = [save(name, "text\ngood film\n") for name in ("train.csv", "test/a/1.txt")]
    check_output(save("report.html", "<p>"), tmp_path, "absent.csv", None, 3)
    check_output(save("test/m.keras.checkpoint", "beside the classes"), tmp_path / "test")
    for part in parts:
        with pytest.raises(FileExistsError, match="input"):
            check_output(part, tmp_path)


@pytest.mark.parametrize("content", [LABELLED, "text,label,confidence\na b,x,0.5\n", ""])
def test_a_table_is_replaced_only_when_asked(save, content):
    path = save("a.csv", content)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        listing({"label": "x"}).save(path)
    assert path.read_text() == content
    listing({"label": "x"}).save(path, overwrite=True)
    assert path.read_text() == "label\nx\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict absent.keras absent.txt -o", "--overwrite"),
        ("predict absent.keras absent.txt --json -o", "--overwrite"),
        ("review absent.csv -o", "--overwrite"),
        ("suggest absent.keras sample -o", "--overwrite"),
        ("compare absent.keras absent.keras sample -o", "--overwrite"),
        ("monitor absent.keras sample --reference sample -o", "--overwrite"),
        ("monitor absent.keras sample --reference sample --report", "no HTML page"),
        ("evaluate absent.keras sample --report", "no HTML page"),
    ],
)
def test_a_table_is_refused_before_any_work(command, message, save, capsys):
    assert main([*command.split(), str(path := save("a.csv", LABELLED))]) == 1
    assert message in capsys.readouterr().err and path.read_text() == LABELLED


def test_no_result_is_saved_over_its_source(untrained, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": tiny[0], "label": tiny[1]}).to_csv("a.csv", index=False)
    before, model = (tmp_path / "a.csv").read_text(), untrained()
    comparison, drift = ktc.compare(model, model, "a.csv"), ktc.monitor(model, ["a"], reference=".")
    results = [ktc.review("a.csv"), comparison, comparison.worse, drift, drift.classes]
    results += [model.suggest("*.csv"), model.suggest(["a"], exclude="a.csv")]
    monkeypatch.chdir(tmp_path.parent)
    for result in results:
        with pytest.raises(FileExistsError, match="input"):
            result.save(tmp_path / "a.csv", overwrite=True)
    assert (tmp_path / "a.csv").read_text() == before
