import pytest

from keras_textcls.data import limits, open_examples, read_examples

CLEAN = 'text,label\n"Café, twice",007\nNA,null\n"It says ""no""\nand stops",007\n'
ROWS = [("Café, twice", "007"), ("NA", "null"), ('It says "no"\nand stops', "007")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(save, read, encoding, ending):
    assert read(save("a.csv", CLEAN.replace("\n", ending), encoding)) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        'text;label\nCafé, twice;007\nNA;null\n"It says ""no""\nand stops";007',
        'text\tlabel\nCafé, twice\t007\nNA\tnull\n"It says ""no""\nand stops"\t007',
        ',Text , LABEL,\n0,"Café, twice", 007,\n1,NA,null ,\n2,"It says ""no""\nand stops",007,',
        "Tickets, by team\n\n" + CLEAN,
        "sep=,\nExport,\n" + CLEAN,
        "\n" + CLEAN + ",\n\n  \n",
        CLEAN + "\ufefftext,label\n",
        CLEAN.replace("NA", "NA\0\0"),
    ],
)
def test_as_people_save_it(save, read, content):
    assert read(save("a.csv", content)) == ROWS


def test_a_windows_byte_late_in_a_large_file(save, read):
    content = "text,label\n" + f"{'plain ' * 200},a\n" * 2000 + "café,b\n"
    assert read(save("a.csv", content, "cp1252"))[-1] == ("café", "b")


@pytest.mark.parametrize(
    ("stray", "shown"), [(b"\xe9", "é"), (b"\x92", "’"), (b"\x84", "„"), (b"\x9d", "\ufffd")]
)
@pytest.mark.parametrize("place", [0, 300, 599])
def test_one_bad_byte_does_not_garble_utf_8(save, stray, shown, place):
    rows = ["Déjà vu — 好,a\n".encode()] * 600
    rows[place] = "é".encode() + stray + rows[place]
    examples = open_examples(save("a.csv", b"text,label\n" + b"".join(rows)))
    texts = [example.text for example in examples]
    assert texts.pop(place) == f"é{shown}Déjà vu — 好" and set(texts) == {"Déjà vu — 好"}
    assert f"from line {place + 2}, has bytes that are not UTF-8" in examples.notes[0]


@pytest.mark.parametrize(
    "text", ["Größe 5 € – “naïve”…", "Kein „Spaß“ für mich", "Un «\xa0café\xa0» et «\xa0voilà\xa0»"]
)
@pytest.mark.parametrize("form", ["text,label\n{},a", '{{"text": "{}", "label": "a"}}'])
def test_windows_1252(save, read, text, form):
    assert read(save("a.txt", form.format(text), "cp1252")) == [(text, "a")]


def test_an_encoding_that_is_not_found_is_refused(save, refusal):
    assert "--encoding" in refusal(save("a.csv", "text,label\n" + "はい、そう。,a\n" * 5, "sjis"))
    assert "not utf-8" in refusal(save("b.csv", b"text,label\ncaf\xe9,a\n"), encoding="utf-8")


def test_other_encodings_are_named(save, read, refusal):
    path = save("a.csv", "text,label\nпривет,a\n", "cp1251")
    assert "Windows-1252" in open_examples(path).notes[0]
    assert read(path, encoding="cp1251") == [("привет", "a")]
    assert "utf-16-le" in refusal(save("b.csv", "text,label\nhi,a\n", "utf-16-le"))
    assert "no encoding" in refusal(path, encoding="klingon")


def test_a_very_long_cell(save, read):
    assert read(save("a.csv", f"text,label\n{'x' * 2_000_000},a\n")) == [("x" * 2_000_000, "a")]


def test_a_line_over_the_limit(save, refusal, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 100)
    assert "line 2, is longer" in refusal(save("a.csv", f"text,label\n{'x' * 200},a\n"))
    assert "line 2, starts a row over" in refusal(save("a.csv", 'text,label\n"' + "x\n" * 200))


def test_too_many_columns(save, refusal):
    assert "limit of 16,384 columns" in refusal(save("a.csv", "x," * 20_000))


@pytest.mark.parametrize("rest", ["next,b\n", '"next, quoted",b\n'])
def test_an_unclosed_quote_is_refused(save, refusal, rest):
    assert "line 3, has a quote" in refusal(save("a.csv", f'text,label\nok,a\n"oops,a\n{rest}'))


def test_rows_swallowed_by_two_stray_quotes_are_reported(save):
    with pytest.warns(UserWarning, match=r"stray quote .*\(line 3\)"):
        read_examples(save("a.csv", 'text,label\nok,a\n"oops,a\nlost,b\na screen of 5",b\n'))


def test_an_unquoted_separator_is_refused(save, refusal):
    assert "line 3, has 3 cells" in refusal(save("a.csv", "text,label\nok,a\nwell, no,b\nok,b\n"))


@pytest.mark.parametrize(
    "texts", [['"Great" film', "dull"], ['"open', "between", 'a screen of 5"'], ['"open', "x"]]
)
def test_stray_quotes_in_tsv_stay_text(save, read, texts):
    content = "text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts)
    path = save("a.tsv", content)
    assert read(path) == [(text, "a") for text in texts]
    assert "a quote on line 2" in open_examples(path).notes[0]


def test_skipped_rows_are_counted_with_their_lines(save):
    examples = open_examples(save("a.csv", 'text,label\n"two\nlines",a\n,a\n\nx,\ny\nok,b\n'))
    assert len(list(examples)) == len(list(examples)) == 2
    assert [note.partition(": ")[2] for note in examples.notes] == [
        "skipped 1 row without text (line 4).",
        "skipped 2 rows without a label (lines 6, 7).",
    ]
