import pytest

from keras_textcls.data import Example, open_examples

BODY = "I was charged twice,billing\nThe app will not start,bug\nPlease refund my card,billing\n"
ROWS = [tuple(line.split(",")) for line in BODY.splitlines()]


@pytest.mark.parametrize("header", ["message,team\n", "Nachricht,Abteilung\n", "0,1\n", ""])
def test_two_columns_are_told_apart(save, read, header):
    assert read(save("a.csv", header + BODY)) == ROWS


def test_a_guess_is_reported(save):
    notes = open_examples(save("a.csv", "message,team\n" + BODY)).notes
    assert len(notes) == 1 and 'took the column "team" as the label' in notes[0]


def test_the_header_can_be_denied(save, read):
    path = save("a.csv", "the first of them,x\n" + BODY)
    assert "--no-header" in open_examples(path).notes[0]
    assert read(path, header=False) == [("the first of them", "x"), *ROWS]


def test_a_label_named_like_a_column_is_no_header(save, read):
    rows = [("well done", "praise"), ("why so", "question"), ("how so", "question")]
    rows.append(("very well done", "praise"))
    path = save("a.csv", "".join(f"{text},{label}\n" for text, label in rows))
    assert read(path, text_column="1") == rows


def test_rival_columns_are_listed(save, refusal):
    path = save("a.csv", "title,body,team,city\nHi,Help me,a,x\nYo,Help us,a,x\n")
    assert "(title, body)" in refusal(path) and "--text-column" in refusal(path)
    assert "--label-column" in refusal(path, text_column="body")


def test_a_missing_column(save, refusal):
    path = save("a.csv", "id,message,team\n1,Hi,a\n")
    assert refusal(path, text_column="body") == (
        f'{path} has no column "body". Its columns are id, message, team; choose one with '
        "--text-column."
    )


def test_twin_columns_are_chosen_by_position(save, read, refusal):
    path = save("a.csv", "text,text,label\nx,y,a\n")
    assert "position of one: 1, 2" in refusal(path, text_column="text")
    assert read(path, text_column="2") == [("y", "a")]


def test_text_columns_are_joined(save):
    path = save("a.csv", "Title,Body,label\nHi,Help me,a\n,Alone,b\n")
    examples = open_examples(path, text_column=["title", "body"])
    assert examples.text_columns == ("Title", "Body")
    assert [example.text for example in examples] == ["Hi Help me", "Alone"]


def test_weights(save, refusal):
    path = save("a.csv", "text;label;w\nx;a;1,5\n")
    assert list(open_examples(path, weight_column="w")) == [Example("x", "a", 1.5)]
    assert list(open_examples(path)) == [Example("x", "a", 1.0)]
    for weight in ("-1", "nan", "", "heavy"):
        path = save("b.csv", f"text,label,w\nx,a,{weight}\n")
        assert f'line 2, has the weight "{weight}"' in refusal(path, weight_column="w")


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("a | b|a", ("a", "b")),
        ("", ()),
        ("\"['a', 'b c']\"", ("a", "b c")),
        ("['a' 'b']", ("a", "b")),
        ("[3 7]", ("3", "7")),
        ("[draft]", ("[draft]",)),
    ],
)
def test_multi_label_cells(save, read, cell, labels):
    assert read(save("a.csv", f"text,label\nx,{cell}\n"), multi_label=True) == [("x", labels)]


def test_multi_label_is_never_guessed(save, read, refusal):
    assert read(save("a.csv", "text,label\nx,a|b\n")) == [("x", "a|b")]
    path = save("a.jsonl", '{"text": "x", "labels": ["a", "b"]}')
    assert "--multi-label" in refusal(path)
    assert read(path, multi_label=True) == [("x", ("a", "b"))]


def test_a_flag_for_each_class_is_not_read_as_labels(save, refusal):
    path = save("a.jsonl", '{"text": "x", "labels": [0, 1, 0]}')
    assert "a value for each class" in refusal(path, multi_label=True)


@pytest.mark.parametrize(
    "date",
    [
        "3/{}/26",
        "2026-03-0{}T08:10:00Z",
        "{} March 2026",
        "Mon, {} Mar 2026 08:10:00 GMT",
        "Monday, March {}, 2026 at 8:10 AM",
    ],
)
def test_dates_are_neither_the_classes_nor_the_text(save, read, refusal, date):
    rows = "".join(f'"{date.format(n % 2 + 1)}",{x},{y}\n' for n, (x, y) in enumerate(ROWS * 2))
    assert read(save("a.csv", "Tag des Eingangs,Nachricht,Abteilung\n" + rows)) == ROWS * 2
    rows = "".join(f'"{date.format(n % 2 + 1)}",This is note {n}\n' for n in range(9))
    path = save("b.csv", "sent,message\n" + rows)
    assert "no column that is clearly the label" in refusal(path) and "--unlabelled" in refusal(
        path
    )
    assert len(read(path, label_column="sent")) == 9
    rows = "".join(f'"{date.format(n + 1)}",{"ab"[n % 2]}\n' for n in range(9))
    assert "clearly the text" in refusal(save("c.csv", "sent,label\n" + rows))
