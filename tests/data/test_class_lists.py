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


THREE = {"repair": "taps, lights", "late rent": "arrears", "moving": ""}
BARE = dict.fromkeys(THREE, "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "repair: taps, lights\nlate rent: arrears\nmoving\n"),
        ("a.txt", "repair - taps, lights\nlate rent – arrears\nmoving\n"),
        ("a.txt", "Classes:\n1. repair: taps, lights\n2) late rent: arrears\n3. moving:\n"),
        ("a.txt", "Our desks\n\nrepair: taps, lights\nlate rent: arrears\nmoving\n"),
        ("a.txt", "Desks\n=====\nrepair = taps, lights\nlate rent = arrears\nmoving\n"),
        ("a.txt", "# agreed in May\nrepair: taps,\n  lights\n# new\nlate rent: arrears\nmoving\n"),
        ("a.txt", "•\trepair: taps, lights\n•\tlate rent: arrears\n•\tmoving\n"),
        ("a.txt", "1.\trepair: taps, lights\n2.\tlate rent: arrears\n3.\tmoving\n"),
        ("a.txt", "0\trepair\ttaps, lights\n1\tlate rent\tarrears\n2\tmoving\t\n"),
        ("a.txt", 'name,description\nrepair,"taps, lights"\nlate rent,arrears\nmoving,\n'),
        (
            "a.txt",
            "---\nclasses:\n  repair: taps, lights\n  late rent:\n"
            "    description: arrears\n  moving:",
        ),
        ("a.txt", '{\n "repair": "taps, lights",\n "late rent": "arrears", "moving": null}'),
        (
            "a.md",
            "# Desks\n\nWe sort each letter into one of these:\n\n- **repair**: taps, lights\n"
            "- **late rent:** arrears\n- `moving`\n\nAsk the office before you add one.\n",
        ),
        ("a.md", "# Desks\n\n## repair\ntaps, lights\n\n## late rent\narrears\n\n## moving\n"),
        ("a.md", "```\n* repair\n  * taps, lights\n* late rent — arrears\n* moving\n```\n"),
        (
            "a.md",
            "# Desks\n| Desk | What goes there |\n|:--|---|\n| `repair` | taps, lights |\n"
            "| **late rent** | arrears |\n| moving | |\n",
        ),
        ("a.txt", "repair:\xa0taps, lights\0\nlate\xa0rent: arrears\nmoving\n"),
        (
            "a.csv",
            '```csv\nname,description\nrepair,"taps, lights"\nlate rent,arrears\nmoving,\n```',
        ),
        (
            "a.yaml",
            "```yaml\nclasses:\n\trepair:\xa0taps, lights\n\tlate rent: arrears\n\tmoving:\n```",
        ),
        ("a.json", '// desks\n{"repair": "taps, lights", "late rent": "arrears", "moving": ""}'),
        ("a.yaml", "classes:\n- repair: taps, lights\n- late rent: arrears\n- moving\n"),
        ("a.yml", "# desks\nrepair: >\n  taps,\n  lights\nlate rent: 'arrears'\nmoving:\n"),
        (
            "a.yaml",
            "version: 2\nlabels:\n  - name: repair\n    color: red\n    description: taps, lights\n"
            "  - {name: late rent, description: arrears}\n  - name: moving\n",
        ),
        (
            "a.json",
            '{"_note": "x", "repair": "taps, lights", "//": "y", "late rent": "arrears", '
            '"moving": ""}',
        ),
        (
            "a.csv",
            'topic_id,topic_name,topic_description\n1,repair,"taps, lights"\n'
            "2,late rent,arrears\n3,moving,",
        ),
        (
            "a.csv",
            "Code;Parent name;Class name;Description\nR;x;repair;taps, lights\n"
            "L;y;late rent;arrears\nM;y;moving;",
        ),
        ("a.csv", 'Category,What it covers\nrepair,"taps, lights"\nlate rent,arrears\nmoving,\n'),
    ],
)
def test_described_classes_as_people_write_them(save, name, content):
    assert list(read_classes(str(save(name, content))).items()) == list(THREE.items())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "- repair\n- late rent\n- moving\n"),
        ("a.md", "## Desks\n\n  - [ ] repair\n  - [x] late rent\n  - [ ] moving\n"),
        ("a.md", "# Desks\n## repair\n## late rent\n## moving\n"),
        ("a.txt", "Categories\nrepair\nlate rent\nmoving\n"),
        ("a.txt", "Desks of the housing office\n\nrepair\nlate rent\nmoving\n"),
        ("a.txt", "Desks\n(1) repair\n(2) late rent\n(3) moving\n"),
        ("a.txt", '"repair", "late rent", "moving"\n'),
        ("a.txt", "['repair', 'late rent', 'moving']\n"),
        ("a.txt", "repair; late rent; moving\n"),
        ("a.txt", "repair,\nlate rent,\nmoving\n"),
        ("a.csv", "repair,late rent,moving\n"),
        ("a.csv", "id,name,parent\n1,repair,flat\n2,late rent,money\n3,moving,flat\n"),
        ("a.csv", "name,count\nrepair,5\nlate rent,2\nmoving,1\n"),
        ("a.yaml", "classes: [repair, late rent, moving]\n"),
        ("a.yaml", "nc: 3\nnames:\n  0: repair\n  1: late rent\n  2: moving\n"),
        ("a.json", '{"version": 2, "desks": ["repair", "late rent", "moving"]}'),
        ("a.json", '{"repair": 0, "late rent": 1, "moving": 2}'),
        (
            "config.json",
            '{"architectures": ["X"], "size": 8, "label2id": {"repair": 0, '
            '"late rent": 1, "moving": 2},'
            ' "id2label": {"0": "repair", "1": "late rent", "2": "moving"}}',
        ),
    ],
)
def test_names_as_people_write_them(save, name, content):
    assert list(read_classes(save(name, content)).items()) == list(BARE.items())


