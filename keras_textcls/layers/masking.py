"""What the layers share about padding masks."""

from typing import Any

from keras import ops

Tensor = Any


def shared_mask(mask: Tensor | list[Tensor] | None) -> Tensor | None:
    """Return the one mask of several inputs that cover the same positions."""
    if isinstance(mask, list | tuple):
        return next((each for each in mask if each is not None), None)
    return mask


def zero_padding(features: Tensor, mask: Tensor | None) -> Tensor:
    """Set `(batch, length, features)` to zero where `(batch, length)` is masked."""
    if mask is None:
        return features
    return features * ops.cast(ops.expand_dims(mask, -1), features.dtype)
