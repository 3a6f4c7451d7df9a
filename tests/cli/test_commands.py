import csv
import io
import json
import select
import shlex
from importlib import metadata

import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        code = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed.err if status else printed.out

    return run


def test_help_and_inspect_need_no_tensorflow(run_python):
    code = (
        "import sys; from keras_textcls.cli import main\n"
        "main(['--help']); main(['train', '--help']); main(['inspect', 'sample'])\n"
        "assert not {'tensorflow', 'keras', 'pandas'} & set(sys.modules)"
    )
    assert "--text-column" in run_python("-c", code)


def test_a_new_process_prints_results_and_no_chatter(start_python, dense_file):
    arguments = ["-m", "keras_textcls", "predict", dense_file, "-", "--json"]
    process = start_python(*arguments, TF_CPP_MIN_LOG_LEVEL=None)
    output, errors = process.communicate("Where is my parcel?\n\nI was charged twice 東京\n")
    results = [json.loads(line) for line in output.splitlines()]
    assert [result["label"] for result in results[::2]] == ["shipping", "billing"]
    assert len(results) == 3 and all(0 < result["confidence"] <= 1 for result in results)
    assert errors == ""


FIRST_IMPORT = """
import os, sys
from keras_textcls.cli import main

class Watch:
    def find_spec(self, name, *_):
        if name in ("tensorflow", "keras"):
            raise ImportError(f"silenced: {os.path.samestat(os.fstat(2), os.stat(os.devnull))}")

sys.meta_path.insert(0, Watch())
sys.stderr = sys.stdout
for command in sys.argv[1:]:
    main(command.split())
"""


def test_every_command_silences_tensorflow_before_it_starts(run_python, dense_file, tmp_path):
    (tmp_path / "m.keras").symlink_to(dense_file)
    commands = [
        "inspect m.keras",
        "train sample -o a.keras",
        "train sample -o a.keras --teacher chat:m",
        "tune sample -o a.keras",
        "evaluate m.keras sample",
        "predict m.keras sample",
        "explain m.keras a",
        "phrases m.keras sample",
        "review sample",
        "suggest m.keras sample",
        "export m.keras a",
        "compare m.keras m.keras sample",
        "calibrate m.keras sample -o a.keras",
        "monitor m.keras sample --reference sample",
        "relabel m.keras billing=b -o a.keras",
    ]
    printed = run_python("-c", FIRST_IMPORT, *commands, cwd=tmp_path)
    assert printed.splitlines() == ["Error: silenced: True"] * len(commands)


@pytest.mark.parametrize("command", ["export served", "monitor sample --reference sample"])
def test_no_command_lets_tensorflow_chatter(command, start_python, dense_file, tmp_path):
    name, *rest = command.split()
    arguments = ["-m", "keras_textcls", name, dense_file, *rest]
    process = start_python(*arguments, cwd=tmp_path, TF_CPP_MIN_LOG_LEVEL=None)
    output, errors = process.communicate()
    chatter = [line for line in errors.splitlines() if not line.startswith("Note: ")]
    if name == "export" and metadata.version("tensorflow").startswith("2.20."):
        # Its session loader prints these two lines at any log level.
        chatter = [line for line in chatter if "InitializeLog" not in line and "MLIR" not in line]
    assert (bool(output), chatter, process.returncode) == (True, [], 0)


def test_the_labelling_loop_takes_the_old_file_and_the_filled_in_one(run, dense_file, tmp_path):
    (tmp_path / "inbox.txt").write_text("+44 call me\n=zebra quartz\nAnything else")
    run("suggest", dense_file, "inbox.txt", "-o", "more.csv")
    filled = (tmp_path / "more.csv").read_text("utf-8-sig").replace(",,", ",other,")
    (tmp_path / "more.csv").write_text(filled)
    data = "sample", "more.csv"
    run("train", *data, "-o", "new.keras", "--epochs", 1, "--depth", 1, "--validation", 0)
    assert json.loads(run("inspect", *data, "--json"))["classes"]["other"] == 3
    assert "on 503 rows" in run("evaluate", "new.keras", *data)
    assert run("suggest", "new.keras", "inbox.txt", "inbox.txt", "--json") == ""
    assert "mroe does not exist" in run("evaluate", "new.keras", "sample", "mroe", status=1)
    assert "is empty" in run("review", "sample", "", status=1)


def test_inspect(run):
    found = json.loads(run("inspect", "sample", "--json"))
    assert (found["rows"], found["classes"]["billing"]) == (500, 100)
    assert "{label}: {text}".format(**found["examples"][0]) in run("inspect", "sample")


