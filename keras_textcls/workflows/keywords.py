"""The keywords that `train` and `tune` take besides their own, spelled out for editors."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, TypeVar

from keras_textcls.data import ReadOptions
from keras_textcls.models.recipe import Recipe

Function = TypeVar("Function", bound=Callable[..., Any])


class Settings(TypedDict, total=False):
    """The fields of `Recipe`, and the options of `read_examples`. A test keeps them equal."""

    tokenizer: str
    min_count: int
    max_vocabulary: int
    max_words: int | None
    max_characters: int | None
    alphabet: str | None
    embedding_dim: int
    cooccurrence: bool
    vector_use: str
    standardize_vectors: bool
    frequent_vectors: int
    filters: int | None
    window_size: int
    depth: int
    pooling: bool
    attention: bool
    attention_units: Sequence[int]
    head: str | None
    l1: float
    char_filters: int
    word_filters: int
    widths: Sequence[int]
    lstm_units: int
    hidden_units: int
    word_dropout: float | None
    embedding_dropout: float
    dropout: float
    mixed_precision: bool
    linear_branch: bool
    optimizer: str
    learning_rate: float | None
    schedule: str
    label_smoothing: float
    batch_size: int | None
    epochs: int | None
    patience: int | None
    validation_split: float | None
    refit: bool
    linear_share: float | None
    backbone: str | os.PathLike[str] | None
    tuned_layers: int | None
    max_unlabelled: int | None
    augmented: int | None
    as_released: bool | None
    early_exit: bool | None
    folds: int | None
    text_column: str | Sequence[str] | None
    label_column: str | Sequence[str] | None
    weight_column: str | None
    label_separator: str | None
    encoding: str | None
    format: str | None
    header: bool | None
    sheet: str | None
    split: str | None
    separator: str | None
    quote: str | None
    skip_rows: int | str | Sequence[int] | None


def with_settings(function: Function) -> Function:
    """Show `Settings` in the function's signature, which is what a notebook completes from."""
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    fields = [*dataclasses.fields(Recipe), *dataclasses.fields(ReadOptions)]
    defaults = {field.name: field.default for field in fields}
    more = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=defaults[name], annotation=kind)
        for name, kind in Settings.__annotations__.items()
        if name not in signature.parameters
    ]
    function.__signature__ = signature.replace(parameters=[*named, *more, rest])  # type: ignore[attr-defined]
    return function
