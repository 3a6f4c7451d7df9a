"""`predict` and `inspect` take either export, and exporting warns of dropped labels."""

import json
import warnings
import zipfile
from pathlib import Path

import pytest

import keras_textcls as ktc
from keras_textcls.cli import main
from keras_textcls.reports.display import as_string
from keras_textcls.reports.summary import Summary
from keras_textcls.serving import export
from keras_textcls.serving.description import describe, write_description

FIXTURES = Path(__file__).parents[1] / "fixtures"
LINES = "Where is my parcel?\n\nI was charged twice 🙂\nhello\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("lines.txt").write_text(LINES, encoding="utf-8")

    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()[bool(status)]

    return run


def assert_same_predictions(run, model, exported, *flags):
    wanted, found = (run("predict", x, "lines.txt", "--json", *flags) for x in (model, exported))
    close = {"parse_float": lambda number: pytest.approx(float(number), abs=1e-5)}
    rows = list(map(json.loads, found.splitlines()))
    assert rows == [json.loads(line, **close) for line in wanted.splitlines()]
    return [row["label"] for row in rows]


def test_predict_answers_alike_from_each_file(run, dense_file, dense_onnx, dense_export):
    for exported, flags in [(dense_onnx, ["--keep-columns"]), (dense_export.parent, [])]:
        labels = assert_same_predictions(
            run, dense_file, exported, "--top", 2, "--threshold", 0.7, *flags
        )
        assert labels[:2] == ["shipping", None]


def test_labels_that_are_numbers_in_multi_label_data(run, untrained, tiny):
    labels = [[1, 20] if label == "pos" else [3] for label in tiny[1]]
    untrained(tiny[0], labels, multi_label=True, linear_branch=False).save("many.keras")
    assert "keras-textcls predict 'my file.onnx' -" in run("export", "many.keras", "my file.onnx")
    found = assert_same_predictions(run, "many.keras", "my file.onnx", "--threshold", 0)
    assert found == [[1, 3, 20]] * 4


def test_an_onnx_file_needs_no_tensorflow(dense_onnx, dense_model, run_python, tmp_path):
    (tmp_path / "rows.csv").write_text("id,text\n1,Where is my parcel?\n")
    code = (
        "import sys\n"
        "from keras_textcls.cli import main\n"
        "assert not main(['inspect', sys.argv[1], '--json'])\n"
        "assert not main(['predict', sys.argv[1], 'rows.csv'])\n"
        "assert not {'tensorflow', 'keras', 'onnx'} & set(sys.modules)"
    )
    about, _, row = run_python("-c", code, dense_onnx, cwd=tmp_path).splitlines()
    assert json.loads(about).items() >= json.loads(json.dumps(describe(dense_model))).items()
    assert row.startswith("shipping,")


def test_mistakes_get_one_line(run, dense_onnx):
    Path("cut.onnx").write_bytes(dense_onnx.read_bytes()[:50_000])
    Path("other.onnx").write_bytes(dense_onnx.read_bytes().replace(b"keras-textcls", b"k" * 13))
    for arguments, message in [
        (["predict", "absent.onnx", "lines.txt"], "There is no model at absent.onnx"),
        (["inspect", "cut.onnx"], "copy it again"),
        (["predict", "other.onnx", "lines.txt"], "is no export from keras-textcls"),
        (["explain", dense_onnx, "hello"], "only predict and inspect take"),
    ]:
        (line,) = run(*arguments, status=1).splitlines()
        assert message in line


def test_a_summary_never_calls_agreement_accuracy(untrained):
    model = untrained()
    agreement = {"rows": 1200, "agreement": 0.91, "interval": [0.89, 0.93], "coverage": 0.8}
    model.metadata["agreement"] = agreement | {"answered_agreement": 0.97}
    model.metadata["off_topic"] = {"labels": ["other"], "share": 0.1}
    shown = " ".join(as_string(Summary(describe(model))).split())
    for part in ["91.0%", "1,200", "answers 80.0%", "97.0%", "other: 10.0%", "not validated"]:
        assert part in shown
    assert "accuracy" not in shown


@pytest.mark.parametrize("kind", ["publish", "folder", "onnx"])
def test_dropping_or_renaming_a_label_warns(kind, untrained, tiny, tmp_path, monkeypatch):
    def only_the_description(model, folder, quantize):
        (folder / "assets.extra").mkdir()
        (folder / "saved_model.pb").touch()
        write_description(folder / "assets.extra", model, quantize, set())

    def publish(number, *names):
        model = untrained(tiny[0][:30], list(names) * (30 // len(names)), linear_branch=False)
        if kind == "publish":
            return ktc.publish(model, tmp_path)
        return model.export(tmp_path / ("model.onnx" if kind == "onnx" else str(number)))

    monkeypatch.setattr(export, "_write", only_the_description)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The new export")
        publish(1, "billing", "tech")
        publish(2, "billing", "tech", "returns")
    with pytest.warns(UserWarning, match="drops labels that .* gives: returns, tech. It adds it."):
        publish(3, "billing", "it")


def test_predict_takes_the_first_releases_export(run_python, tmp_path):
    """It holds ops from tensorflow-text, which a new process has not imported."""
    zipfile.ZipFile(FIXTURES / "format-1" / "export.zip").extractall(tmp_path)
    (folder,) = (path.parent for path in tmp_path.rglob("saved_model.pb"))
    (tmp_path / "lines.txt").write_text(LINES, encoding="utf-8")
    output = run_python("-m", "keras_textcls", "predict", folder, "lines.txt", cwd=tmp_path)
    assert len(output.splitlines()) == 5
