"""The shapes that public data sets and labelling tools use. A refusal's remedy is followed."""

import json
import re
import shlex

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from keras_textcls.cli import main
from keras_textcls.data import open_examples, open_texts

ROWS = [
    (f"The {thing} {how}", label)
    for thing in ("pan", "mop", "rug")
    for how, label in [("is a joy", "glad"), ("broke at once", "sad")]
]


def lines(form):
    return "".join(form.format(text=text, label=label) + "\n" for text, label in ROWS)


def notes(path, **options):
    examples = open_examples(path, **options)
    list(examples)
    return " ".join(examples.notes)


@pytest.mark.parametrize("form", ["{text}\t{label}", "{label};{text}", "{text},{label}"])
def test_plain_files_whose_lines_hold_labels_are_one_table(form, save, read, tmp_path):
    for name in ("north.txt", "south.txt"):
        save(name, lines(form))
    assert read(tmp_path) == ROWS * 2
    assert "--format lines" in notes(tmp_path)
    assert {label for _, label in read(tmp_path, format="lines")} == {"north", "south"}


@pytest.mark.parametrize(
    "document",
    [
        {"a": {"b": [{"text": x, "intent": y, "spans": [{"at": 1}]} for x, y in ROWS]}},
        {"test": [["Other words here", "sad"]], "train": ROWS},
        [
            {"data": {"text": x}, "scores": {"glad": 0.9 * (y == "glad"), "sad": y == "sad"}}
            for x, y in ROWS
        ],
        {f"id{n}": {"text": x, "label": y, "spans": [{"at": 1}]} for n, (x, y) in enumerate(ROWS)},
    ],
)
def test_nested_json(document, save, read):
    assert read(save("a.json", json.dumps(document))) == ROWS


def test_a_json_documents_parts_go_by_role_or_by_name(save, read, refusal):
    path = save("a.json", json.dumps({"train": ROWS[:2] * 2, "dev": ROWS}))
    assert read(path, role="test") == ROWS
    path = save("b.json", json.dumps({"old": ROWS[:2], "new": {"rows": ROWS}}))
    assert "(old, new.rows); choose one with --split" in refusal(path)
    assert read(path, split="new.rows") == ROWS


@pytest.mark.parametrize("name", ["a.json", "a.parquet"])
def test_a_path_through_lists(name, save, read, refusal, tmp_path):
    records = [
        {"task": {"text": x}, "marks": [{"by": 1, "got": [{"picked": [y]}]}]} for x, y in ROWS
    ]
    save("a.json", json.dumps(records))
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    assert "marks.got.picked" in refusal(tmp_path / name, label_column="picked.label")
    assert read(tmp_path / name) == ROWS and '"marks.got.picked" as' in notes(tmp_path / name)
    for path in ("marks.got.picked", "marks.0.got.0.picked.0"):
        assert read(tmp_path / name, text_column="task.text", label_column=path) == ROWS


def test_columns_that_each_mark_a_class(save, read, refusal):
    path = save(
        "a.csv",
        "text,is_rude,is_spam\n" + "Go away now,1,0\nBuy it now,yes,TRUE\nHi to you,,0\n" * 2,
    )
    assert "repeat it for columns that each mark one class" in refusal(path)
    expected = [("is_rude",), ("is_rude", "is_spam"), ()] * 2
    for columns in (["is_rude", "is_spam"], "is_*"):
        assert [label for _, label in read(path, label_column=columns)] == expected
    assert "line 2, has" in refusal(save("b.csv", "text,a,b\nx,red,1\n"), label_column=["a", "b"])


@pytest.mark.parametrize(
    ("name", "content", "flags", "classes"),
    [
        (
            "a.csv",
            "text,y\n" + 'a b c,"[1, 0]"\nd e f,"[0, 1]"\n' * 3,
            ["--multi-label"],
            ["0", "1"],
        ),
        ("a.jsonl", '{"text": "a", "label": [0, 1, 1.0]}\n' * 2, [], ["1", "2"]),
        ("a.label", lines("{label} {text}"), [], ["glad", "sad"]),
    ],
)
def test_the_remedy_that_a_refusal_names_works(name, content, flags, classes, save, capsys):
    command = ["inspect", str(save(name, content)), "--json", *flags]
    assert main(command) == 1
    remedy = re.search(r"pass (--\S+ \S*[^\s.])", capsys.readouterr().err)[1]
    assert main([*command, *shlex.split(remedy)]) == 0
    assert sorted(json.loads(capsys.readouterr().out)["classes"]) == classes


