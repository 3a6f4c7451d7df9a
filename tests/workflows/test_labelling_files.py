"""The labelling loop for each kind of file, with a mock model that only remembers what it read."""

import json
import warnings
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.models.decision import Decision
from keras_textcls.reports.listing import Listing
from keras_textcls.reports.suggesting import suggest
from keras_textcls.text import sketches
from keras_textcls.text.reader import Reader

ROWS = [
    (f"{part} {how}", label)
    for part in ("Chain", "Saddle", "Bell", "Pedal")
    for how, label in [("has come loose", "repair"), ("is sold out", "stock")]
]
INBOX = ["@anna my lamp is dead", "=no more tyres;+sum(1)", "'-' is on my bill", "- café closed"]
INBOX += ["@bo any news", "+44 call me", "-who is there", "@cy is it ready"]


def lines(form, header=""):
    cells = (
        {"n": n, "text": x, "head": x.split()[0], "body": x.split(" ", 1)[1], "label": y}
        | {"repair": int(y == "repair"), "stock": int(y == "stock")}
        for n, (x, y) in enumerate(ROWS)
    )
    return header + "".join(form.format(**each) + "\n" for each in cells)


MARKS = lines("{text},{repair},{stock}", "text,repair,stock\n")
KINDS = {
    "plain": ({"a.csv": lines("{text},{label}", "text,label\n")}, {}),
    "named columns": (
        {"a.csv": lines("{head},{body},{label},x,2", "head,body,desk,city,w\n")},
        {"text_column": ["head", "body"], "label_column": "desk", "weight_column": "w"},
    ),
    "positions": (
        {"a.txt": lines("{label} ::: {text}", "Export\n")},
        {"text_column": 2, "label_column": 1, "header": False, "separator": ":::", "skip_rows": 1},
    ),
    "indicators": ({"a.csv": MARKS}, {"label_column": ["repair", "stock"]}),
    "multi-label indicators": (
        {"a.csv": MARKS + "Hello there,0,0\n"},
        {"label_column": ["repair", "stock"]},
    ),
    "multi-label cells": (
        {"a.jsonl": lines('{{"data": {{"q": "{text}"}}, "desks": ["{label}"]}}')},
        {"text_column": "data.q", "label_column": "desks", "multi_label": True},
    ),
    "first word": ({"a.txt": lines("{label} {text}")}, {"format": "first-word"}),
    "encoding": ({"a.txt": lines("__label__{label} {text}")}, {"encoding": "cp1251"}),
    "a file a class": (
        {f"{x}.txt": "".join(f"{y}\n" for y, z in ROWS if z == x) for x in ("repair", "stock")},
        {},
    ),
}


def trained(files, **options):
    multi_label = options.pop("multi_label", False)
    with warnings.catch_warnings(action="ignore"):
        corpus = Reader(multi_label, options).corpus(files)
    labels = [corpus.labels[index] for index in corpus.label_ids]
    return mock_model(
        multi_label=corpus.multi_label,
        seen=sketches.with_rows("", corpus),
        metadata={"text_columns": corpus.columns.texts, "label_column": corpus.columns.label},
        rows=list(zip(corpus.each_text(), labels, strict=True)),
        corpus=corpus,
    )


def mock_model(**fields):
    decision = Decision(2, fields.get("multi_label", False))
    return SimpleNamespace(
        **{"multi_label": False, "seen": "", "metadata": {}} | fields,
        class_names=["repair", "stock"],
        predict=lambda texts: np.full((len(texts), 2), 0.5, np.float32),
        decision=decision,
        targets=decision.targets,
    )


def fill_in(path, labels):
    """As a person would, who changes nothing else."""
    if path.suffix == ".jsonl":
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        pairs = zip(rows, labels, strict=True)
        path.write_text("".join(json.dumps(row | {"label": x}) + "\n" for row, x in pairs))
    else:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        table.assign(label=labels).to_csv(path, index=False)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("kind", KINDS)
def test_twice_round_the_loop(kind, suffix, tmp_path):
    contents, options = KINDS[kind]
    files = [tmp_path / name for name in contents]
    for file in files:
        file.write_text(contents[file.name])
    first = model = trained(files, **options)
    expected, offered = dict(model.rows), []

    def spelled(label):
        return (label,) if first.multi_label else label

    for turn in range(2):
        found = suggest(model, [*INBOX, ROWS[0][0]], 4)
        offered += (texts := found.table["text"].tolist())
        found.save(more := tmp_path / f"more{turn}.{suffix}")
        fill_in(more, ["repair", "", "stock", "[]" if first.multi_label else ""])
        expected |= {texts[0]: spelled("repair"), texts[2]: spelled("stock")}
        expected |= {texts[3]: ()} if first.multi_label else {}

        doubted = [texts[0], ROWS[2 * turn][0], ROWS[4 + turn][0], ROWS[7][0]]
        labels = [list(expected[x]) if first.multi_label else expected[x] for x in doubted]
        table = {"text": doubted, "label": labels, "suggested": labels, "original": labels}
        Listing("", pd.DataFrame(table)).save(review := tmp_path / f"review{turn}.{suffix}")
        fill_in(review, ["stock", "stock", "", "stock"])
        expected |= dict.fromkeys(doubted[:2], spelled("stock"))
        del expected[doubted[2]]

        files += [more, review]
        model = trained(files, **options)
        assert sorted(model.rows) == sorted(expected.items())
        assert model.metadata == first.metadata
    assert sorted(offered) == sorted(INBOX)
    assert len(suggest(model, INBOX, 4)) == 0
    assert sorted(trained(files[::-1], **options).rows) == sorted(expected.items())