@pytest.mark.parametrize(
    "names",
    [
        ["Cards - lost", "Cards - new", "Loans"],
        ["Billing: refund", "Billing: late", "Other"],
        ["-1", "0", "1"],
        ["1 star", "2 stars", "3 stars"],
        ["#help", "#sales", "C#"],
        ["I want to change my address", "Where is my card?", "other"],
        ["topic", "Sci/Tech", "e-mail", "U.S."],
    ],
)
def test_names_that_only_look_like_a_layout(save, names):
    assert list(read_classes(save("a.txt", "\n".join(names)))) == names


def test_keys_that_only_look_like_comments_or_values(save):
    assert list(read_classes(save("a.json", '{"comment": "a", "_other": "b"}'))) == [
        "comment",
        "_other",
    ]
    assert read_classes(save("a.json", '{"topics": ["a"], "rent": ["b"]}')) == {
        "topics": "a",
        "rent": "b",
    }
    assert read_classes(save("a.csv", "label,description\n1,bad\n2,good")) == {
        "1": "bad",
        "2": "good",
    }
    assert list(read_classes(save("a.yaml", "- yes\n- no\n- 007"))) == ["yes", "no", "007"]


def test_a_third_column_is_neither_the_names_nor_their_empty_descriptions(save):
    path = save("a.csv", 'name,description,formerly\n1,,"[""one""]"\n2,,\n')
    assert read_classes(path) == {"1": "", "2": ""}


def test_a_workbook(tmp_path):
    rows = [["Desks", None, None], ["No.", "Name", "Description"]]
    rows += [[n, *row] for n, row in enumerate(THREE.items())]
    pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    assert read_classes(tmp_path / "a.xlsx") == THREE


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.csv",
            "Desk,Owner,Floor\nrepair,Ann,top\nrent,Bo,top\n",
            '"Desk".*"Owner".*"Floor".*"name"',
        ),
        ("a.csv", "label,category,owner\na,b,c\nd,e,f\n", "columns label, category, owner"),
        ("a.md", "- flat\n  - repair\n  - moving\n- money\n  - rent\n  - fees\n", 'line 1.*"flat"'),
        ("a.md", "## Flat\nrepair\nmoving\n## Money\nrent\nfees\n", 'a list below "Flat"'),
        ("a.txt", "- repair\n- rent\nmoving\n", "line 3"),
        ("a.yaml", "repair: taps: and lights\nrent: arrears", "not valid YAML.*line 1"),
        ("a.docx", "PK", "a document.*save the classes as plain text"),
        ("a.json", '{"a": "b",}', "not valid JSON.*correct it.$"),
        ("a.txt", "", "no class"),
        ("a.yaml", "", "no class"),
        ("a.yaml", "a: &x [*x]\nb: c", "not valid YAML"),
    ],
)
def test_a_refusal_fits_a_list_of_classes(save, name, content, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        read_classes(save(name, content))
    assert name in str(refusal.value) and str(refusal.value).isprintable()
