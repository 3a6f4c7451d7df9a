"""scikit-learn's rules for an estimator. A mock of `train` keeps the hundreds of fits quick."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import keras_textcls as ktc
from keras_textcls.models.decision import Decision
from keras_textcls.text.reader import Reader


@pytest.fixture(autouse=True)
def mock_training(monkeypatch):
    """The real reader, and then a model that looks each text up."""

    def train(texts, labels, sample_weight=None, multi_label=False, **settings):
        corpus = Reader(multi_label).corpus(texts, labels, sample_weight)
        names = corpus.class_names()
        targets = corpus.targets(names)
        rows = targets if multi_label else np.eye(len(names))[targets]
        known = dict(zip(corpus.each_text(), 0.7 * rows + 0.3 / len(names), strict=True))
        unknown = np.full(len(names), 1 / len(names))
        decision = Decision(len(names), multi_label)
        return SimpleNamespace(
            class_names=names,
            predict=lambda texts: np.array([known.get(x, unknown) for x in texts], np.float32),
            decision=decision,
            targets=decision.targets,
        )

    monkeypatch.setattr("keras_textcls.workflows.estimator.train", train)


def spelled(X):
    return X if hasattr(X, "toarray") else list(map(str, np.asarray(X).tolist()))


class OnNumbers(ktc.SklearnClassifier):
    """The checks pass matrices of numbers, so each row is spelled out as a text."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(spelled(X), y, sample_weight)

    def _probabilities(self, X):
        return super()._probabilities(spelled(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.no_validation = True
        tags.input_tags.one_d_array = False
        return tags


NEEDS_A_REAL_MODEL = {
    "check_estimators_pickle": "test_estimator.py pickles a real one.",
    "check_sample_weight_equivalence_on_dense_data": "Repeating a row changes a network's batches.",
    "check_sample_weight_equivalence_on_sparse_data": "Texts are never sparse; 1.6 still tries it.",
}


@estimator_checks.parametrize_with_checks(
    [OnNumbers(epochs=1)], expected_failed_checks=lambda _: NEEDS_A_REAL_MODEL
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "y", [[["a", "b"], ["b", "c"]], [[1, 2], [2, 3]], [["a"], ["a", "b"]], [{"a"}, {"b"}]]
)
def test_lists_of_labels_are_not_taken_for_a_matrix(y):
    with pytest.raises(ValueError, match="MultiLabelBinarizer"):
        ktc.SklearnClassifier().fit(["one", "two"], y)


@pytest.mark.filterwarnings("error")
def test_probabilities_add_up_to_one():
    texts, labels = list("abcdefg"), list("tuvwxyz")
    probabilities = ktc.SklearnClassifier().fit(texts, labels).predict_proba([*texts, "h"])
    assert abs(probabilities.sum(1) - 1).max() < 1e-12
    assert log_loss(labels, probabilities[:-1]) == pytest.approx(-np.log(0.7 + 0.3 / 7), 1e-5)


def test_parameters_are_checked_and_are_attributes():
    estimator = ktc.SklearnClassifier(epochs=1)
    with pytest.raises(ValueError, match="did you mean 'epochs'"):
        estimator.set_params(epoch=2)
    estimator.epochs, estimator.dropout, estimator.remark = 2, 0.5, "no setting"
    assert clone(estimator).get_params() == {"epochs": 2, "dropout": 0.5}
    assert estimator.set_params(epochs=3).epochs == 3


def test_a_clone_keeps_a_fitted_teacher(tiny):
    teacher = make_pipeline(CountVectorizer(), MultinomialNB()).fit(*tiny)
    estimator = ktc.SklearnClassifier(teacher=teacher, widths=[1, 2])
    other = clone(make_pipeline(estimator))[-1]
    assert other.teacher.predict(["good film"]).tolist() == ["pos"]
    assert other.widths == [1, 2] and other.widths is not estimator.widths
