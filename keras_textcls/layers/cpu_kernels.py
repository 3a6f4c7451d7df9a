"""Faster routes to the same numbers, for TensorFlow on a CPU.

Each layer has a portable path in `keras.ops`, which also suits a GPU. It takes a route from here
only where `enabled()` says so. TensorFlow is imported late: other backends need none.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import keras

from keras_textcls.layers.masking import Tensor

# Not a ContextVar: tf.distribute traces each replica in a thread of its own.
_forced: list[bool] = []


@contextlib.contextmanager
def forced(value: bool) -> Iterator[None]:
    """Turn these routes on or off whatever the devices, as an export for a CPU server must."""
    _forced.append(value)
    try:
        yield
    finally:
        _forced.pop()


def enabled() -> bool:
    """Whether this is TensorFlow with no accelerator in sight, and XLA is not compiling."""
    if keras.backend.backend() != "tensorflow":
        return False
    import tensorflow as tf

    if tf.__internal__.get_enclosing_xla_context():  # XLA has no fused LSTM, and fixes all shapes.
        return False
    if _forced:
        return _forced[-1]
    return all(device.device_type == "CPU" for device in tf.config.get_visible_devices())


def take(table: Tensor, ids: Tensor) -> Tensor:
    """Rows of a table. `ops.take` also handles negative ids, and copies a variable to read it."""
    if keras.backend.backend() != "tensorflow":
        return keras.ops.take(table, ids, axis=0)
    import tensorflow as tf

    return tf.gather(table.value if isinstance(table, keras.Variable) else table, ids)


def best_positions(responses: Tensor) -> Tensor:
    """The argmax over axis 1. `ops.argmax` first makes three passes to order -0.0 before 0.0."""
    if keras.backend.backend() != "tensorflow":
        return keras.ops.argmax(responses, 1)
    import tensorflow as tf

    return tf.argmax(responses, 1, tf.int32)


def packing(mask: Tensor | None, positions: Any) -> tuple[Callable[[Tensor], Tensor], ...]:
    """Two functions: one leaves the padding's rows out of a matrix, and one puts zeros back.

    Padding is a quarter of a batch of short texts. Where the route is off, they do nothing.
    """
    if mask is None or not enabled():
        return (lambda rows: rows,) * 2
    import tensorflow as tf

    real = tf.cast(tf.where(tf.reshape(mask, [-1])), tf.int32)
    return (
        lambda rows: tf.gather_nd(rows, real),
        lambda rows: tf.scatter_nd(real, rows, [positions, rows.shape[1]]),
    )


def same_conv(features: Tensor, kernel: Tensor) -> Tensor:
    """A length-preserving convolution whose gradients are two plain matrix products.

    TensorFlow's own gradient kernels for convolutions reach half the speed of its matrix product.
    """
    import tensorflow as tf

    return _traced_conv(*kernel.shape, features.dtype)(features, tf.convert_to_tensor(kernel))


@functools.cache
def _traced_conv(width: int, inputs: int, filters: int, dtype: Any) -> Any:
    """TensorFlow keeps any graph with a custom gradient for ever, so this one holds no model."""
    import tensorflow as tf

    before = (width - 1) // 2

    @tf.custom_gradient
    def convolve(x: Tensor, w: Tensor) -> tuple[Tensor, Any]:
        def gradients(upstream: Tensor) -> tuple[Tensor, Tensor]:
            length = tf.shape(x)[1]
            padded = tf.pad(upstream, [[0, 0], [width - 1 - before, before], [0, 0]])
            windows = [padded[:, start : start + length] for start in reversed(range(width))]
            patches = tf.reshape(tf.concat(windows, -1), [-1, width * filters])
            matrix = tf.reshape(tf.transpose(w, [1, 0, 2]), [inputs, width * filters])
            for_x = tf.matmul(patches, matrix, transpose_b=True)
            for_w = tf.matmul(tf.reshape(x, [-1, inputs]), patches, transpose_a=True)
            for_w = tf.transpose(tf.reshape(for_w, [inputs, width, filters]), [1, 0, 2])
            return tf.reshape(for_x, tf.shape(x)), for_w

        return tf.nn.conv1d(x, w, 1, "SAME"), gradients

    shapes = [(None, None, inputs), (width, inputs, filters)]
    traced = tf.function(lambda x, w: convolve(x, w), autograph=False)
    return traced.get_concrete_function(*(tf.TensorSpec(shape, dtype) for shape in shapes))


def last_lstm_state(features: Tensor, lengths: Tensor, cell: Any, backwards: bool) -> Tensor:
    """Run a Keras `LSTMCell`'s weights over right-padded rows as one fused op, not a loop."""
    import tensorflow as tf

    if backwards:
        features = tf.reverse_sequence(features, lengths, seq_axis=1)
    steps = tf.transpose(tf.cast(features, tf.float32), [1, 0, 2])
    start = tf.zeros([tf.shape(steps)[1], cell.units])
    no_peephole = tf.zeros([cell.units])

    def reordered(weight: Tensor) -> Tensor:
        inputs, forget, candidate, outputs = tf.split(tf.cast(weight, tf.float32), 4, -1)
        return tf.concat([inputs, candidate, forget, outputs], -1)

    # Not BlockLSTMV2, which has Keras's order of gates but is given this op's gradient.
    states = tf.raw_ops.BlockLSTM(
        seq_len_max=tf.shape(steps, tf.int64)[0],
        x=steps,
        cs_prev=start,
        h_prev=start,
        w=reordered(tf.concat([cell.kernel, cell.recurrent_kernel], 0)),
        b=reordered(cell.bias),
        forget_bias=0,
        cell_clip=-1,
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
    ).h
    last = tf.gather_nd(states, tf.stack([lengths - 1, tf.range(tf.shape(lengths)[0])], 1))
    return tf.cast(last, features.dtype)
