"""The training and test steps, for batches from `Batches`, on any number of replicas."""

from typing import Any

import keras
import tensorflow as tf

from keras_textcls.fitting.optimizers import compile_arguments
from keras_textcls.fitting.strategies import in_scope
from keras_textcls.models.text_model import TextModel

_DENSE_TARGET_LOSSES = ("categorical", "binary", "kl", "squared", "mse", "hinge")


class Trainer(TextModel):
    """The part of `TextClassifier` that Keras's `fit` and `evaluate` call back into.

    Training sees the network alone. Evaluation sees the whole model.
    """

    follows_recipe = False
    """Whether the optimiser and loss are the recipe's, not those of the user's own `compile`."""

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Keras's `compile`. The recipe's schedule and label smoothing then no longer apply."""
        with in_scope(self.distribute_strategy):
            super().compile(*args, **{"jit_compile": False} | kwargs)  # lengths vary by batch
        self.follows_recipe = False

    def compile_from_recipe(self) -> None:
        with in_scope(self.distribute_strategy):
            self.compile(**compile_arguments(self.recipe, self.multi_label))
        self.follows_recipe = True

    def get_compile_config(self) -> dict[str, Any] | None:
        if not self.compiled:
            return None
        state = {"follows_recipe": self.follows_recipe, "has_state": self.optimizer.built}
        return super().get_compile_config() | state

    def compile_from_config(self, config: dict[str, Any]) -> None:
        config = keras.saving.deserialize_keras_object(config)
        follows_recipe, has_state = config.pop("follows_recipe"), config.pop("has_state")
        self.compile(**config)
        self.follows_recipe = follows_recipe
        if has_state:
            self.optimizer.build(self.trainable_weights)

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        features, targets, weights = data
        targets = self._as_loss_wants(targets)
        smoothed = targets
        if self.follows_recipe and not self.multi_label:  # here, so that val_loss is the plain one
            smoothing = self.recipe.label_smoothing
            smoothed = targets * (1 - smoothing) + smoothing / self.num_classes
        with tf.GradientTape() as tape:
            scores = self.decision.probabilities(self.network_logits(features, training=True))
            loss = self.compute_loss(features, smoothed, scores, weights * features["real"], True)
            scaled = self.optimizer.scale_loss(loss)
        variables = self.trainable_weights
        self.optimizer.apply_gradients(
            zip(tape.gradient(scaled, variables), variables, strict=True)
        )
        return self._logs(features, targets, weights, scores, loss)

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        features, targets, weights = data
        targets, scores = self._as_loss_wants(targets), self(features, training=False)
        loss = self.compute_loss(features, targets, scores, weights * features["real"], False)
        return self._logs(features, targets, weights, scores, loss)

    def _as_loss_wants(self, targets: tf.Tensor) -> tf.Tensor:
        """One-hot rows for Keras's dense losses; class indices for sparse and unknown ones."""
        if self.multi_label:
            return tf.cast(targets, tf.float32)
        loss = self.loss
        name = loss if isinstance(loss, str) else getattr(loss, "__name__", type(loss).__name__)
        name = name.lower()
        if "sparse" in name or not any(part in name for part in _DENSE_TARGET_LOSSES):
            return targets
        return tf.one_hot(targets, self.num_classes)

    def _logs(
        self, features: Any, targets: Any, weights: Any, scores: tf.Tensor, loss: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        replicas = self.distribute_strategy.num_replicas_in_sync
        real = features["real"]
        tracker = next(metric for metric in self.metrics if metric.name == "loss")
        rows = tf.reduce_sum(tf.cast(real > 0, tf.float32))
        if replicas > 1:
            rows = tf.distribute.get_replica_context().all_reduce("SUM", rows) / replicas
            targets, weights, scores = (part[real > 0] for part in (targets, weights, scores))
        tracker.update_state(loss * replicas, sample_weight=rows)
        logs = self.compute_metrics(features, targets, scores, weights)
        if isinstance(self.distribute_strategy, tf.distribute.MultiWorkerMirroredStrategy):
            # Keras averages the workers' logs over a first axis, which scalars lack.
            return {name: value[None] for name, value in logs.items()}
        return logs

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Replaces Keras's private hook, which fails on several workers: it averages a batch.

        What it is for, creating the metrics' and optimiser's variables in the strategy's scope,
        needs no data here.
        """
        with in_scope(self.distribute_strategy):
            if not self.optimizer.built:
                self.optimizer.build(self.trainable_weights)
            scores = tf.fill([1, self.num_classes], 1 / self.num_classes)
            targets = self._as_loss_wants(scores if self.multi_label else tf.zeros([1], tf.int32))
            for metric in self.metrics:
                if not getattr(metric, "built", True):
                    metric.build(targets, scores)
