import numpy as np
import pandas as pd
import pytest

from keras_textcls.data import read_classes

NAMES = {"billing": "", "lost parcel": "", "other": ""}
DESCRIBED = {"billing": "charges, and refunds", "lost parcel": "it never came", "other": ""}
ROWS = 'billing,"charges, and refunds"\nlost parcel,it never came\nother,\n'


@pytest.mark.parametrize(
    ("given", "classes"),
    [
        (list(NAMES), NAMES),
        (np.array(list(NAMES)), NAMES),
        (pd.Series(list(NAMES)), NAMES),
        ("billing, lost parcel,other,", NAMES),
        ("Sci/Tech,World", {"Sci/Tech": "", "World": ""}),
        (DESCRIBED | {"other": None}, DESCRIBED),
        (list(DESCRIBED.items()), DESCRIBED),
        (pd.DataFrame({"description": DESCRIBED.values(), "team": list(DESCRIBED)}), DESCRIBED),
        (np.arange(2), {0: "", 1: ""}),
    ],
)
def test_values(given, classes):
    assert list(read_classes(given).items()) == list(classes.items())


@pytest.mark.parametrize(
    ("name", "content", "classes"),
    [
        ("classes.txt", "\ufeffbilling\r\n\r\nlost parcel \r\nother", NAMES),
        ("a.txt", "billing,lost parcel,other\n", NAMES),
        ("a.txt", "Food, drink\nToys\n", {"Food, drink": "", "Toys": ""}),
        ("a.txt", "billing\tcharges, and refunds\nlost parcel\tit never came\nother\n", DESCRIBED),
        ("a.txt", "a: one: two\nb: three\n", {"a": "one: two", "b": "three"}),
        ("a.csv", "billing\nlost parcel\nother\n", NAMES),
        ("a.csv", "Class\nbilling\nlost parcel\nother\n", NAMES),
        ("a.csv", "id,label\n0,billing\n1,lost parcel\n2,other\n", NAMES),
        ("a.csv", ROWS, DESCRIBED),
        ("a.csv", "name,description\n" + ROWS, DESCRIBED),
        ("a.csv", "Team,Description\n" + ROWS, DESCRIBED),
        ("a.csv", "Our teams\n\nlabel,description\n" + ROWS, DESCRIBED),
        ("a.csv", "owner;Meaning;Name\nx;one;a\nx;two;b\n", {"a": "one", "b": "two"}),
        ("a.json", '["billing", "lost parcel", "other"]', NAMES),
        ("a.json", '{"id2label": {"0": "billing", "1": "lost parcel", "2": "other"}}', NAMES),
        ("a.json", '{"a": "one", "b": {"description": "two"}}', {"a": "one", "b": "two"}),
        ("a.json", '[{"description": "one", "name": "a"}, {"name": "b"}]', {"a": "one", "b": ""}),
        ("a.jsonl", '{"name": "a", "description": "one"}\n{"name": "b"}', {"a": "one", "b": ""}),
    ],
)
def test_files(save, name, content, classes):
    path = save(name, content)
    assert read_classes(path) == read_classes(str(path)) == classes


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], "no class"),
        ("billing", 'only "billing"'),
        ("a,b,a", '"a" twice'),
        (["Bug", "bug"], "differ only in case"),
        (["a", " "], "give each class a name"),
        (["a", "b", "```"], "Markdown"),
        ("absent.csv", "no file of classes at absent.csv"),
        ("absent/classes", "no file of classes"),
        (3, "give a list of names"),
        (pd.DataFrame({"x": ["a", "b"], "y": ["c", "d"], "z": ["e", "f"]}), '"name"'),
    ],
)
def test_refusals(given, cause):
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        read_classes(given)


def test_a_comma_outside_quotes_is_refused(save):
    with pytest.raises(ValueError, match="double quotes"):
        read_classes(save("a.csv", ROWS.replace('"', "")))
