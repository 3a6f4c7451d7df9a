"""Running a model over any number of raw texts, in groups of like length."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from keras_textcls.layers import cpu_kernels
from keras_textcls.models.text_model import TextModel
from keras_textcls.text.corpus import chunked

BATCH_SIZE = 2048
CPU_GROUP_SIZE = 48
TRANSFORMER_GROUP_SIZE = 96
"""Its weights are too large for a CPU's cache, so each pass over them should serve more texts."""
GPU_GROUP_SIZE = 256
GROUP_BYTES = 400_000
"""Long texts go in smaller groups, since the linear branch's memory grows with the bytes."""
GROUPS_AT_ONCE = 4
EAGER_GROUPS = 8
"""Tracing takes about as long as answering so many groups without a graph."""

TextFunction = Callable[[tf.Tensor], tf.Tensor]


def group_size(model: TextModel) -> int:
    if not cpu_kernels.enabled():
        return GPU_GROUP_SIZE
    return TRANSFORMER_GROUP_SIZE if model.architecture.has_backbone else CPU_GROUP_SIZE


def in_groups(
    function: TextFunction, texts: tf.Tensor, size: int, most_bytes: int = GROUP_BYTES
) -> tf.Tensor:
    """Run a function that gives a row for each text, in the graph, on one sorted group at a time.

    A batch mixes lengths. Small sorted groups spare the padding, stay in a CPU's cache, and run
    side by side. A group has about `size` texts or about `most_bytes` bytes, whichever is less.
    """
    count = tf.shape(texts)[0]
    texts = tf.concat([texts, tf.fill([tf.maximum(1 - count, 0)], "")], 0)  # for an empty batch
    lengths, order = tf.math.top_k(tf.strings.length(texts), tf.size(texts))
    least = most_bytes // size
    costs = tf.cast(tf.clip_by_value(lengths, least, least * size), tf.int64)
    numbers = tf.cast(tf.cumsum(costs, exclusive=True) // (least * size), tf.int32)
    groups = numbers[-1] + 1
    starts = tf.searchsorted(numbers, tf.range(groups + 1))

    def run(group: tf.Tensor, results: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        rows = order[starts[group] : starts[group + 1]]
        return group + 1, results.write(group, function(tf.gather(texts, rows)))

    results = tf.TensorArray(tf.float32, groups, element_shape=[None, None], infer_shape=False)
    _, results = tf.while_loop(
        lambda group, _: group < groups, run, [0, results], parallel_iterations=GROUPS_AT_ONCE
    )
    return tf.gather(results.concat(), tf.math.invert_permutation(order))[:count]


class Scorer:
    """Runs a TensorFlow function of a vector of strings, and of some scalars, on Python strings."""

    def __init__(self, function: Callable[..., tf.Tensor], model: TextModel) -> None:
        self.function = function
        self.max_bytes = model.encoder.max_bytes
        self.size = group_size(model)
        self.groups = 0
        self.traced: Callable[..., tf.Tensor] | None = None

    def batch(self, texts: Iterable[str], *scalars: tf.Tensor) -> np.ndarray:
        raw = [text[: self.max_bytes].encode(errors="replace") for text in texts]
        strings = tf.constant(raw, tf.string)
        self.groups += 1 + len(raw) // self.size + sum(map(len, raw)) // GROUP_BYTES
        if self.groups <= EAGER_GROUPS:  # in the same groups, which round in the same way
            return self._grouped(strings, *scalars).numpy()
        if self.traced is None:
            specs = [tf.TensorSpec([None], tf.string), *map(tf.TensorSpec.from_tensor, scalars)]
            self.traced = tf.function(self._grouped, autograph=False).get_concrete_function(*specs)
        return self.traced(strings, *scalars).numpy()

    def __call__(self, texts: Iterable[str], *scalars: tf.Tensor) -> np.ndarray:
        batches = [self.batch(chunk, *scalars) for chunk in chunked(texts, BATCH_SIZE)]
        return np.concatenate(batches or [self.batch([], *scalars)])

    def _grouped(self, texts: tf.Tensor, *scalars: tf.Tensor) -> tf.Tensor:
        return in_groups(lambda group: self.function(group, *scalars), texts, self.size)


def check_top(count: Any, name: str = "top") -> None:
    if not isinstance(count, numbers.Integral) or int(count) < 1:
        raise ValueError(f"{name} is {count!r}, but must be a whole number above 0.")


def ranked(
    probabilities: np.ndarray, names: list[Any], count: int
) -> list[list[tuple[Any, float]]]:
    """Each row's likeliest classes, with their probabilities."""
    best = np.argsort(-probabilities, 1, kind="stable")[:, :count]
    return [
        [(names[index], float(row[index])) for index in indices]
        for row, indices in zip(probabilities, best, strict=True)
    ]
