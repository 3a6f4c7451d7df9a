"""The training and test steps, for batches from `Batches`, on any number of replicas.

Training sees the network alone. Evaluation sees the whole model.
"""

from typing import Any

import tensorflow as tf

from keras_textcls.classifier import label_forms
from keras_textcls.classifier.strategies import in_scope
from keras_textcls.models.text_model import TextModel


def train_step(model: TextModel, data: Any) -> dict[str, tf.Tensor]:
    features, targets, weights = data
    smoothing = model.recipe.label_smoothing if model.follows_recipe else 0.0
    smoothed = model.targets.smoothed(targets, smoothing)  # here, so that val_loss is plain
    with tf.GradientTape() as tape:
        logits = model.decision.pooled(model.network_logits(features, training=True))
        scores = model.decision.probabilities(logits)
        loss = _batch_loss(model, features, smoothed, scores, weights, True)
        scaled = model.optimizer.scale_loss(loss)
    variables = model.trainable_weights
    model.optimizer.apply_gradients(zip(tape.gradient(scaled, variables), variables, strict=True))
    return _logs(model, features, targets, weights, scores, loss)


def test_step(model: TextModel, data: Any) -> dict[str, tf.Tensor]:
    features, targets, weights = data
    scores = model(features, training=False)
    loss = _batch_loss(model, features, targets, scores, weights, False)
    return _logs(model, features, targets, weights, scores, loss)


def _batch_loss(
    model: TextModel, features: Any, targets: Any, scores: tf.Tensor, weights: Any, training: bool
) -> tf.Tensor:
    targets, scores = label_forms.in_form(model.loss_form, targets, scores)
    return model.compute_loss(features, targets, scores, weights * features["real"], training)


def _logs(
    model: TextModel, features: Any, targets: Any, weights: Any, scores: tf.Tensor, loss: tf.Tensor
) -> dict[str, tf.Tensor]:
    replicas = model.distribute_strategy.num_replicas_in_sync
    real = features["real"]
    tracker = next(metric for metric in model.metrics if metric.name == "loss")
    rows = tf.reduce_sum(tf.cast(real > 0, tf.float32))
    if replicas > 1:
        rows = tf.distribute.get_replica_context().all_reduce("SUM", rows) / replicas
        targets, weights, scores = (part[real > 0] for part in (targets, weights, scores))
    tracker.update_state(loss * replicas, sample_weight=rows)
    logs = model.compute_metrics(features, model.targets.hardened(targets), scores, weights)
    if isinstance(model.distribute_strategy, tf.distribute.MultiWorkerMirroredStrategy):
        # Keras averages the workers' logs over a first axis, which scalars lack.
        return {name: value[None] for name, value in logs.items()}
    return logs


def build_state(model: TextModel) -> None:
    """Create the variables of the optimiser and the metrics, in the strategy's scope."""
    with in_scope(model.distribute_strategy):
        if not model.optimizer.built:
            model.optimizer.build(model.trainable_weights)
        scores = tf.fill([1, model.num_classes], 1 / model.num_classes)
        for metric in model.metrics:
            if not getattr(metric, "built", True):
                metric.build(scores, scores)
