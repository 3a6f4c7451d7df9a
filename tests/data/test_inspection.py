import io
import json

from rich.console import Console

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
