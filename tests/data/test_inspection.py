import io
import json

import pytest
from rich.console import Console

from keras_textcls.cli import main
from keras_textcls.data import inspect_examples


def test_figures(save):
    content = "text,label\nsame one,a\nsame one,b\nsame one,a\nx,a\n,a\n"
    found = json.loads(json.dumps(inspect_examples(save("a.csv", content)).to_dict()))
    assert (found["format"], found["encoding"]) == ("csv", "utf-8")
    assert (found["rows"], found["classes"]) == (4, {"a": 3, "b": 1})
    assert (found["duplicates"], found["conflicts"]) == (2, 1)
    assert found["words"] == {"min": 1, "median": 2, "p95": 2, "max": 2}
    assert "line 6" in found["doubts"][0] and '"same one"' in found["doubts"][-1]


def test_what_would_stop_training_is_a_doubt(save):
    assert "no rows" in inspect_examples(save("a.csv", "text,label\n")).doubts[0]
    assert "only in case" in inspect_examples(save("a.csv", "text,label\nx,a\ny,A\n")).doubts[0]


def test_joined_labels(save):
    path = save("a.csv", "text,label\nx,a\ny,b\nz,a|b\n")
    assert "--multi-label" in inspect_examples(path).doubts[-1]
    assert inspect_examples(path, multi_label=True).classes == {"a": 2, "b": 2}


def test_users_text_is_neither_markup_nor_escapes(save):
    path = save("a.csv", "text,label,[/x]\n\x1b[2Jx,[/red]\n\x1b[2Jx,\x1b[31m:smile:\n")
    output = io.StringIO()
    Console(file=output, width=200).print(inspect_examples(path))
    assert "\x1b" not in output.getvalue()
    assert all(part in output.getvalue() for part in ("[/x]", "[/red]", r"\x1b[31m:smile:"))


def inspected(capsys, *arguments):
    assert main(["inspect", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_an_inbox(save, capsys):
    path = save("a.csv", "id,title,body\n1,A,It drips\n2,B,\n3,C,It drips\n4,D,No heat\n")
    found = inspected(capsys, "--unlabelled", path, "--text-column", "body")
    assert (found["rows"], found["duplicates"], found["text_columns"]) == (3, 1, ["body"])
    assert found["examples"] == [{"text": "It drips"}, {"text": "No heat"}]


def test_a_list_of_classes_alone_or_with_an_inbox(save, capsys):
    path = save("a.md", "- [/x]: \x1b[2Jtaps\n- rent\n")
    classes = {"[/x]": "\x1b[2Jtaps", "rent": ""}
    assert inspected(capsys, "--classes", path) == {"classes": classes}
    both = ["--unlabelled", str(save("in.txt", "[/y] drips\n")), "--classes", str(path)]
    found = inspected(capsys, *both)
    assert (found["rows"], found["classes"]) == (1, classes)
    assert main(["inspect", *both]) == 0
    shown = capsys.readouterr().out
    assert "[/x]" in shown and "[/y] drips" in shown and "\x1b" not in shown


@pytest.mark.parametrize("arguments", [[], ["--unlabelled"], ["sample", "--classes", "a,b"]])
def test_inspect_says_what_it_needs(arguments, capsys):
    assert main(["inspect", *arguments]) == 1
    assert "--classes" in capsys.readouterr().err
