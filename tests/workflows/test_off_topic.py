"""Rows whose label means "none of these"."""

import json

import numpy as np
import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.cli import main
from keras_textcls.models.calibration import calibrate
from keras_textcls.models.decision import Decision
from keras_textcls.models.promise import Asked
from keras_textcls.reports.scores import Scores
from keras_textcls.text.reader import Reader
from keras_textcls.text.splits import split

STRAYS = [
    f"{start} {thing}"
    for start in ("tell us about", "who invented", "sing of", "draw some", "weather near", "cook")
    for thing in ("penguins", "volcanoes", "jazz", "tulips", "chess", "comets", "pasta", "Peru")
]


@pytest.fixture(scope="module")
def audit(sample):
    texts = [f"Hi, {text}" for text in sample[0][:192]]
    return texts + STRAYS, sample[1][:192] + ["other"] * len(STRAYS)


def test_off_topic_labels_are_no_classes():
    plain = Reader().corpus(list("uvwxyz"), ["a", "b", "other", 9, "a", "b"])
    corpus = plain.with_off_topic(["other", "9"])
    assert corpus.class_names() == ["a", "b"] and corpus.class_counts().total() == 4
    assert corpus.targets(["a", "b"]).tolist() == [0, 1, -1, -1, 0, 1]
    assert corpus.target_rows(["a", "b"])(np.array([1, 2])).tolist() == [[0, 1], [0.5, 0.5]]
    assert corpus.rows_by_class(["a", "b"]).tolist() == [2, 2]
    assert list(corpus.in_scope().each_text()) == list("uvyz")
    assert corpus.fingerprint() != plain.fingerprint() and len(plain.class_counts()) == 4


def test_in_multi_label_rows_they_drop_out():
    labels = [["a", "other"], ["other"], [], ["b"]]
    corpus = Reader(True).corpus(list("wxyz"), labels).with_off_topic("other")
    assert corpus.targets(corpus.class_names()).tolist() == [[1, 0], [0, 0], [0, 0], [0, 1]]
    assert corpus.is_off_topic().tolist() == [False, True, False, False]


def test_a_split_holds_out_their_share(audit):
    _, held = split(Reader().corpus(*audit).with_off_topic("other"), 0.25, 0, lambda x: x.rows)
    assert held.is_off_topic().sum() == len(STRAYS) / 4


@pytest.fixture(scope="module")
def traffic():
    """Logits with labels drawn from them, and a fifth of off-topic rows with flatter logits."""
    random = np.random.default_rng(0)
    logits = 4 * random.normal(size=(8000, 5)).astype("float32")
    labels = (logits + random.gumbel(size=logits.shape)).argmax(1)
    off = np.arange(8000) % 5 == 0
    return np.where(off[:, None], logits / 2, logits), np.where(off, -1, labels)


def test_the_promise_counts_answers_to_off_topic_rows(traffic):
    def precision_on_new_rows(rows):
        calibrate(
            decision := Decision(5, False), traffic[0][rows], None, traffic[1][rows], Asked(0.9)
        )
        answers = decision.answers(decision.probabilities(decision(traffic[0][3000:])))
        return np.mean((answers["index"].numpy() == traffic[1][3000:])[answers["accepted"]])

    assert precision_on_new_rows(np.flatnonzero(traffic[1][:3000] >= 0)) < 0.88
    assert 0.9 <= precision_on_new_rows(np.arange(3000)) < 0.93


def test_with_no_precision_the_threshold_gets_most_rows_right(traffic):
    logits, labels = traffic
    found = calibrate(decision := Decision(5, False), logits, None, labels, None)
    probabilities = decision.probabilities(decision(logits)).numpy()

    def right(threshold):
        answers = np.where(probabilities.max(1) >= threshold, probabilities.argmax(1), -1)
        return np.mean(answers == labels)

    assert right(found.threshold) >= max(map(right, np.linspace(0, 1, 101))) > right(0)
    assert found.off_topic_share == 0.2 and found.in_scope_coverage > found.coverage


def test_scores_worked_by_hand():
    targets, predictions = np.array([0, 0, 1, 1, -1, -1, -1, -1]), np.array([0, 1, 1, 1] + [0] * 4)
    accepted = np.array([1, 1, 1, 0, 1, 0, 0, 0], bool)
    scores = Scores(["a", "b"], targets, predictions, np.eye(2)[predictions], accepted)
    assert (scores.accuracy, scores.precision, scores.coverage) == (0.75, 0.5, 0.5)
    assert (scores.off_topic_share, scores.in_scope_coverage) == (0.5, 0.75)
    assert scores.off_topic_abstained == 0.75
    assert scores.accuracy_interval == pytest.approx((0.3006, 0.9544), abs=1e-4)
    assert scores.per_class["precision"].tolist() == [1, 2 / 3] and scores.micro_f1 == 0.75
    assert scores.confusions() == [("a", "b", 1)] and scores.confusion.sum() == 4
    assert "abstains on 75.0% of the 4 off-topic ones" in scores.headline()


