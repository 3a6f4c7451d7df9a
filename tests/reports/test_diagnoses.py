import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.reports.diagnoses import diagnose
from keras_textcls.reports.scores import Scores
from keras_textcls.text.reader import Reader


def findings(model, texts, targets, answers):
    corpus = Reader().corpus(texts, np.array(model.class_names)[targets])
    rows = np.array(targets), np.array(answers), np.eye(2)[answers], np.ones(len(texts), bool)
    return diagnose(model, corpus, Scores(model.class_names, *rows))


def test_a_rare_class_that_is_never_predicted(untrained):
    never, guessing = findings(untrained(), ["a"] * 300, [0] * 297 + [1] * 3, [0] * 300)
    assert "The class pos is never predicted" in never and "--recall" in never
    assert "always answering neg gets 99.0%" in guessing


def test_a_model_that_finds_the_rare_class_is_no_guesser(untrained):
    assert findings(untrained(), ["a"] * 300, [0] * 290 + [1] * 10, [0] * 270 + [1] * 30) == []


def test_texts_that_are_cut_short(untrained):
    rows = ["a", "a " * 9] * 20, [0, 1] * 20, [0, 1] * 20
    assert findings(untrained(max_words=5), *rows) == []  # The linear branch reads them whole.
    (line,) = findings(untrained(max_words=5, linear_branch=False), *rows)
    assert line.startswith("50% of the texts are cut short") and "max_words=20" in line


def test_evaluate_warns_of_rows_that_were_trained_on(dense_file, sample, tmp_path, recwarn):
    model = ktc.load_model(dense_file)
    fresh = [f"hello, {text}" for text in sample[0][:75]]
    assert ktc.evaluate(model, fresh, sample[1][:75]).warnings == []
    texts = [*fresh, *map(str.upper, sample[0][75:100])]
    with pytest.warns(UserWarning, match="trained on about 25% of these rows"):
        ktc.evaluate(model, texts, sample[1][:100], report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "trained on about 25%" in page and "after each epoch" in page


def test_a_backbones_limit_is_not_advised_to_be_raised(backbone, tiny):
    model = ktc.TextClassifier.from_examples(*tiny, architecture="pretrained", backbone=backbone)
    with pytest.warns(UserWarning, match="first 64 pieces. Its backbone can read no more"):
        ktc.evaluate(model, ["good " * 100, "bad " * 100], ["pos", "neg"])


def test_rows_that_were_picked_for_being_hard_are_not_scored(untrained, tmp_path):
    model, path = untrained(), tmp_path / "a.csv"
    rows = ["text,label,suggested,picked", "good,pos,neg,chosen", "bad,neg,pos,chosen"]
    path.write_text("\n".join([*rows, "great,pos,,random"]))
    with pytest.warns(UserWarning, match="2 rows were picked for being hard, so only the other 1"):
        assert ktc.evaluate(model, path).rows == len(ktc.compare(model, model, path).targets) == 1
    path.write_text("\n".join(rows))
    with pytest.warns(UserWarning, match="All these rows were picked for being hard"):
        assert ktc.evaluate(model, path).rows == 2


def test_evaluate_reads_the_names_from_before_relabel(untrained, tiny):
    model = untrained().relabel({"pos": "nice"})
    assert ktc.evaluate(model, *tiny).per_class["support"].to_dict() == {"neg": 16, "nice": 16}
    with pytest.raises(ValueError, match="renamed") as refusal:
        ktc.evaluate(model, ["good"], ["fine"])
    assert str(refusal.value).count("--off-topic") == 1