def test_labels_that_were_rejected_are_left_out(save, read):
    records = [
        {"text": x, "label": "glad", "answer": "accept" if y == "glad" else "reject"}
        for x, y in ROWS
    ]
    path = save("a.jsonl", "\n".join(map(json.dumps, records)))
    assert read(path) == ROWS[::2] and "skipped 3 rows whose answer" in notes(path)
    assert len(read(path, label_column="answer")) == 6


@pytest.mark.parametrize(
    ("last", "text"),
    [
        ("sad,It fell, and it broke,", "It fell, and it broke"),
        ("sad,'It fell, \"oh\" it did'", 'It fell, "oh" it did'),
    ],
)
def test_a_ragged_row_whose_text_comes_last(last, text, save, read):
    assert read(save("a.csv", "label,text,,\n" + lines("{label},{text},,") + last)) == [
        *ROWS,
        (text, "sad"),
    ]


def test_a_row_that_slipped_sideways_is_refused(save, read, refusal):
    start = "text,label,note\n" + lines("{text},{label},")
    assert "line 8, has" in refusal(save("a.csv", start + "Well, it broke,sad\n"))
    assert read(save("a.csv", start + '"Well, it broke",sad\n'))[-1] == ("Well, it broke", "sad")
    second_opinions = "text,label,other\n" + lines("{text},{label},{label}") + "Hm,unsure,sad\n"
    assert len(read(save("b.csv", second_opinions))) == 7


def test_stray_quotes_around_rows_of_a_later_label(save):
    content = 'label,text\nglad,"Fine\nsad,Poor\nglad,A 9"\nsad,Bad\n'
    assert re.search(r"stray quote .*\(line 2\)", notes(save("a.csv", content)))


def test_folders_report_their_encoding_and_a_cut_character(save, read, refusal, tmp_path):
    save("a/1.txt", "很好", "gbk")
    save("b/1.txt", "很差".encode("gbk")[:-1] + b"\r\n")
    assert "--encoding" in notes(tmp_path)
    assert read(tmp_path, encoding="gbk") == [("很好", "a"), ("很", "b")]
    assert "half a character" in notes(tmp_path, encoding="gbk")
    assert "cannot be decoded" in refusal(tmp_path, encoding="utf-8")


def test_fasttext_whose_first_line_has_no_label(save, read):
    path = save("a.txt", "Nothing\n" + lines("__label__{label} {text}"))
    assert read(path) == ROWS and "without a label (line 1)" in notes(path)


def test_class_names_in_a_parquet_files_metadata(read, tmp_path):
    from keras_textcls.text.reader import Reader

    features = {"label": {"_type": "ClassLabel", "names": ["sad", "glad"]}}
    table = pa.table({"text": ["a", "b", "c"], "label": [1, 0, -1]})
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(about), path := tmp_path / "a.parquet")
    assert read(path) == [("a", "glad"), ("b", "sad")]
    assert read(path, label_column="label.number")[:2] == [("a", "1"), ("b", "0")]
    with pytest.warns(UserWarning, match="without a label"):
        assert Reader().corpus(path).targets(["0", "1"]).tolist() == [1, 0]


@pytest.mark.parametrize(
    "texts",
    [
        ["Where is it", "Hello, it is late", "Hi, it broke"],
        ["Hello, it is late", "Hi, it broke"],
        ["Refund please", "It cost 1,000", "Help", '"Great" it is not'],
    ],
)
def test_texts_without_a_header_each_get_a_row(texts, save):
    assert [row.text for row in open_texts(save("a.csv", "\n".join(texts)))] == texts


def test_a_table_of_texts_without_a_header_keeps_its_first_row(save):
    path = save("a.csv", "".join(f"t{n},{text}\n" for n, (text, _) in enumerate(ROWS)))
    assert [row.text for row in open_texts(path)] == [text for text, _ in ROWS]