def test_inspect_a_model_and_an_export(run, dense_file):
    run("export", dense_file, "served", "--no-early-exit")
    model, export = (json.loads(run("inspect", x, "--json")) for x in (dense_file, "served"))
    assert (model["early_exit"], export["early_exit"]) == (True, False)
    for name in ("classes", "threshold", "input", "validation"):
        assert model[name] == export[name]
    assert "95% interval" in run("inspect", "served/1")


def test_predict_answers_each_line_as_it_arrives(start_python, dense_file):
    process = start_python(
        "-m",
        "keras_textcls",
        "predict",
        dense_file,
        "-",
        "--json",
        "--top",
        2,
        PYTHONUNBUFFERED=None,
    )
    for text, label in [("Where is my parcel?", "shipping"), ("I was charged twice", "billing")]:
        print(text, file=process.stdin, flush=True)
        assert select.select([process.stdout], [], [], 200)[0]
        result = json.loads(process.stdout.readline())
        assert (result["label"], result["top"][0]["label"], len(result["top"])) == (label, label, 2)
    assert process.communicate() == ("", "") and process.returncode == 0


def test_a_model_remembers_its_indicator_columns(run, tmp_path):
    rows = "".join(f"{n} you fool,1,0\n{n} buy now,0,1\n{n} hello,0,0\n" for n in range(6))
    (tmp_path / "a.csv").write_text("text,rude,spam\n" + rows)
    flags = "--label-column rude --label-column spam --epochs 1 --depth 1 --validation 0"
    run("train", "a.csv", "-o", "m.keras", *flags.split())
    scores = json.loads(run("evaluate", "m.keras", "a.csv", "--json"))
    assert (scores["classes"], scores["rows"], scores["accuracy"]) == (["rude", "spam"], 18, 1)


def test_train_passes_its_flags_on(run, tmp_path):
    flags = "--epochs 1 --depth 2 --window-size 2 --validation 0.2 --seed 3 --class-weight balanced"
    settings = "--set attention=false --set head=max"
    assert run("train", "sample", "-o", "new/m.keras", *flags.split(), *settings.split()) == ""
    model = ktc.load_model(tmp_path / "new" / "m.keras")
    assert (model.recipe.window_size, model.recipe.attention, model.recipe.head) == (
        2,
        False,
        "max",
    )
    assert (model.metadata["seed"], model.metadata["validation"]["rows"]) == (3, 100)
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["m.keras"]


def test_evaluate(run, dense_file, tmp_path):
    scores = json.loads(run("evaluate", dense_file, "sample", "--json", "--report", "r.html"))
    assert scores["rows"] == 500 and min(scores["accuracy"], scores["macro_f1"]) > 0.9
    assert "Classifier report" in (tmp_path / "r.html").read_text()
    assert "true \\ predicted" in run("evaluate", dense_file, "sample")


def test_promises_by_class(run, untrained, tiny, tmp_path):
    names = {"pos": "a=b", "neg": "usual"}
    model = untrained(tiny[0], [names[x] for x in tiny[1]])
    model.fit(tiny[0], [names[x] for x in tiny[1]], epochs=1, verbose=0)
    model.save("m.keras")
    # A third of the class reads like the other one, so only a low threshold finds it.
    rows = [(f"good {n}", "a=b") for n in range(40)] + [(f"awful {n}", "usual") for n in range(99)]
    rows += [(f"good awful bad {n}", "a=b") for n in range(20)]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("a.csv", index=False)
    promises = "--recall", "a=b=0.8", "--precision", "usual=0.5"
    assert 'the texts of "a=b"' in run("calibrate", "m.keras", "a.csv", "-o", "n.keras", *promises)
    shown = run("inspect", "n.keras")
    assert 'a recall of 80.0% for "a=b"' in shown and 'a precision of 50.0% for "usual"' in shown
    run("evaluate", "n.keras", "a.csv", "--report", "r.html")
    assert (tmp_path / "r.html").read_text("utf-8").count("recall and precision against") == 2
    for line in run("predict", "n.keras", "a.csv", "--json", "--top", 2).splitlines():
        answer = json.loads(line)
        assert answer.pop("top").count(answer) == 1
    ending = "--recall", "none", "--precision", 0.5, "--json"
    found = json.loads(run("calibrate", "n.keras", "a.csv", "-o", "o.keras", *ending))
    assert (found["class_promises"], found["promise"]["precision"]) == ([], 0.5)


def test_predict_keeps_every_row_and_column_and_abstains(run, dense_file, tmp_path):
    (tmp_path / "in.csv").write_text("id,text,label\n007,Where is my parcel,x\n8,,y\n9,=1+1,z\n")
    output = run("predict", dense_file, "in.csv", "--keep-columns", "--threshold", 0.9)
    rows = [row[:4] for row in csv.reader(io.StringIO(output))]
    assert rows == [
        ["id", "text", "input_label", "label"],
        ["007", "Where is my parcel", "x", "shipping"],
        ["8", "", "y", ""],
        ["9", "'=1+1", "z", ""],
    ]


