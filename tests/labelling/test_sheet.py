"""The file of answers loses nothing, whatever happens to it or beside it."""

import errno
import os
import signal

import pytest

import keras_textcls as ktc
from keras_textcls.data import read_classes

AWKWARD = [
    '=HYPERLINK("x")',
    "'quoted",
    "a,b;c\td",
    'two\r\nlines "here"',
    "包裹在哪里",
    "+1 555",
    "007",
]


def test_work_goes_on_with_a_changed_inbox(start, town, saved):
    asked = town.answer(start(), 12)
    later = start([*asked[:3], *town.texts(60, seed=4)], classes=None)
    assert set(later.classes) == set(town.classes)
    assert not set(town.answer(later, 12)) & set(asked)
    assert list(saved().text[:12]) == asked and len(saved()) == 24


def test_awkward_texts_stay_text_and_stay_answered(start, saved, tmp_path):
    texts = [*AWKWARD, "a lone \ud800 and a \0 zero"]
    work = start(texts)
    for text in work.next(20):
        work.answer(text, "tool")
    assert len(saved()) == len(texts) and not any(text[0] in "=+" for text in saved().text)
    assert start(texts).next() == []
    read = ktc.read_examples(tmp_path / "labels.csv")[0]
    assert {" ".join(x.split()) for x in AWKWARD} < {" ".join(x.split()) for x in read}


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ";"), ("utf-16", "\t")])
def test_edits_in_a_spreadsheet_are_kept(start, town, saved, tmp_path, encoding, separator):
    work = start()
    town.answer(work, 4)
    edited = saved().assign(note=["très bien", "", "", ""], label=["Tool", "", "nuts", "fruit"])
    edited.rename(columns=str.title).to_csv(
        tmp_path / "labels.csv",
        sep=separator,
        encoding=encoding,
        index=False,
        lineterminator="\r\n",
    )
    work.answer("one more", "sport")
    assert list(saved().label) == ["tool", "", "nuts", "fruit", "sport"]
    assert saved().Note[0] == "très bien" and "nuts" in work.classes


@pytest.mark.parametrize(
    "content", ['text,label\n"not closed,tool\nb,fruit\n', "message,team\na,b\n"]
)
def test_a_file_that_cannot_be_read_is_left_alone(start, tmp_path, content):
    work = start()
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(ValueError, match=r"labels\.csv"):
        work.answer("a text", "tool")
    assert (tmp_path / "labels.csv").read_text() == content


def test_the_inbox_is_not_the_output(start, tmp_path):
    (tmp_path / "labels.csv").write_text("text,label\nsome words,\n")
    with pytest.raises(FileExistsError, match="also read as input"):
        start(tmp_path / "labels.csv")


def test_ordinary_labels_teach_but_do_not_measure(start, town, tmp_path):
    rows = "".join(f"{text},x{town.label(text)}\n" for text in town.texts(40, seed=3))
    (tmp_path / "labels.csv").write_text(f"text,label\n{rows}")
    work = start(classes=None)
    guesses = work.guesses
    assert (guesses.label == "x" + guesses.text.map(town.label)).mean() > 0.95
    assert work.estimate is None


def test_a_full_disk_loses_nothing(start, town, saved, monkeypatch):
    work = start()
    asked, (text,) = town.answer(work, 3), work.next()

    def full(descriptor):
        raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(os, "fsync", full)
        work.answer(text, "tool")
    assert list(saved().text) == asked and work.next() == [text]
    work.answer(text, "tool")
    assert list(saved().text) == [*asked, text]


def test_a_deleted_file_is_written_again(start, town, saved, tmp_path):
    work = start()
    town.answer(work, 3)
    (tmp_path / "labels.csv").unlink()
    town.answer(work, 1)
    assert len(saved()) == 4


WRITER = """
import itertools, sys, keras_textcls as ktc
work = ktc.Labelling(["a", "b"], classes="fruit,tool", output=sys.argv[1],
                     backbone=lambda texts: [[len(x), x.count("a")] for x in texts])
for number in itertools.count():
    work.answer(f"theirs {number}", "tool")
    print(number, flush=True)
"""


def test_a_second_process_and_a_kill_lose_nothing(start, start_python, saved, tmp_path):
    work, other = start(), start_python("-c", WRITER, tmp_path / "labels.csv")
    for number in range(30):
        assert other.stdout.readline(), other.stderr.read()
        work.answer(f"ours {number}", "fruit")
    other.send_signal(signal.SIGKILL)
    confirmed = 30 + len(other.stdout.readlines())
    expected = {f"ours {n}" for n in range(30)} | {f"theirs {n}" for n in range(confirmed)}
    assert expected <= set(saved().text)
    work.answer("the lock is free", "fruit")


def test_changed_classes_outlast_the_process(start, town, saved, tmp_path):
    work = start()
    asked = town.answer(work, 12)
    work.add_class("=music", "songs, and bands")
    work.rename("fruit", "food")
    work.rename("tool", "Sport")
    classes = {"food": "", "sport": "", "=music": "songs, and bands"}
    assert work.classes == start().classes == classes
    assert list(saved().label) == ["food" if "fruit" in x else "sport" for x in asked]
    assert set(work.guesses.label) <= set(classes)
    assert list(read_classes(tmp_path / "labels.classes.csv").values()) == list(classes.values())
    work.add_class("tool")
    assert list(start().classes) == [*classes, "tool"]


def test_a_merge_leaves_two_classes(start, saved):
    work = start()
    work.answer("a hammer", "tool")
    work.rename("tool", "none of these")
    assert list(start().classes) == ["fruit", "sport"] and saved().label[0] == "none of these"
    with pytest.raises(ValueError, match="one class"):
        work.rename("fruit", "sport")
