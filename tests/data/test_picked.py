"""Tables to label say how each row was picked, so that validation can keep to the random ones."""

import json

import pandas as pd
import pytest

from keras_textcls.data import open_examples, open_texts

FILLED = (
    "text,label,picked\nI paid twice,rent,random\nA leak,repair,chosen\nHm,,chosen\nDamp,repair,\n"
)


def picks(source, **options):
    examples = open_examples(source, **options)
    rows = [example[:2] for example in examples]
    assert not examples.notes
    return [(*row, bool(chosen)) for row, chosen in zip(rows, examples.chosen, strict=True)]


def test_unanswered_rows_are_left_out_and_the_others_keep_their_pick(save):
    rows = [("I paid twice", "rent", False), ("A leak", "repair", True), ("Damp", "repair", False)]
    path = save("a.csv", FILLED)
    assert picks(path) == picks(pd.read_csv(path)) == rows
    assert picks(save("b.csv", FILLED.replace(",", ";").replace("random", "Random "))) == rows
    assert picks(save("c.csv", FILLED.replace("chosen", "unsure"))) == rows


def test_beside_other_files_whatever_their_options(save):
    own = save("own.csv", "body|team\nNo heat|repair\n")
    options = {"text_column": "body", "label_column": "team", "separator": "|"}
    found = picks([own, save("a.csv", FILLED), own], **options)
    assert [chosen for *_, chosen in found] == [False, False, True, False, False]


@pytest.mark.parametrize(
    ("header", "cells", "chosen"),
    [
        ("suggested,confidence,row", "rent,0.4,7", True),
        ("random_row", "7", False),
        ("suggested,random_row", ",7", False),
        ("suggested,picked", "rent,random", False),
        ("note", "chosen", False),
    ],
)
def test_other_columns_that_say_how_a_row_was_picked(save, header, cells, chosen):
    path = save("a.csv", f"text,label,{header}\nA leak,repair,{cells}\n")
    assert picks(path) == [("A leak", "repair", chosen)]


def test_a_teachers_answers(save):
    row = {"text": "A leak", "label": "repair", "answer": "repair", "teacher": "t"}
    rows = [row | {"random": True}, row | {"random": False}, {"text": "Mine", "label": "rent"}]
    path = save("a.jsonl", "\n".join(map(json.dumps, rows)))
    assert [chosen for *_, chosen in picks(path)] == [False, True, False]


def test_picked_is_never_the_text_or_the_label(save, read, refusal):
    rows = [(f"This is note {n}", "ab"[n % 2], "random" if n % 3 else "chosen") for n in range(9)]
    path = save("a.csv", "message,team,picked\n" + "\n".join(map(",".join, rows)))
    examples = open_examples(path)
    assert [example[:2] for example in examples] == [row[:2] for row in rows]
    assert sum(examples.chosen) == 3
    path = save("b.csv", "message,picked\n" + "\n".join(f"{x},{y}" for x, _, y in rows))
    assert "no column that is clearly the label" in refusal(path)
    assert [row.text for row in open_texts(save("c.csv", "word,picked\nHi,random\n"))] == ["Hi"]


def test_a_users_own_column_of_that_name_can_be_the_label(save, read):
    rows = [(f"This is story {n}", "yes" if n % 2 else "no") for n in range(6)]
    assert read(save("a.csv", "text,picked\n" + "\n".join(map(",".join, rows)))) == rows


def test_a_table_that_nobody_filled_in_gets_a_note(save):
    examples = open_examples(
        [save("a.csv", FILLED), save("b.csv", "text,label,picked\nHm,,random")]
    )
    assert len(list(examples)) == 3
    assert len(examples.notes) == 1 and "b.csv has no labels yet" in examples.notes[0]