def test_predict_writes_every_row_when_its_fallback_fails(run, untrained, tmp_path, monkeypatch):
    def failing(texts):
        raise ConnectionError("The server went away.")

    untrained().save("m.keras")
    (tmp_path / "a.txt").write_text("good film\nbad film\n")
    monkeypatch.setattr("keras_textcls.cli.predicting.chat_teacher", lambda _: failing)
    command = "predict m.keras a.txt --threshold 1 --fallback chat:m -o a.csv"
    assert "The server went away" in run(*command.split(), status=1)
    assert len(pd.read_csv("a.csv")) == 2


def test_no_control_character_reaches_a_terminal(run, untrained, tiny, capsys, monkeypatch):
    code = "\x1b]0;x\x07\x9b\u202e"
    texts, labels = [f"{x} a{code}" for x in tiny[0]], [x + code for x in tiny[1]]
    untrained(texts, labels).save("m.keras")
    pd.DataFrame({"text": texts, "label": labels, code: code}).to_csv("a.csv", index=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")  # Rich then sends no codes of its own.
    for command in [
        "inspect a.csv",
        "inspect m.keras",
        "predict m.keras a.csv --keep-columns --top 2",
        "predict m.keras a.csv --keep-columns --json",
        "evaluate m.keras a.csv",
        "explain m.keras " + code,
        "phrases m.keras a.csv",
        "review a.csv",
        "suggest m.keras a.csv",
        "compare m.keras m.keras a.csv",
        "monitor m.keras a.csv --reference a.csv",
        f"calibrate m.keras a.csv -o {code}.keras",
        f"relabel m.keras pos{code}={code} -o b.keras",
    ]:
        assert main(command.split()) == 0
        assert "".join(capsys.readouterr()).replace("\n", "").isprintable(), command
    assert run("evaluate", "m.keras", "a.csv", "--text-column", "b", status=1).strip().isprintable()


def test_explain_and_phrases(run, dense_file):
    assert "[bold]parcel" in run("explain", dense_file, "my [bold]parcel")
    assert json.loads(run("explain", dense_file, "my parcel", "--json"))["label"] == "shipping"
    assert len(json.loads(run("phrases", dense_file, "sample", "--top", 1, "--json"))["phrases"])


def test_export_prints_commands_that_survive_a_shell(run, dense_file, tmp_path):
    _, serve, call = map(shlex.split, run("export", dense_file, "my $x; y/tick ets").splitlines())
    assert (tmp_path / "my $x; y" / "tick ets" / "1" / "saved_model.pb").exists()
    assert (
        f"type=bind,source={tmp_path}/my $x; y/tick ets,target=/models/tick_ets,readonly" in serve
    )
    assert call[-1].endswith("/v1/models/tick_ets:predict")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train absent.csv -o m.keras", "absent.csv"),
        ("train sample", "--output"),
        ("train sample -o m.h5", "must end in .keras"),
        ("train sample -o one.csv/m.keras", "Cannot write"),
        ("train sample -o m.keras --text-column body", 'no column "body"'),
        ("train sample -o m.keras --architecture bert", "no architecture 'bert'"),
        ("train sample -o m.keras --epochs many", "--epochs"),
        ("train sample -o m.keras --set depth", "NAME=VALUE"),
        ("train sample -o m.keras --set output=x", "no setting"),
        ("train sample -o m.keras --vectors absent.txt", "no file of word vectors"),
        ("train sample -o m.keras --validation one.csv", "was not seen in training"),
        ("train sample -o m.keras --recall 0.9", "--recall takes CLASS=SHARE"),
        ("train sample -o m.keras --precision 0.9 --precision a=0.9", "--precision takes CLASS"),
        ("train sample -o m.keras --recall billing=most", "must be a fraction"),
        ("train sample -o m.keras --recall biling=0.9", '"biling", which is not a class'),
        ("train one.csv -o m.keras", "only one class"),
        ("tune sample -o m.keras --max-trials 0", "budget"),
        ("evaluate absent.keras sample", "no model at"),
        ("explain one.csv text", "not a whole .keras file"),
    ],
)
def test_a_mistake_gets_one_line(command, message, capsys, run, tmp_path):
    (tmp_path / "one.csv").write_text("text,label\nhello there,a\ngood day,a\n")
    assert main(command.split())
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert [path.name for path in tmp_path.iterdir()] == ["one.csv"]
