import csv
import errno
import json
import stat

import numpy as np
import pytest

from keras_textcls.data import atomic_path, check_writable, write_results
from keras_textcls.data.atomic import private_folder, private_opener


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
def test_formulas_do_not_run_and_numbers_stay(tmp_path, name, delimiter):
    cells = {
        "=1+1": "'=1+1",
        " @SUM(A1)": "' @SUM(A1)",
        "-2+3": "'-2+3",
        "\t+x": "'\t+x",
        "a\r=1\r\n\x1b[2J": "a\r=1\r\n\x1b[2J",
        "a;=1": "a;'=1",
        "-5": "-5",
        -0.5: "-0.5",
        None: "",
        ("a", "b"): '["a", "b"]',
    }
    write_results(({"=name": cell} for cell in cells), tmp_path / name, None)
    with (tmp_path / name).open(newline="") as stream:
        written = [cell for (cell,) in csv.reader(stream, delimiter=delimiter)]
    assert written == ["'=name", *cells.values()]


def test_json_lines_are_exact(capsys):
    write_results([{"text": "=é\u2028", "p": np.float32(0.5), "n": float("nan")}], None, "jsonl")
    (line,) = capsys.readouterr().out.splitlines()
    assert json.loads(line) == {"text": "=é\u2028", "p": 0.5, "n": None}


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl"])
def test_a_terminal_gets_no_control_characters_and_a_pipe_gets_the_whole_text(
    format, capsys, monkeypatch
):
    text = "a\x1b]0;title\x07\x9b2J\r\x08\u202eb"
    write_results([{text: text}], None, format)
    piped = capsys.readouterr().out
    assert json.loads(piped) == {text: text} if format == "jsonl" else piped.count(text) == 2
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    write_results([{text: text}], None, format)
    shown = capsys.readouterr().out
    assert shown.replace("\n", "").isprintable() and shown.count("title") == 2


def test_a_failure_leaves_the_earlier_file(save, tmp_path):
    path = save("a.csv", "earlier")
    with pytest.raises(ValueError, match="Row 2 has columns"):
        write_results([{"a": 1}, {"b": 2}], path, None, overwrite=True)
    with pytest.raises(OSError, match=r"Cannot write .*a\.csv: No space"), atomic_path(path) as new:
        new.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


def test_an_unknown_suffix(tmp_path):
    with pytest.raises(ValueError, match=r"\.csv, \.tsv or \.jsonl"):
        write_results([], tmp_path / "a.xlsx", None)


def test_atomic_path_is_like_a_plain_write(tmp_path, save):
    path = tmp_path / "new" / "model.keras"
    with atomic_path(path) as temporary:
        assert (temporary.parent, temporary.suffix) == (path.parent, ".keras")
        temporary.write_text("whole")
    assert path.read_text() == "whole" and list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode == save("plain", "").stat().st_mode


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(save, mode):
    (path := save("a.csv", "earlier")).chmod(mode)
    with atomic_path(path) as temporary:
        temporary.write_text("new")
        assert mode_of(temporary) == 0o600
    assert (path.read_text(), mode_of(path)) == ("new", mode)


def test_working_files_are_private(save, tmp_path):
    (earlier := save("earlier", "")).chmod(0o644)
    for path in (earlier, tmp_path / "new"):
        with atomic_path(path, private=True) as temporary:
            assert mode_of(temporary) == 0o600
        assert mode_of(path) == 0o600
    folder = private_folder(tmp_path / "a" / "cache")
    with open(folder / "log", "a", opener=private_opener):
        assert (mode_of(folder), mode_of(folder / "log")) == (0o700, 0o600)


def test_check_writable(tmp_path, save):
    check_writable(tmp_path / "new" / "a.csv")
    assert not any(tmp_path.iterdir())
    for path in (tmp_path, save("file", "") / "a.csv"):
        with pytest.raises(OSError, match="Cannot write"):
            check_writable(path)
