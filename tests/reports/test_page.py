import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.reports import plots
from keras_textcls.reports.scores import Scores
from keras_textcls.reports.sentences import about_scores

SCRIPT = "<script>document.title='ran'</script>"
QUIET = "headless no-sandbox disable-gpu disable-quic no-first-run disable-background-networking"


@pytest.fixture(scope="module")
def page(tiny, tmp_path_factory):
    names = {"pos": SCRIPT, "neg": r"$\x{$"}
    texts, labels = tiny[0], [names[label] for label in tiny[1]]
    model = ktc.train(texts, labels, depth=1, epochs=2, verbose=False)
    path = tmp_path_factory.mktemp("report") / "report.html"
    wrongly_labelled = "great good <img src=x onerror=alert(1)>"
    ktc.evaluate(model, [*texts, wrongly_labelled], [*labels, names["neg"]], report=path)
    return path


def test_the_page_is_offline_and_shows_the_mistake(page):
    html = page.read_text(encoding="utf-8")
    assert [source[:14] for source in re.findall(r'(?:src|href)="([^"]*)', html)] == [
        "data:image/png"
    ] * 3
    assert "Example 33 is labelled" in html
    assert "95% interval" in html


def test_the_page_names_the_model_the_data_and_the_threshold(own_copy, sample, tmp_path):
    rows = pd.DataFrame({"text": [f"Hi, {x}" for x in sample[0]], "label": sample[1]})
    rows.query("label != 'returns'")[:150].to_csv(tmp_path / "audit.csv", index=False)
    own_copy.calibrate(tmp_path / "audit.csv", precision=0.9)
    own_copy.save(tmp_path / "support.keras")
    ktc.evaluate(tmp_path / "support.keras", tmp_path / "audit.csv", report=tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text("utf-8")
    assert "support.keras, a dense" in html and "audit.csv, with 150 labelled texts" in html
    assert "set for a precision of 90%, on 150 rows of which none were off-topic" in html
    assert "These rows say nothing of returns" in html
    assert str(tmp_path) not in html and "overflow-y" not in html


def test_the_page_does_not_repeat_that_the_accuracy_is_unknown(untrained, tiny, tmp_path):
    model = untrained()
    model.metadata["warnings"] = ["The accuracy is unknown: it was compared only with its teacher."]
    ktc.evaluate(model, tiny[0][:1], model.classify(tiny[0][:1]), report=tmp_path / "r.html")
    assert "unknown" not in (tmp_path / "r.html").read_text("utf-8")


def test_the_curve_marks_where_the_model_stands():
    confidence = np.array([0.9, 0.8, 0.7, 0.6])
    probabilities = np.stack([confidence, 1 - confidence], 1)
    targets, predictions = np.array([0, 1, 0, 1]), np.zeros(4, int)
    scores = Scores(["a", "b"], targets, predictions, probabilities, confidence > 0.65)
    _, point = plots.precision_against_coverage(scores).axes[0].lines
    np.testing.assert_allclose(point.get_xydata(), [[0.75, 2 / 3]])
    assert "It answers 75.0% of all the texts, and 66.7% of those" in about_scores(scores)[1]


def test_a_class_curve_marks_where_the_model_stands():
    rare = np.array([0.8, 0.4, 0.3, 0.1, 0.05])
    rows = np.array([1, 0, 1, 1, -1]), (rare >= 0.3) * 1, np.c_[1 - rare, rare], np.ones(5, bool)
    promise = {"label": r"$\x{$", "measure": "recall", "shown": 0.6}
    figure = plots.class_curves(Scores(["a", promise["label"]], *rows), promise)
    recall, at_recall, precision, at_precision, promised = figure.axes[0].lines
    np.testing.assert_allclose(recall.get_ydata() * 3, [1, 1, 2, 3, 3])
    np.testing.assert_allclose(precision.get_ydata(), [1, 1 / 2, 2 / 3, 3 / 4, 3 / 5])
    for point in (at_recall, at_precision):
        np.testing.assert_allclose(point.get_xydata(), [[0.6, 2 / 3]])
    assert promised.get_ydata()[0] == 0.6 and figure.data_url()


def test_a_teachers_answers_give_agreement_and_never_accuracy(untrained, tiny, tmp_path):
    model, path = untrained(), tmp_path / "answers.jsonl"
    rows = {"text": tiny[0][:4], "label": tiny[1][:4], "answer": tiny[1][:4], "teacher": "chat:m"}
    pd.DataFrame(rows).to_json(path, orient="records", lines=True)
    scores = ktc.evaluate(model, path)
    for shown in (scores, scores.to_dict(), about_scores(scores), ktc.compare(model, model, path)):
        assert "agreement" in repr(shown).lower() and "accuracy" not in repr(shown).lower()


def test_long_labels_do_not_widen_the_confusion_matrix(page):
    header = re.search(r'<table class="confusion">\s*<tr>(.*?)</tr>', page.read_text("utf-8"))[1]
    assert re.findall(r">([^<]+)</th>", header)[1:] == ["1", "2"]


def test_in_a_browser_users_text_stays_text(page, tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if browser is None:
        pytest.skip("needs chromium or google-chrome")
    flags = [f"--{flag}" for flag in [*QUIET.split(), "disable-component-update", "disable-sync"]]
    command = [browser, *flags, f"--user-data-dir={tmp_path}", "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>Classifier report</title>" in dom
    assert "&lt;script&gt;" in dom and "<script" not in dom
    assert dom.count("<img") == dom.count('src="data:image/png') == 3