def test_passed_over_texts_do_not_count_as_trained_on(tmp_path):
    suggest(mock_model(), INBOX, 8).save(path := tmp_path / "more.csv")
    fill_in(path, ["repair", "stock"] + [""] * 6)
    sketch = trained(path).seen
    assert sketches.holds(sketch, sketches.groups_of(INBOX)).sum() == 2


def test_a_list_that_a_spreadsheet_saved_again(tmp_path):
    found = suggest(mock_model(), INBOX, 8)
    found.save(tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv").assign(label="stock").rename(columns=str.title)
    table.to_csv(tmp_path / "a.csv", sep=";", index=False, encoding="cp1252")
    table.to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.csv", "a.xlsx"):
        assert [text for text, _ in trained(tmp_path / name).rows] == list(found.table["text"])


def test_a_misspelled_column_is_still_refused(tmp_path):
    (data := tmp_path / "a.csv").write_text(lines("{text},{label},x", "text,label,desk\n"))
    (more := tmp_path / "b.csv").write_text("text,label\nMore bells,stock\n")
    assert trained([more, data], label_column="desk").rows[:2] == [
        ("More bells", "stock"),
        (ROWS[0][0], "x"),
    ]
    for files in ([data, more], [more], [more, more]):
        with pytest.raises(ValueError, match='no column "dsk"'):
            trained(files, label_column="dsk")


def test_corrections_say_what_they_did(tmp_path):
    (data := tmp_path / "a.csv").write_text("text,label\nsame,a\nsame,a\nsame,b\nother,a\n")
    rows = "same,,a,b\nother,a,b,a\ngone,b,b,a\n"
    (review := tmp_path / "b.csv").write_text("text,label,suggested,original\n" + rows)
    with pytest.warns(UserWarning) as notes:
        assert ktc.read_examples([data, review]) == (["same", "same", "other"], ["a"] * 3)
    assert "corrected 0 labels, and removed 1 row" in str(notes[0].message)
    assert 'such as "gone"' in str(notes[1].message)


def test_a_random_sample_is_uniform_seeded_and_unbiased(monkeypatch):
    monkeypatch.setattr("keras_textcls.reports.suggesting.CHUNK_ROWS", 150)
    inbox = ["copy"] * 200 + [""] + [f"text {n}" for n in range(200)]
    samples = [suggest(mock_model(), iter(inbox), 40, random=True, seed=n).table for n in range(20)]
    assert set(samples[0]["picked"]) == {"random"}
    assert set(samples[0]["label"]) == set(samples[0]["suggested"]) == {""}
    assert samples[0].equals(suggest(mock_model(), inbox, 40, random=True).table)
    assert [inbox[row - 1] for row in samples[0]["row"]] == list(samples[0]["text"])
    for top in (10, 40):  # Someone may fill in only the first rows.
        quarters = Counter(row // 101 for table in samples for row in table["row"][:top])
        assert [quarters[n] / (20 * top) for n in range(4)] == pytest.approx([0.25] * 4, abs=0.08)


def test_a_list_mixes_in_random_texts_that_show_no_answer(tmp_path):
    model, inbox = mock_model(), [f"text {n}" for n in range(400)]
    sure = np.linspace(0.5, 1, 400, dtype=np.float32)
    model.predict = lambda texts: np.c_[sure, 1 - sure][[int(x[5:]) for x in texts]]
    lists = [suggest(model, inbox, 20, seed=n) for n in range(30)]
    rows = pd.concat(each.table for each in lists)
    chosen, drawn = (rows[rows["picked"] == x] for x in ("chosen", "random"))
    assert (len(chosen), len(drawn)) == (30 * 14, 30 * 6) and chosen["row"].max() <= 80
    assert np.histogram(drawn["row"], 4, (0, 400))[0] == pytest.approx([45] * 4, abs=15)
    assert set(chosen["suggested"]) == {"repair"} and set(drawn["suggested"]) == {""}
    assert sum(lists[0].table["picked"][:10] == "random") == 3
    assert "nan" not in repr(lists[0]) and json.dumps(lists[0].to_dict(), allow_nan=False)
    check = suggest(model, inbox, 6, random=True).table
    assert set(check["row"]).isdisjoint(drawn["row"][:6])
    lists[0].save(path := tmp_path / "a.csv")
    fill_in(path, ["repair", "stock"] * 10)
    assert list(trained(path).corpus.source.chosen) == list(lists[0].table["picked"] == "chosen")


@pytest.mark.parametrize("several", [False, True])
def test_a_teachers_answers_are_an_ordinary_labelled_file(several, tmp_path):
    def spelled(label):
        return label and ([label] if several else label)

    answers = [("No answer", None), ("=Let it in", "accept"), ("'@Keep it out", "reject")]
    about = {"teacher": "chat:mock", "classes": ["accept", "reject"]}
    records = [{"text": x, "label": spelled(y), "answer": y} | about for x, y in answers]
    (path := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, records)))
    with pytest.warns(UserWarning, match=r"skipped 1 row without a label \(line 1\)"):
        texts, labels = ktc.read_examples(path)
    assert texts == ["=Let it in", "'@Keep it out"]
    assert labels == ([("accept",), ("reject",)] if several else ["accept", "reject"])
    (data := tmp_path / "a.csv").write_text(lines("{text},{label},x", "body,desk,city\n"))
    model = trained([data, path], text_column="body", label_column="desk")
    assert model.rows[-2:] == list(zip(texts, labels, strict=True)) and len(model.rows) == 10
    assert not sketches.has_met(model.seen, sketches.groups_of(["No answer"])).any()
