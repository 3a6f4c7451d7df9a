"""Which words each block of a dense network reads."""

from typing import NamedTuple

import keras

from keras_textcls.layers import DenseConvBlock, ScalePooling


class Scale(NamedTuple):
    """Position `i` of the block's output reads `width` words from `i * stride - before`."""

    block: DenseConvBlock
    stride: int
    before: int
    width: int


def find_scales(network: keras.Model) -> tuple[list[Scale], int]:
    """The network's blocks in order, and the stride after the last pooling."""
    scales, stride, before, width = [], 1, 0, 1
    for layer in network.layers:
        if isinstance(layer, DenseConvBlock):
            before += (layer.window_size - 1) // 2 * stride
            width += (layer.window_size - 1) * stride
            scales.append(Scale(layer, stride, before, width))
        elif isinstance(layer, ScalePooling):
            width += 2 * stride
            stride *= 2
    return scales, stride
