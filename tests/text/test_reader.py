"""Every way in reads the right rows and the right columns."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.cli import main
from keras_textcls.data import KnownColumns
from keras_textcls.text.reader import Reader


def rows_of(corpus):
    labels = [corpus.labels[index] for index in corpus.label_ids]
    return list(zip(corpus.each_text(), labels, corpus.weights.tolist(), strict=True))


def write_parts(folder, *names):
    for name in names:
        (folder / f"{name}.csv").write_text(f"text,label\n{name} good,pos\n{name} bad,neg\n")
    return folder


@pytest.mark.parametrize(
    ("role", "parts", "expected"),
    [
        ("training", "train dev test", "train"),
        ("validation", "train dev test", "dev"),
        ("validation", "train test", "test"),
        ("test", "train dev test", "test"),
        ("test", "train dev", "dev"),
    ],
)
def test_each_role_reads_its_part_and_says_which(role, parts, expected, tmp_path):
    with pytest.warns(UserWarning, match=f"read {expected}.csv and left out"):
        corpus = Reader().corpus(write_parts(tmp_path, *parts.split()), role=role)
    assert next(corpus.each_text()) == f"{expected} good"


def test_a_lone_training_part_is_not_taken_for_test_rows_in_silence(tmp_path):
    with pytest.warns(UserWarning, match="has no held-out part"):
        Reader().corpus(write_parts(tmp_path, "train"), role="test")


@pytest.mark.parametrize(
    "call",
    [
        lambda model, folder: model.evaluate(folder, verbose=0),
        lambda model, folder: model.calibrate(folder),
        lambda model, folder: ktc.evaluate(model, [folder]),
        lambda model, folder: model.fit(folder / "train.csv", validation_data=folder, epochs=0),
    ],
)
def test_no_judge_reads_the_training_part(call, untrained, tmp_path):
    with pytest.warns(UserWarning, match="read test.csv and left out train.csv"):
        call(untrained(), write_parts(tmp_path, "train", "test"))


def test_a_model_reads_the_columns_that_it_was_trained_on(tiny, untrained, tmp_path, capsys):
    texts, labels = tiny
    table = pd.DataFrame({"title": texts, "text": texts[::-1], "mood": labels, "label": "other"})
    table.to_csv(path := tmp_path / "rows.csv")
    model = untrained(path, text_column="title", label_column="mood")
    model.fit(path, epochs=0)
    assert ktc.evaluate(model, path).accuracy == ktc.evaluate(model, table).accuracy == 1
    assert ktc.evaluate(model, path, text_column="text").accuracy == 0
    assert model.classify(table) == model.classify(path) == labels
    model.save(tmp_path / "m.keras")
    assert main(["predict", str(tmp_path / "m.keras"), str(path), "--json"]) == 0
    assert [json.loads(x)["label"] for x in capsys.readouterr().out.splitlines()] == labels


def test_other_columns_are_used_with_a_note_where_the_models_are_missing():
    table = pd.DataFrame({"id": [7], "message": ["hello there"], "label": ["a"]})
    with pytest.warns(UserWarning, match="trained on title, body, and is given message"):
        corpus = Reader(known=KnownColumns(("title", "body"))).corpus(table)
    assert rows_of(corpus) == [("hello there", "a", 1)]


def test_a_column_that_was_known_by_position_must_still_hold_prose(tmp_path):
    lines = [f"this is the text number {n},{'ab'[n % 2]}\n" for n in range(20)]
    (tmp_path / "rows.csv").write_text("".join(lines))
    reader = Reader(options={"header": False}, known=KnownColumns(("2",), "1"))
    with pytest.warns(UserWarning):
        assert rows_of(reader.corpus(tmp_path / "rows.csv"))[1] == (lines[1][:-3], "b", 1)


@pytest.mark.parametrize("batch", [None, 2])
@pytest.mark.parametrize("weights", [(), ([2.0, 3.0],)])
def test_a_datasets_texts_are_joined(batch, weights):
    dataset = tf.data.Dataset.from_tensor_slices(((["a", "c"], ["b", ""]), [0, 1], *weights))
    dataset = dataset.batch(batch) if batch else dataset
    first, second = weights[0] if weights else (1, 1)
    assert rows_of(Reader().corpus(dataset)) == [("a b", 0, first), ("c", 1, second)]
    assert list(Reader().texts(dataset)) == ["a b", "c"]


@pytest.mark.parametrize(
    "parts", [(["a"], ["b"], ["label"]), ({"x": ["a"], "y": ["b"]}, [0]), (["a"], ([0], [1]))]
)
def test_a_dataset_that_could_be_misread_is_refused(parts):
    with pytest.raises(ValueError, match=r"\(\(text_a, text_b\), label\)"):
        Reader().corpus(tf.data.Dataset.from_tensor_slices(parts))


def test_read_examples_says_that_it_leaves_the_weights_out(tmp_path):
    (tmp_path / "rows.csv").write_text("text,label,w\nhello,a,2\n")
    with pytest.warns(UserWarning, match=r"train\(source, weight_column='w'\)"):
        assert ktc.read_examples(tmp_path / "rows.csv", weight_column="w") == (["hello"], ["a"])


@pytest.mark.parametrize("convert", [lambda x: x, pa.Table.from_pandas])
def test_a_table_in_memory_is_read_like_a_file_and_keeps_its_labels_types(convert):
    table = pd.DataFrame({"a": ["x", "y", None], "b": ["1", None, None], "c": [3, 4, 5], "w": 2.0})
    options = {"text_column": ["a", "b"], "label_column": "c", "weight_column": "w"}
    with pytest.warns(UserWarning, match="skipped 1 row without text"):
        assert rows_of(Reader(options=options).corpus(convert(table))) == [
            ("x 1", 3, 2),
            ("y", 4, 2),
        ]
    several = convert(pd.DataFrame({"text": ["x", "y"], "labels": [[2, 5], []]}))
    assert ktc.read_examples(several, multi_label=True) == (["x", "y"], [(2, 5), ()])
    beside = Reader(options={"text_column": "a"}).corpus(convert(table[:2]), [True, False])
    assert rows_of(beside) == [("x", True, 1), ("y", False, 1)]


@pytest.mark.parametrize("convert", [pa.array, lambda x: pa.chunked_array([x[:1], x[1:]])])
def test_arrow_columns(convert):
    columns = map(convert, (["x", "y"], [1, 2], [0.5, 1.0]))
    assert rows_of(Reader().corpus(*columns)) == [("x", 1, 0.5), ("y", 2, 1)]


@pytest.mark.parametrize("kind", [str, lambda path: path])
def test_a_list_of_files(kind, tmp_path):
    files = [kind(write_parts(tmp_path, name) / f"{name}.csv") for name in ("one", "two")]
    assert len(Reader().corpus(files)) == len(Reader().validation(files)) == 4
    with pytest.raises(FileNotFoundError, match=r"three\.csv does not exist"):
        Reader().corpus([*files, kind(tmp_path / "three.csv")])


def test_a_text_that_names_a_file_stays_a_text(tmp_path):
    name = str(write_parts(tmp_path, "one") / "one.csv")
    assert list(Reader().texts([name])) == [name]
    assert rows_of(Reader().corpus([name], ["a"])) == [(name, "a", 1)]


@pytest.mark.parametrize("weights", [np.array([3, 1]), [3, 1], pd.Series({"x": 3})])
def test_class_weights_in_the_order_of_the_classes(weights):
    corpus = Reader().corpus(["a", "b"], ["y", "x"])
    assert corpus.weighted(weights, ["x", "y"]).weights.tolist() == [1, 3]
    with pytest.raises(ValueError, match="2 weights in the order of the class names"):
        corpus.weighted(np.ones(3), ["x", "y"])


def test_blank_texts_in_a_list_are_skipped_on_request():
    with pytest.warns(UserWarning, match=r"1 row without text \(row 1\)"):
        corpus = Reader(skip_blanks=True).corpus(["a", " ", "b"], ["x", "x", "y"], [1, 2, 3])
    assert rows_of(corpus) == [("a", "x", 1), ("b", "y", 3)]


def test_the_options_beside_a_table_to_label_are_the_inboxs(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("text,label,picked\nA,x,chosen\nB,y,random\n")
    (inbox := tmp_path / "inbox.csv").write_text("title,body\nLeak,It drips\n")
    reader = Reader(options={"text_column": "body"})
    corpus = reader.corpus(labels)
    assert corpus.is_chosen().tolist() == [True, False]
    assert list(reader.for_other_files(corpus).unlabelled(inbox)) == ["It drips"]


def test_format_lines_reaches_the_inbox_beside_a_labelled_table(tmp_path):
    (log := tmp_path / "log.txt").write_text("08:10 Disk full\n")
    reader = Reader(options={"format": "lines"})
    corpus = reader.corpus(write_parts(tmp_path, "one") / "one.csv")
    beside = reader.for_other_files(corpus)
    assert list(beside.unlabelled(log)) == ["08:10 Disk full"]
    assert list(beside.unlabelled(tmp_path / "one.csv")) == ["one good", "one bad"]


def test_what_a_folder_leaves_out_is_reported_after_its_last_text(tmp_path):
    (tmp_path / "a.txt").write_text("It drips")
    (tmp_path / "b.pdf").write_text("%PDF-1.4")
    with pytest.warns(UserWarning, match="b.pdf"):
        assert list(Reader().unlabelled(tmp_path)) == ["It drips"]
