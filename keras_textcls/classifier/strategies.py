"""Choosing a `tf.distribute` strategy by name, and what its workers must agree on."""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Iterator
from typing import TypeAlias

import tensorflow as tf

NAMES = ("auto", "single", "mirrored", "multi-worker")
Strategy: TypeAlias = str | tf.distribute.Strategy
_BROKEN_LINK = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.UnavailableError,
)


def resolve_strategy(strategy: Strategy) -> tf.distribute.Strategy:
    """The strategy itself, or the one that a name stands for.

    `auto` is the strategy whose scope we are in, else all the workers that `TF_CONFIG` lists,
    else all the visible GPUs.
    """
    if isinstance(strategy, tf.distribute.Strategy):
        return strategy
    if strategy not in NAMES:
        raise ValueError(f"There is no strategy {strategy!r}; choose one of {', '.join(NAMES)}.")
    if tf.distribute.has_strategy():
        if strategy != "auto":
            raise ValueError(f"strategy is {strategy!r} inside a strategy's scope; give only one.")
        return tf.distribute.get_strategy()
    if strategy == "multi-worker" or (strategy == "auto" and _cluster()):
        return _multi_worker()
    several_gpus = len(tf.config.get_visible_devices("GPU")) > 1
    if strategy == "mirrored" or (strategy == "auto" and several_gpus):
        return _mirrored()
    return tf.distribute.get_strategy()


def in_scope(strategy: tf.distribute.Strategy) -> contextlib.AbstractContextManager[object]:
    """The strategy's scope, unless we are in it already."""
    return (
        contextlib.nullcontext() if tf.distribute.get_strategy() is strategy else strategy.scope()
    )


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Whether this is the one process that writes files."""
    resolver = strategy.cluster_resolver
    if resolver is None or not resolver.task_type:
        return True
    first = "chief" if "chief" in resolver.cluster_spec().jobs else "worker"
    return bool(resolver.task_type == first and resolver.task_id == 0)


@contextlib.contextmanager
def noticing_lost_workers(strategy: tf.distribute.Strategy) -> Iterator[None]:
    """Say in plain words what TensorFlow reports as a page about collective ops."""
    try:
        yield
    except _BROKEN_LINK as error:
        if not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
            raise
        raise ConnectionError(
            "Another worker has stopped or cannot be reached. Start all the workers again."
        ) from error


def workers_agree(strategy: tf.distribute.Strategy, value: str) -> bool:
    """Whether every worker came here with the same value. It waits for them all."""
    if not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
        return True
    digest = [[float(byte) for byte in hashlib.sha256(value.encode()).digest()]]
    with noticing_lost_workers(strategy):
        everyone = strategy.gather(strategy.run(lambda: tf.constant(digest)), axis=0).numpy()
    return bool((everyone == everyone[0]).all())


def _cluster() -> dict[str, list[str]]:
    try:
        return dict(json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster", {}))
    except (ValueError, AttributeError, TypeError) as error:
        raise ValueError(f"TF_CONFIG is not a JSON object with a cluster: {error}.") from None


@functools.cache
def _mirrored() -> tf.distribute.Strategy:
    if tf.config.list_logical_devices("GPU"):
        return tf.distribute.MirroredStrategy()
    # The default, collective ops, would clash with those of any other strategy in the process.
    cpus = tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy(cpus, tf.distribute.ReductionToOneDevice())


@functools.cache
def _multi_worker() -> tf.distribute.Strategy:
    if not _cluster():
        raise ValueError(
            "The multi-worker strategy needs TF_CONFIG, listing the cluster's workers."
        )
    try:
        return tf.distribute.MultiWorkerMirroredStrategy()
    except RuntimeError as error:
        raise ValueError(
            "The workers must connect before TensorFlow runs anything; start training first in "
            f"a new process, or create the strategy at its top ({error})."
        ) from None
