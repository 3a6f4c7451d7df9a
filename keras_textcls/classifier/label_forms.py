"""Giving a user's own loss and metrics the labels in the form that each expects.

Batches hold a row of probabilities for each text. Some losses and metrics want class indices
instead, and on two classes Keras's yes-or-no metrics want the second class's column alone.
"""

import warnings
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import metrics as stock

from keras_textcls.models.targets import ManyLabels, Targets

ROWS, INDICES, DECISIONS, POSITIVE = "rows", "indices", "decisions", "positive"
_YES_OR_NO = (
    stock.AUC,
    stock.BinaryIoU,
    stock.FalseNegatives,
    stock.FalsePositives,
    stock.Precision,
    stock.PrecisionAtRecall,
    stock.Recall,
    stock.RecallAtPrecision,
    stock.SensitivityAtSpecificity,
    stock.SpecificityAtSensitivity,
    stock.TrueNegatives,
    stock.TruePositives,
)


def in_form(form: str, rows: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    if form == POSITIVE:
        return rows[:, 1:], scores[:, 1:]
    if form == ROWS:
        return rows, scores
    return tf.argmax(rows, 1, tf.int32), scores if form == INDICES else tf.argmax(scores, 1)


def loss_form(loss: Any, targets: Targets, num_classes: int) -> str:
    """Found by trying: in the right form, a loss is lower for right answers than for wrong ones."""
    if loss is None or isinstance(targets, ManyLabels):
        return ROWS
    function = keras.losses.get(keras.tree.flatten(loss)[0])
    count = 5 if num_classes == 3 else 3  # unlike the classes' count, so that nothing broadcasts
    runs, failure = [], None
    for form in (INDICES, ROWS):
        try:
            if _prefers_right_answers(function, form, count, num_classes):
                return form
            runs.append(form)
        except (ValueError, TypeError, IndexError, tf.errors.OpError) as error:
            failure = error
    if runs:
        return runs[0]
    raise ValueError(
        "The loss takes neither class indices nor one-hot rows as its first argument, beside "
        f"probabilities of shape (batch, {num_classes}); try categorical_crossentropy."
    ) from failure


def _prefers_right_answers(loss: Any, form: str, count: int, num_classes: int) -> bool:
    def value(truth: int, answer: int) -> float:
        rows, scores = (tf.one_hot([each] * count, num_classes) for each in (truth, answer))
        rows, scores = in_form(form, rows, 0.9 * scores + 0.1 / num_classes)
        with warnings.catch_warnings(action="ignore"):
            return float(np.mean(loss(tf.cast(rows, tf.float32), scores)))

    last = num_classes - 1
    return value(0, 0) < value(0, last) and value(last, last) < value(last, 0)


def adapted(metrics: Any, targets: Targets, num_classes: int, usual: str) -> list[Any] | None:
    """The metrics, each wrapped if it needs another form. A user's own gets the `usual` one."""
    if metrics is None:
        return None
    if not isinstance(metrics, list | tuple | dict):
        raise ValueError(f"metrics is {metrics!r}; give a list, such as [{metrics!r}].")
    result = []
    for given in keras.tree.flatten(metrics):
        metric = _as_object(given, targets)
        form = _metric_form(metric, targets, num_classes, usual)
        result.append(metric if form == ROWS else InForm(metric, form, name=metric.name))
    return result


def _as_object(given: Any, targets: Targets) -> keras.metrics.Metric:
    if isinstance(given, str) and given in ("accuracy", "acc"):
        return targets.accuracy(given)
    metric = stock.get(given)
    if not isinstance(metric, stock.Metric):
        metric = stock.MeanMetricWrapper(metric, name=getattr(metric, "__name__", None))
    if isinstance(given, str):
        metric.name = given
    return metric


def _metric_form(metric: Any, targets: Targets, num_classes: int, usual: str) -> str:
    if isinstance(metric, InForm):
        return ROWS
    kind = metric.get_config()["fn"] if type(metric) is stock.MeanMetricWrapper else type(metric)
    if isinstance(kind, dict):
        module, name = kind.get("module") or "", str(kind.get("config"))
    else:
        module, name = getattr(kind, "__module__", ""), getattr(kind, "__name__", "")
    is_stock = module.split(".")[0] == "keras" or hasattr(stock, name)
    indices = is_stock and name.lower().startswith("sparse")
    decisions = type(metric) in (stock.Accuracy, stock.IoU, stock.MeanIoU)
    if isinstance(targets, ManyLabels):
        if indices or decisions:
            raise ValueError(
                f"The metric {metric.name} needs one label a text, and this model is multi-label; "
                "use BinaryAccuracy, Precision, Recall, AUC or F1Score(threshold=0.5)."
            )
        return ROWS
    if decisions:
        return DECISIONS if getattr(metric, "sparse_y_pred", True) else INDICES
    if isinstance(metric, _YES_OR_NO):
        chosen = [getattr(metric, name, None) for name in ("class_id", "top_k")]
        one_column = chosen == [None, None] and not getattr(metric, "multi_label", False)
        return POSITIVE if num_classes == 2 and one_column else ROWS
    if isinstance(metric, stock.FBetaScore):
        return ROWS
    return (INDICES if indices else ROWS) if is_stock else usual


@keras.saving.register_keras_serializable(package="keras_textcls")
class InForm(keras.metrics.Metric):
    """A metric that is given its labels and scores in another form than rows."""

    def __init__(self, metric: keras.metrics.Metric, form: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.metric = metric
        self.form = form

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        self.metric.update_state(*in_form(self.form, y_true, y_pred), sample_weight=sample_weight)

    def result(self) -> Any:
        return self.metric.result()

    def reset_state(self) -> None:
        self.metric.reset_state()

    def get_config(self) -> dict[str, Any]:
        metric = keras.saving.serialize_keras_object(self.metric)
        return super().get_config() | {"metric": metric, "form": self.form}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "InForm":
        return cls(**config | {"metric": keras.saving.deserialize_keras_object(config["metric"])})
