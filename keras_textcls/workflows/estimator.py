"""`train` as a scikit-learn estimator over raw texts."""

import copy
import difflib
import inspect
import os
import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, column_or_1d

from keras_textcls.classifier.loading import load_model
from keras_textcls.workflows.training import train

_SETTINGS = set(inspect.signature(train).parameters) - {
    "texts",
    "labels",
    "sample_weight",
    "arguments",
}
_SHARED = ("teacher", "like", "backbone", "strategy")
_HOLD_TEXTS = ("unlabelled", "validation")
_NOT_A_MATRIX = (
    "For multi-label data, y is a matrix of 0s and 1s with a column for each class; "
    "MultiLabelBinarizer makes one from lists of labels."
)


class SklearnClassifier(ClassifierMixin, BaseEstimator):
    """Works in `Pipeline`, `cross_val_score` and `GridSearchCV`, and can be pickled.

    The pickle of a fitted one leaves out the texts that you gave as `unlabelled` or `validation`.

    `X` is raw texts. `y` is their labels, or for multi-label data a matrix of 0s and 1s. `predict`
    never abstains, since scikit-learn's metrics need an answer for every row.

    Args:
        **settings: Any arguments of `train`, such as `epochs` or `teacher`. It is quiet unless you
            pass `verbose=True`. A teacher is shared between clones, so it stays fitted.

    Attributes:
        model_: The `TextClassifier` that `fit` trained.
        classes_: The labels, in the order of `predict_proba`'s columns.

    Example:
        >>> estimator = ktc.SklearnClassifier(epochs=1, validation=0)
        >>> estimator.fit(["good", "bad"] * 4, [1, 0] * 4).predict(["good"]).tolist()
        [1]
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._settings)

    def set_params(self, **settings: Any) -> Self:
        if unknown := sorted(settings.keys() - _SETTINGS - self._settings.keys()):
            close = difflib.get_close_matches(unknown[0], _SETTINGS, 1)
            raise ValueError(
                f"Invalid parameter {unknown[0]!r} for {type(self).__name__}; "
                + (f"did you mean {close[0]!r}?" if close else "it takes the arguments of train.")
            )
        self._settings = self._settings | settings
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _SETTINGS:
            name, value = "_settings", vars(self).get("_settings", {}) | {name: value}
        super().__setattr__(name, value)

    def __sklearn_clone__(self) -> Self:
        """A trained model among the settings is shared, since its clone would be untrained."""
        settings = self.get_params().items()
        other = type(self)(**{x: y if x in _SHARED else clone(y, safe=False) for x, y in settings})
        if "_metadata_request" in vars(self):  # What set_fit_request was told.
            other._metadata_request = copy.deepcopy(self._metadata_request)
        return other

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_settings", ()):
            return self._settings[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        settings = ", ".join(f"{name}={value!r:.60}" for name, value in self._settings.items())
        return f"{type(self).__name__}({settings})"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        settings: dict[str, Any] = {"verbose": False} | self._settings
        y = _targets(y)
        self._columns = y.shape[1] if y.ndim == 2 else 0
        if self._columns:
            y, settings["multi_label"] = [np.flatnonzero(row).tolist() for row in y], True
        elif settings.get("multi_label"):
            raise ValueError(_NOT_A_MATRIX)
        self.model_ = train(X, y, sample_weight=sample_weight, **settings)
        self.classes_ = (
            np.arange(self._columns) if self._columns else np.array(self.model_.class_names)
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        probabilities = self._probabilities(X)
        if self._columns:
            return self._every_column(probabilities)
        # The model's 32-bit numbers do not add up to 1 as exactly as scikit-learn asks.
        return np.asarray(probabilities / probabilities.sum(1, keepdims=True))

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self._probabilities(X)
        found = self.model_.targets.predictions(self.model_.decision.answers(probabilities))
        return self._every_column(found.astype(int)) if self._columns else self.classes_[found]

    def _probabilities(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(X).astype(np.float64)

    def _every_column(self, values: np.ndarray) -> np.ndarray:
        """The model has no class for a column of `y` that was all zeros."""
        full = np.zeros((len(values), self._columns), values.dtype)
        full[:, self.model_.class_names] = values
        return full

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "model_" in state:
            with tempfile.TemporaryDirectory() as scratch:
                self.model_.save(path := Path(scratch, "model.keras"))
                state["model_"] = path.read_bytes()
            # A fitted estimator is handed to others, so it must not hold the user's texts.
            state["_settings"] = {
                name: x
                for name, x in self._settings.items()
                if name not in _HOLD_TEXTS or isinstance(x, str | os.PathLike | float | int | None)
            }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "model_" in state:
            with tempfile.TemporaryDirectory() as scratch:
                (path := Path(scratch, "model.keras")).write_bytes(state["model_"])
                self.model_ = load_model(path)


def _targets(y: Any) -> np.ndarray:
    """`y` as a row of labels, or as a matrix of 0s and 1s."""
    if y is None:
        raise ValueError("SklearnClassifier requires y to be passed, but the target y is None.")
    y = y.toarray() if hasattr(y, "toarray") else y
    y = np.array(y if hasattr(y, "__array__") else list(y), object)
    if y.shape[1:] == (1,):
        y = column_or_1d(y, dtype=object, warn=True)
    if y.ndim == 1 and not any(isinstance(x, list | tuple | set | np.ndarray) for x in y):
        return np.asarray(y)
    if y.ndim != 2 or not ((y == 0) | (y == 1)).all():
        raise ValueError(_NOT_A_MATRIX)
    return np.asarray(y, bool)
