"""Tracing a training or test step once, for batches of any shape.

Keras traces for the first batch's exact shape, and again whenever another axis turns out to vary.
Batches here vary in both axes, and a trace takes seconds.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

Step = Callable[[Any], Any]


def traced_once(model: keras.Model, step: Step, stock: Step) -> Step:
    """A function from an iterator to one step's logs. `stock` is Keras's, for all other cases."""
    if model.run_eagerly or model.jit_compile or model.steps_per_execution != 1:
        return stock
    graphs: dict[str, Step] = {}

    @tf.autograph.experimental.do_not_convert
    def run(data: Any) -> Any:
        return model.distribute_strategy.run(step, args=(data,))

    def next_step(iterator: Any) -> Any:
        if not isinstance(iterator, tf.data.Iterator):  # A strategy has an iterator of its own.
            return stock(iterator)
        if (key := repr(iterator.element_spec)) not in graphs:
            graphs[key] = tf.function(run, input_signature=[iterator.element_spec])
        return graphs[key](next(iterator))

    return next_step
