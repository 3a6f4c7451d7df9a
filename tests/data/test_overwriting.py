"""No command writes over its own input, or over labels."""

import os

import pandas as pd
import pytest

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
    assert main(command.split()) == 1
    assert "is also read as input" in capsys.readouterr().err
    assert (data.read_text(), model.read_text()) == ("text\ngood film\n", "a model")


def test_a_file_beside_the_parts_of_a_folder_is_no_input(save, tmp_path):
    parts = [save(name, "text\ngood film\n") for name in ("train.csv", "test/a/1.txt")]
    check_output(save("report.html", "<p>"), tmp_path, "absent.csv", None, 3)
    check_output(save("test/m.keras.checkpoint", "beside the classes"), tmp_path / "test")
    for part in parts:
        with pytest.raises(FileExistsError, match="input"):
            check_output(part, tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", LABELLED),
        ("a.csv", LABELLED + '"unclosed,pos\n'),
        ("a.csv", "body;team;urgency\nthe lid is bent;parts;low\n"),
        ("a.csv", "text,label,suggested,confidence,row\n" + "a,,x,0.5,1\n" * 2000 + "b,y,x,0.5,2"),
        ("a.csv", "text,label,suggested,confidence,original\na,x,y,0.5,x\nb,y,y,0.5,x\n"),
        ("a.csv", "text,label,suggested,confidence,original\na,,y,0.5,x\n"),
        ("a.jsonl", '{"text": "a", "label": null}\n{"text": "b", "label": "x"}\n'),
    ],
    ids=range(7),
)
def test_labels_are_kept(save, name, content):
    with pytest.raises(FileExistsError, match="hold labels"):
        listing({"label": "x"}).save(path := save(name, content))
    assert path.read_text() == content


def test_labels_are_kept_before_any_work(save, capsys):
    for command in ("suggest absent.keras sample -o", "evaluate absent.keras sample --report"):
        assert main([*command.split(), str(save("a.csv", LABELLED))]) == 1
        assert "hold labels" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
@pytest.mark.parametrize(
    "row",
    [
        {"text": "a b", "label": "x", "confidence": 0.5},
        {"text": "a b", "label": "", "suggested": "x", "confidence": 0.5, "row": 1},
        {"text": "a b", "label": ["x", "y"], "suggested": [], "original": ["x", "y"]},
        {"row": 1, "text": "a b", "label": "x", "old": "x", "new": "y", "change": "broken"},
        {"class": "a b", "old_f1": 1.0, "new_f1": 0.5, "rows": 3},
    ],
)
def test_results_that_nobody_filled_in_are_replaced(save, suffix, row):
    path = save(f"a.{suffix}", "")
    listing(row, row).save(path)
    listing(row).save(path)
    assert path.read_text().count("a b") == 1


def test_a_listing_is_not_saved_over_its_source(save):
    path = save("inbox.csv", "text\ngood film\n")
    with pytest.raises(FileExistsError, match="input"):
        Listing("", pd.DataFrame({"text": ["a"]}), source=[path]).save(path)
