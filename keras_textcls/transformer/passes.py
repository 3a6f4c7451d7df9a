"""Running a transformer over many rows: in groups of like length, several groups at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib
import numpy as np
import tensorflow as tf

from keras_textcls.layers import cpu_kernels

CPU_POSITIONS = 640
"""In one group. Its widest layer then stays in a CPU's cache."""
GPU_POSITIONS = 16_384
AT_ONCE = 3

Track = Callable[[Iterable[Any], int], Iterable[Any]]
"""Shows progress: given some steps and their number, it yields the steps."""


def traced(function: Callable[[Any], Any], spec: tf.TensorSpec) -> Callable[[Any], np.ndarray]:
    """The function as a graph, from an array to a float32 array."""
    graph = tf.function(lambda x: tf.cast(function(x), tf.float32), autograph=False)
    concrete = graph.get_concrete_function(spec)
    return lambda values: concrete(tf.convert_to_tensor(values, spec.dtype)).numpy()


def sorted_groups(lengths: np.ndarray) -> list[np.ndarray]:
    """The places of the rows, shortest first."""
    budget = CPU_POSITIONS if cpu_kernels.enabled() else GPU_POSITIONS
    order = np.argsort(lengths, kind="stable")
    ends = np.cumsum(np.maximum(lengths[order], 1)) // budget
    return np.split(order, np.flatnonzero(np.diff(ends)) + 1) if len(order) else []


def unpadded_groups(lengths: np.ndarray) -> list[np.ndarray]:
    """The places of the rows, in groups of one length each."""
    groups = []
    for length in np.unique(lengths):
        places = np.flatnonzero(lengths == length)
        groups += np.array_split(
            places, min(len(places), -(-len(places) * length // CPU_POSITIONS) or 1)
        )
    return groups


def cores() -> int:
    """As many as TensorFlow has been limited to, or else all that the process may use."""
    limit = tf.config.threading.get_intra_op_parallelism_threads()
    return limit or int(os.environ.get("TF_NUM_INTRAOP_THREADS") or 0) or joblib.cpu_count()


def side_by_side(
    function: Callable[[Any], Any], groups: Iterable[Any], at_once: int = AT_ONCE
) -> Iterator[Any]:
    """Like `map`. One small group cannot keep every core busy."""
    pool = ThreadPoolExecutor(at_once)
    try:
        yield from pool.map(function, groups)
    finally:
        pool.shutdown(cancel_futures=True)


def in_sorted_groups(function: Callable[[np.ndarray], Any], lengths: np.ndarray) -> np.ndarray:
    """The function's results for each group of places, back in the rows' order."""
    groups = sorted_groups(lengths)
    return np.concatenate(list(side_by_side(function, groups)))[np.argsort(np.concatenate(groups))]
