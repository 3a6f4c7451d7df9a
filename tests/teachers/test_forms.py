import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from keras_textcls.teachers.fingerprint import fingerprint
from keras_textcls.teachers.forms import Classes
from keras_textcls.teachers.teacher import Teacher

NAN = [np.nan, np.nan]


def row_of(answers, names=("neg", "pos"), multi_label=False):
    teacher = Teacher.of(lambda texts: answers, Classes(list(names), multi_label, {}))
    (answer,), complete = teacher.call(["a text"])
    return answer.row, complete


@pytest.mark.parametrize(
    ("answers", "row", "complete"),
    [
        ([[0.2, 0.8]], [0.2, 0.8], True),
        ([{"pos": 0.8, "neg": 0.2}], [0.2, 0.8], True),
        (pd.DataFrame({"pos": [0.8], "neg": [0.2]}), [0.2, 0.8], True),
        ([{"pos": 0.7}], [0, 1], False),
        ([{"label": "pos", "score": 0.7}], [0, 1], False),
        ([" Pos\n"], [0, 1], False),
        (np.array(["neg"]), [1, 0], False),
        (["neutral"], NAN, False),
        ([None], NAN, False),
        ([{}], NAN, False),
        ([["neg", "pos"]], NAN, False),
    ],
)
def test_answers_of_every_form(answers, row, complete):
    found = row_of(answers)
    np.testing.assert_allclose(found[0], row)
    assert found[1] == complete


@pytest.mark.parametrize(
    ("answers", "row"),
    [([[1, 5]], [1, 0, 1]), ([[]], [0, 0, 0]), ([3], [0, 1, 0]), (["none"], [0, 0, 0])],
)
def test_multi_label_names(answers, row):
    assert row_of(answers, (1, 3, 5), True)[0].tolist() == row


def test_bare_columns_are_refused_where_two_orders_could_be_meant():
    def row(answers, as_given):
        classes = Classes(["neg", "pos"], False, {}, ["other"], as_given)
        return next(Teacher.of(lambda texts: answers, classes).answers(["a"])).row.tolist()

    with pytest.raises(ValueError, match=r"columns without names.*a dict.*sorted order"):
        row([[1.0, 0]], ["pos", "neg"])
    with pytest.raises(ValueError, match="columns without names"):
        row([[1.0, 0, 0]], ["other", "neg", "pos"])
    assert row([[1.0, 0]], ["other", "neg", "pos"]) == [1, 0, 0]
    assert row([{"pos": 1, "neg": 0}], ["pos", "neg"]) == [0, 1, 0]
    assert row(pd.DataFrame({"pos": [1.0], "neg": [0]}), ["pos", "neg"]) == [0, 1, 0]


def test_an_estimators_columns_are_known_in_any_order_of_the_classes():
    given = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(["ah", "oh"], ["pos", "neg"])
    classes = Classes(["neg", "pos"], False, {}, (), ["pos", "neg"])
    for form in (given, given.predict_proba):
        assert classes.label(next(Teacher.of(form, classes).answers(["ah"])).row) == "pos"


@pytest.mark.parametrize("kind", [OneVsRestClassifier, MultiOutputClassifier])
@pytest.mark.parametrize("inner", [LogisticRegression(C=100), LinearSVC()])
def test_multi_label_estimators(kind, inner):
    texts, matrix = ["red cat", "red dog", "blue cat", "blue dog"], [[1, 1], [0, 1], [1, 0], [0, 0]]
    given = make_pipeline(TfidfVectorizer(), kind(inner)).fit(texts, np.array(matrix))
    teacher = Teacher.of(given, Classes(["cat", "red"], True, {}))
    assert [answer.row.round().tolist() for answer in teacher.answers(texts)] == matrix


def test_a_fingerprint_follows_prompts_and_models_but_not_counters():
    def make(prompt, model=None):
        calls = 0

        def teacher(texts):
            nonlocal calls
            calls += 1
            return prompt, model

        return teacher

    first, models = make("a"), [LogisticRegression().fit([[0], [n]], [0, 1]) for n in (1, 2)]
    before = fingerprint(first)
    first([])
    assert fingerprint(first) == before == fingerprint(make("a")) != fingerprint(make("b"))
    assert fingerprint(make("a", models[0])) != fingerprint(make("a", models[1]))