def test_a_model_remembers_the_labels_and_the_share(dense_model, own_copy, audit, tmp_path):
    with pytest.raises(ValueError, match=r"not seen in training.*off_topic"):
        ktc.evaluate(dense_model, *audit)
    with pytest.warns(UserWarning, match="20.0% of these rows are off-topic.* allows for none"):
        assert ktc.evaluate(dense_model, *audit, off_topic="other").precision <= 0.8
    own_copy.calibrate(*audit, precision=0.95, off_topic="other")
    assert own_copy.metadata["off_topic"] == {"labels": ["other"], "share": 0.2}
    scores = ktc.evaluate(own_copy, *audit, report=tmp_path / "r.html")
    assert scores.precision > 0.95 and scores.in_scope_coverage > 0.9 and not scores.warnings
    assert "of which 20.0% were off-topic" in (tmp_path / "r.html").read_text("utf-8")
    found = ktc.compare(dense_model, own_copy, *audit)
    assert (found.verdict, found.off_topic_rows) == ("better", len(STRAYS))
    assert found.new == (scores.accuracy, scores.coverage, scores.precision)
    assert "(none)" in set(found.changed.table["new"])
    own_copy.threshold = 0.5
    assert "promise" not in own_copy.metadata


def test_both_parts_learn_to_be_unsure_of_off_topic_texts(untrained, tiny):
    strays = [f"{word} {thing}" for word in ("good", "awful") for thing in STRAYS[::3]]
    corpus = Reader().corpus(tiny[0] + strays, tiny[1] + ["other"] * len(strays))
    model = untrained(corpus.with_off_topic("other"))
    model.fit(corpus.with_off_topic("other"), epochs=25, verbose=0)
    assert model.class_names == ["neg", "pos"]
    usual, stray = model.parts(tiny[0]), model.parts(strays)
    assert stray.margins.max() < 0 < usual.margins.max(1).min()
    assert abs(np.diff(stray.logits)).mean() < abs(np.diff(usual.logits)).mean() / 3
    assert model.evaluate(corpus, verbose=0)[1] == 1  # It remembers the label.


def test_a_model_that_has_the_label_as_a_class_abstains_by_giving_it(dense_model, audit):
    with pytest.raises(ValueError, match='"billing" is one of the model\'s classes'):
        ktc.evaluate(dense_model, *audit, off_topic=["other", "billing"])
    found = ktc.compare(dense_model, dense_model, *audit, off_topic=["other", "billing"])
    assert found.old.coverage == np.mean(np.array(dense_model.classify(audit[0])) != "billing")


def test_a_multi_label_model_should_select_nothing_for_them(untrained, tiny, tmp_path):
    labels = [[label, text.split()[1]] for text, label in zip(*tiny, strict=True)]
    model = untrained(tiny[0], labels, multi_label=True)
    rows = [*tiny[0][:2], "penguins"], [*labels[:2], ["other"]]
    model.threshold = 1
    scores = ktc.evaluate(model, *rows, off_topic="other", report=tmp_path / "none.html")
    assert scores.right.tolist() == [False, False, True] and scores.precision is None
    eager = model.relabel({"film": "movie"})
    eager.threshold = 0
    found = ktc.compare(model, eager, *rows, off_topic="other", relabel={"film": "movie"})
    assert (found.broken, found.new.precision) == (1, 4 / 30)
    model.threshold = 0
    ktc.evaluate(model, *rows, off_topic="other", report=tmp_path / "all.html")
    assert "Of the labels that it selects, 13.3% are right" in (tmp_path / "all.html").read_text()


def test_the_commands(dense_file, audit, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "audit.csv", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": audit[0], "label": audit[1]}).to_csv("audit.csv", index=False)
    assert run("evaluate", dense_file, "--off-topic", "other")["off_topic_abstained"] == 0
    assert run("calibrate", dense_file, "--off-topic", "other", "-o", "new.keras")["threshold"] > 0
    found = run("compare", dense_file, "new.keras")
    assert found["new_precision"] > 0.9 > found["old_precision"] and found["old_coverage"] == 1


def test_mistakes(untrained):
    model = untrained()
    with pytest.raises(ValueError, match="Every row is off-topic"):
        model.calibrate(["a"], ["other"], off_topic="other")
    with pytest.raises(ValueError, match="give a label such as"):
        model.calibrate(["a"], ["pos"], off_topic=[["other"]])
    with pytest.raises(ValueError, match=r"threshold is None.* At 0 the model never abstains"):
        model.threshold = None
