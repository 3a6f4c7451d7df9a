import csv
import io
import json

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from keras_textcls.data import open_inbox, open_texts, read_classes, write_results
from keras_textcls.data.formulas import guarded, unguarded

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
cells = st.text("abcXY 07,;|\t\n\"'\\=é€好😀\x85\u2028", min_size=1, max_size=20)
cells = cells.map(str.strip).filter(bool)
rows = st.lists(st.tuples(cells, cells), min_size=1, max_size=6)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])


@seeded
@given(
    rows,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encodings,
)
def test_what_a_csv_writer_writes_is_read_back(save, read, rows, delimiter, end, quoting, encoding):
    # With a tab inside a cell, a TSV file can be valid both with and without quoting.
    assume(delimiter != "\t" or not any("\t" in cell for row in rows for cell in row))
    content = io.StringIO()
    writer = csv.writer(content, delimiter=delimiter, lineterminator=end, quoting=quoting)
    writer.writerows([("text", "label"), *rows])
    assert read(save("a.csv", content.getvalue(), encoding)) == rows


@seeded
@given(rows, st.booleans(), st.booleans(), encodings)
def test_json_is_read_back(save, read, rows, as_lines, escaped, encoding):
    records = [json.dumps({"text": t, "label": label}, ensure_ascii=escaped) for t, label in rows]
    content = "\n".join(records) if as_lines else f"[{','.join(records)}]"
    assert read(save("a.json", content, encoding)) == rows


@seeded
@given(st.lists(st.text('ab ,\t"\x85\u2028é'), max_size=6))
def test_plain_lines_keep_their_number_and_order(save, lines):
    path = save("a.txt", "".join(f"{line}\n" for line in lines))
    assert [row.text for row in open_texts(path)] == [line.strip() for line in lines]


pieces = [b"text", b"label", b"__label__", b"1", b"\xff\xfe", b"\xe9", b"null", b"\0"]
pieces += [bytes([byte]) for byte in b',;\t\r\n" []{}:']
junk = st.binary(max_size=40) | st.lists(st.sampled_from(pieces), max_size=25).map(b"".join)
documents = st.recursive(
    st.none() | st.integers() | cells,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["text", "label", "data", "columns", "0"]), inner)
    ),
    max_leaves=8,
).map(json.dumps)
suffixes = st.sampled_from(["csv", "tsv", "json", "jsonl", "txt", "csv.gz", "zip", "xlsx", "pq"])


@settings(seeded, max_examples=200)
@given(st.tuples(suffixes, junk) | st.tuples(st.just("json"), documents))
def test_any_file_is_read_or_refused_in_one_line_that_names_it(save, read, file):
    path = save(f"a.{file[0]}", file[1])
    for reader in (read, open_texts):
        try:
            list(reader(path))
        except ValueError as error:
            assert str(path) in str(error) and str(error).isprintable()


@seeded
@given(st.lists(st.text('=+-@\t\r\n ,;"a(', max_size=8), min_size=1, max_size=4))
def test_no_written_cell_starts_a_formula(tmp_path, texts):
    write_results([{"text": text, "n": 1} for text in texts], tmp_path / "a.csv", overwrite=True)
    with (tmp_path / "a.csv").open(newline="") as stream:
        written = [row["text"] for row in csv.DictReader(stream)]
    assert len(written) == len(texts)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in written)


@seeded
@given(st.text("=+-@\t\n ;'\"a(5", max_size=8))
def test_the_guard_against_formulas_can_be_undone(text):
    assert unguarded(guarded(text)) == text


marks = ["a", "b c", "name", "description", "1", "# ", "- ", "1. ", ": ", "**", "---", "  ", "\n"]
marks += [*'\n\n\t|,"[]{}']


@settings(seeded, max_examples=300)
@given(
    st.sampled_from(["txt", "csv", "yaml", "json"]), st.lists(st.sampled_from(marks), max_size=20)
)
def test_any_list_of_classes_is_read_or_refused_in_one_line(save, suffix, pieces):
    try:
        classes = read_classes(save(f"a.{suffix}", "".join(pieces)))
    except ValueError as error:
        assert str(error).isprintable() and str(error).endswith(".")
    else:
        assert len(classes) > 1 and all(name == name.strip() != "" for name in classes)


mail_parts = [
    "Subject: ",
    "Content-Type: ",
    "text/html",
    "multipart/mixed",
    "; boundary=b",
    "\n--b\n",
]
mail_parts += [
    "; charset=",
    "=?utf-8?",
    "Q?",
    "B?",
    "?=",
    "Content-Transfer-Encoding: base64",
    "<![",
]
mail_parts += ["Content-Disposition: ", "; name*", "message/rfc822", *'\n\n\n é("<=*;']


@settings(seeded, max_examples=300)
@given(st.lists(st.sampled_from(mail_parts), max_size=25))
def test_a_damaged_mail_still_gives_one_text(save, pieces):
    (row,) = open_inbox(save("a.eml", "From: a@example.org\n" + "".join(pieces)))
    assert row.text.encode().decode() == row.text
