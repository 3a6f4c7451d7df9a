import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import keras_textcls as ktc

pytestmark = pytest.mark.slow
SMALL = {"depth": 1, "epochs": 1, "validation": 0}


def test_it_clones_and_knows_when_it_is_not_fitted():
    estimator = clone(ktc.SklearnClassifier(**SMALL)).set_params(dropout=0.1)
    assert estimator.get_params() == SMALL | {"dropout": 0.1} and is_classifier(estimator)
    with pytest.raises(NotFittedError):
        estimator.predict(["good"])


def test_a_grid_search_over_a_pipeline_and_a_pickle_of_it(tiny):
    pipeline = make_pipeline(
        FunctionTransformer(lambda x: x["text"]), ktc.SklearnClassifier(**SMALL)
    )
    search = GridSearchCV(
        pipeline, {"sklearnclassifier__dropout": [0.125]}, cv=2, scoring="roc_auc"
    )
    search.fit(pd.DataFrame({"text": tiny[0]}), tiny[1])
    best = pickle.loads(pickle.dumps(search.best_estimator_[-1]))
    assert search.best_score_ == 1 and best.model_.recipe.dropout == 0.125
    assert best.predict(["good", "bad"]).tolist() == ["pos", "neg"]


def test_a_fitted_estimators_pickle_holds_no_texts(tiny):
    rows = ["good film for 4111 1111", "bad film"], ["pos", "neg"]
    estimator = ktc.SklearnClassifier(**SMALL | {"validation": rows, "epochs": 1})
    assert b"4111 1111" in pickle.dumps(estimator)  # A worker still needs them.
    assert b"4111 1111" not in pickle.dumps(estimator.fit(*tiny))


def test_a_matrix_of_labels_is_multi_label(tiny):
    labels = np.array(
        [["good" in text, 0, "film" in text or "awful" in text] for text in tiny[0]], int
    )
    estimator = ktc.SklearnClassifier(**SMALL)
    scores = cross_val_score(estimator, tiny[0], labels, cv=[(np.arange(28), np.arange(28, 32))])
    assert scores.tolist() == [1]
