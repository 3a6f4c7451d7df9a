"""Files that need an option, or that we do not read. Every remedy is tested by following it."""

import json
import re
import shlex

import openpyxl
import pandas as pd
import pytest

from keras_textcls.cli import main
from keras_textcls.data import open_examples, open_texts

ROWS = [
    (f"The {part} {how}", label)
    for part in ("chain", "saddle", "bell", "pedal", "lamp")
    for how, label in [("has come loose", "repair"), ("is sold out", "stock")]
]
SURVEY = [
    ["Sent", "Done", "Q1", "Q2"],
    ["Time sent", "Done", "What is wrong\nwith your bicycle?", "Which desk should answer?"],
    ["{sent}", "{done}", "{q1}", "{q2}"],
    *([f"2031-05-{n + 10} 09:00", n * 7 + 0.5, *row] for n, row in enumerate(ROWS)),
]


def lines(form, rows=ROWS):
    return "".join(form.format(n=n, text=x, label=y) + "\n" for n, (x, y) in enumerate(rows))


@pytest.fixture
def follow(capsys, read):
    """The flag that the refusal of a file ends with, and the rows that it gives."""

    def follow(path, *flags):
        assert main(["inspect", str(path), *flags]) == 1
        remedy = re.findall(r"pass (--.*?)\.(?: |$)", capsys.readouterr().err.strip())[-1]
        assert main(["inspect", str(path), "--json", *flags, *shlex.split(remedy)]) == 0
        found = json.loads(capsys.readouterr().out)
        assert found["classes"] == {"repair": 5, "stock": 5}
        assert found["examples"][0] == {"text": ROWS[0][0], "label": "repair"}
        return remedy

    return follow


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("separator", [" ::: ", "##", "~", " -> ", "\x01"])
def test_an_unusual_separator(name, separator, save, follow):
    path = save(name, lines(separator.join(["{n}", "{label}", "{text}"])))
    assert follow(path).startswith("--separator")


def test_a_separator_of_several_characters_inside_quotes(save, read):
    path = save("a.dat", 'text::label\n"a::b"::x\nc: d, e::y\n')
    assert read(path, separator="::") == [("a::b", "x"), ("c: d, e", "y")]
    assert read(save("b.csv", "text\tlabel\nc,d\tx\n"), separator="tab") == [("c,d", "x")]


def test_another_quote(save, follow, read):
    rows = [*ROWS[:8], ("'It fell; it broke'", "repair"), ('"New" tyres are gone', "stock")]
    path = save("a.csv", lines("{label};{text}", rows))
    assert follow(path) == '--quote "\'"'
    assert [text for text, _ in read(path, quote="'")[8:]] == ["It fell; it broke", rows[9][0]]
    path = save("b.csv", lines("{label};{text}", [*ROWS[:9], rows[9]]))
    assert follow(path) == "--quote none"
    assert read(path, quote="none")[9] == rows[9]


def test_several_header_rows(tmp_path, follow, read):
    pd.DataFrame(SURVEY).to_csv(tmp_path / "a.csv", header=False, index=False)
    pd.DataFrame(SURVEY).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    assert follow(tmp_path / "a.csv") == "--skip-rows 2-4"
    assert follow(tmp_path / "a.xlsx", "--label-column", "Q2") == "--skip-rows 2-3"
    assert read(tmp_path / "a.xlsx", skip_rows=[2, 3]) == ROWS
    assert len(read(tmp_path / "a.csv", header=True, label_column="Q2", text_column="Q1")) == 12


def test_skipped_lines_are_never_parsed_and_get_no_result(save, read):
    path = save("a.csv", '"Bikes" and more\nx,y,z\ntext,label\n' + lines("{text},{label}"))
    assert read(path, skip_rows=2) == read(path, skip_rows="1,2") == ROWS
    path = save("a.txt", "Inbox\n" + lines("{text}"))
    assert [row.text for row in open_texts(path, skip_rows=1)] == [text for text, _ in ROWS]


@pytest.mark.parametrize(
    ("option", "value"),
    [("skip_rows", x) for x in ("top", "3-2", -1, [0], 1.5)]
    + [("separator", ""), ("separator", '"'), ("quote", "<<")],
)
def test_a_bad_option(option, value, refusal):
    assert f"--{option.replace('_', '-')}" in refusal("sample", **{option: value})


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.yml", "desks:\n  - name: repair\n", "YAML"),
        ("a.txt", "---\ndesks:\n  - name: repair\n", "YAML"),
        ("a.txt", '<?xml version="1.0"?>\n<a/>', "XML"),
        ("a.data", "% Bikes\n@RELATION bikes\n", "Weka"),
        ("a.sqlite", "SQLite format 3\0", "a database"),
    ],
)
def test_a_format_that_is_not_read_is_named(name, content, kind, save, refusal):
    message = refusal(save(name, content))
    assert f"is {kind}" in message and "--format" not in message.replace(str(save(name, "")), "")


@pytest.mark.parametrize(
    "content",
    [
        lines("{n} {text}"),
        lines("{text}"),
        "## repair\n" + lines("- {text}"),
        "I think I lost it\nMy bell and my lamp\nI know my size\nMy tyre, as I said\n",
    ],
    ids=["numbers", "one word", "bullets", "sentences"],
)
def test_a_file_with_no_columns_is_told_both_ways_on(content, save, refusal):
    message = refusal(save("a.txt", content))
    assert "parts into no columns" in message and "pass --separator" not in message
    assert "inspect --unlabelled" in message and "with --separator" in message


def test_no_separator_is_advised_for_a_valid_table(save, refusal):
    calls = "".join(
        f'{n},"Desk: Hello to you\nCaller: {x}",Caller: {x}\n' for n, (x, _) in enumerate(ROWS)
    )
    message = refusal(save("a.csv", "id,call,reason\n" + calls))
    assert "could be the text (call, reason)" in message and "--separator" not in message


@pytest.mark.parametrize("form", ["{kind}.txt", "{kind}/{n}.txt"])
def test_labels_in_a_file_of_their_own(form, save, refusal, read, tmp_path):
    for kind, column in [("questions", 0), ("desks", 1)]:
        for n, row in enumerate(ROWS):
            path = tmp_path / "in" / form.format(kind=kind, n=n)
            save(path, (path.read_text() if path.exists() else "") + row[column] + "\n")
    message = refusal(tmp_path / "in")
    assert '"desks" only repeats repair, stock' in message and '"questions"' in message
    assert read(save("both.tsv", lines("{text}\t{label}"))) == ROWS
    assert len(read(tmp_path / "in", format="lines")) == 20


def test_a_spreadsheets_errors_and_escapes(tmp_path, save, read):
    book = openpyxl.Workbook()
    for row in [("text", "label"), ("a_x000A_b", "x"), ("c", "#N/A"), ("#NAME?", "x")]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for path in (tmp_path / "a.xlsx", save("a.csv", 'text,label\n"a\nb",x\nc,#N/A\n#REF!,x\n')):
        examples = open_examples(path, multi_label=True)
        assert [row[:2] for row in examples] == [("a\nb", ("x",))]
        assert "skipped 2 rows with a spreadsheet's error" in examples.notes[0]
