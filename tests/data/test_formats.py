import bz2
import gzip
import lzma
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from keras_textcls.data import limits, open_binary

WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "a.txt": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16"),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lines.json": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "records.json": lambda frame, path: frame.to_json(path, orient="records", indent=2),
    "columns.json": lambda frame, path: frame.to_json(path),
    "index.json": lambda frame, path: frame.to_json(path, orient="index"),
    "split.json": lambda frame, path: frame.to_json(path, orient="split"),
    "table.json": lambda frame, path: frame.to_json(path, orient="table"),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("labels", [["007", "NA"], [3, 10], [True, False]])
def test_every_format_gives_the_same_examples(tmp_path, read, name, labels):
    texts = ["Café 好 😀", "null"]
    WRITERS[name](pd.DataFrame({"text": texts, "label": labels}), tmp_path / name)
    assert read(tmp_path / name) == list(zip(texts, map(str, labels), strict=True))


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.xlsx", "records.json"])
def test_compressed_and_cut_short(tmp_path, save, read, refusal, name):
    WRITERS[name](pd.DataFrame({"text": ["x"], "label": ["a"]}), tmp_path / name)
    content = (tmp_path / name).read_bytes()
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        packed = module.compress(content)
        assert read(save(f"{name}.{suffix}", packed)) == [("x", "a")]
        assert "cannot be unpacked" in refusal(save(f"{name}.{suffix}", packed[:-9]))
    if name != "a.csv":
        assert name in refusal(save(name, content[: len(content) // 2]))


def test_zip_files_hold_one_file(tmp_path, read, refusal):
    path = tmp_path / "data.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export/a.jsonl", '{"text": "x", "label": "a"}')
        archive.writestr("__MACOSX/export/._a.jsonl", "")
    assert read(path) == [("x", "a")]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.jsonl", "")
    assert "holds 2 files" in refusal(path)


def test_the_unpacked_size_is_limited(save, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    path = save("a.gz", gzip.compress(b"a" * 1_000_000))
    with open_binary(path) as stream, pytest.raises(ValueError, match="unpacks to more than"):
        stream.read()


def test_json_nested_keys_and_half_an_emoji(save, read):
    path = save("a.json", '{"data": [{"post": {"body": "cut \\ud83d"}, "label": 2.0}]}')
    assert read(path, text_column="post.body") == [("cut \ufffd", "2")]


def test_bad_json_names_its_line(save, refusal):
    assert "line 3, is not valid JSON" in refusal(save("a.jsonl", '{"text": "x"}\n\n{"text"\n'))


@pytest.mark.parametrize("depth", [101, 100_000])
def test_json_nesting_is_limited(save, refusal, depth):
    assert "100 levels" in refusal(save("a.json", "[" * depth + "]" * depth))


def test_json_documents_are_limited(save, refusal, monkeypatch):
    monkeypatch.setattr(limits, "IN_MEMORY_BYTES", 10)
    assert "JSON Lines" in refusal(save("a.json", '[{"text": "x", "label": "a"}]'))


def test_fasttext(save, read, refusal):
    path = save("a.txt", "__label__a one text\n\nlabel last __label__b\n")
    assert read(path) == [("one text", "a"), ("label last", "b")]
    path = save("b.train", "__label__a __label__b both\nneither\n")
    assert read(path, multi_label=True) == [("both", ("a", "b")), ("neither", ())]
    assert "line 1, has several labels" in refusal(path)


def test_excel_titles_numbers_and_sheets(tmp_path, read, refusal):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active.append(["About this workbook"])
    sheet = book.create_sheet("Data")
    for row in (["Tickets"], [], ["Text", "Label"], [404, 7], ["a_x000D_\nb", 2.0, "remark"]):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(path)
    assert read(path) == [("404", "007"), ("a\nb", "2")]
    book.copy_worksheet(sheet)
    book.save(path)
    assert "--sheet" in refusal(path)
    assert len(read(path, sheet="data")) == 2


@pytest.mark.parametrize(
    ("name", "library", "extra"), [("a.xlsx", "openpyxl", "excel"), ("a.pq", "pyarrow", "parquet")]
)
def test_a_missing_extra_is_named(save, read, monkeypatch, name, library, extra):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=rf'"{extra}" extra.*pip install "\.\[{extra}\]"'):
        read(save(name, b""))


def test_foreign_files(save, refusal):
    assert "save it as .xlsx" in refusal(save("a.xls", b"\xd0\xcf"))
    assert "unpack it" in refusal(save("a.tar.gz", b""))
    assert "is empty" in refusal(save("a.csv", b""))
    assert "is empty" in refusal(save("a.json", b""))


def test_importing_loads_nothing_heavy():
    code = "import sys, keras_textcls.data; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"tensorflow", "keras", "numpy", "pandas", "pyarrow", "rich", "pooch"} & set(loaded)
