"""Texts, labels and weights as users hold them, turned into one stream of examples."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from keras_textcls.data import Example, ExampleFiles, is_frame

_MISSING = object()


@dataclass
class DatasetRows:
    """Rows that come from `dataset_elements`. They are read as the dataset itself is."""

    rows: Iterable[tuple[Any, ...]]


def each_example(
    texts: Any, labels: Any = None, weights: Any = None, multi_label: bool = False
) -> Iterator[Example]:
    """Examples from parallel sequences, a `tf.data` dataset of tuples, or opened files."""
    if labels is not None:
        rows = _zip(texts=_values(texts, "texts"), labels=_values(labels, "labels"))
    elif isinstance(texts, tf.data.Dataset):
        rows = _dataset_rows(texts)
    elif isinstance(texts, DatasetRows):
        rows = iter(texts.rows)
    elif isinstance(texts, ExampleFiles):
        rows = iter(texts)
    else:
        raise ValueError(
            "The texts have no labels. Pass labels beside them, a tf.data dataset of "
            "(text, label) pairs, or the path of a labelled file."
        )
    if weights is not None:
        pairs = _zip(texts=rows, sample_weight=_values(weights, "sample_weight"))
        rows = ((*row[:2], weight) for row, weight in pairs)
    for index, row in enumerate(rows):
        if len(row) < 2:
            raise ValueError("The dataset has no labels; it should yield (text, label) pairs.")
        weight = _weight(row[2], index) if len(row) > 2 else 1.0
        yield Example(_text(row[0], index), _label(row[1], index, multi_label), weight)


def each_text(texts: Any) -> Iterator[str]:
    """Texts from a sequence or a dataset, whose labels, if it has any, are passed over."""
    if isinstance(texts, tf.data.Dataset):
        values: Iterable[Any] = (row[0] for row in _dataset_rows(texts))
    else:
        values = _values(texts, "texts")
    return (_text(value, index) for index, value in enumerate(values))


def _values(values: Any, name: str) -> Iterable[Any]:
    if isinstance(values, str | bytes):
        raise ValueError(f"{name} is one string; pass a list, such as [{values[:20]!r}].")
    if is_frame(values) and values.shape[1] != 1:
        raise ValueError(f"{name} is a table of {values.shape[1]} columns; pass one column.")
    if hasattr(type(values), "to_pylist") and not is_frame(values):  # an Arrow column
        return values.to_pylist()
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is a sparse matrix; pass the raw values, with no vectorizer.")
    if hasattr(values, "__array__") and not isinstance(values, Iterable):
        values = np.asarray(values)
    if isinstance(values, Mapping | set) or not isinstance(values, Iterable):
        raise ValueError(f"{name} is a {type(values).__name__}; pass a list, array or Series.")
    if tf.is_tensor(values) or is_frame(values):
        values = np.asarray(values)
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        return values[:, 0]
    return values


def _zip(**columns: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    for index, row in enumerate(itertools.zip_longest(*columns.values(), fillvalue=_MISSING)):
        for name, value in zip(columns, row, strict=True):
            if value is _MISSING:
                both = " and ".join(columns)
                raise ValueError(f"{both} differ in length: {name} ends after {index:,} rows.")
        yield row


def _dataset_rows(dataset: tf.data.Dataset) -> Iterator[tuple[Any, ...]]:
    check_ends(dataset)
    return itertools.chain.from_iterable(dataset_elements(dataset))


def check_ends(dataset: tf.data.Dataset) -> None:
    if dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise ValueError(
            "The dataset repeats for ever; leave out .repeat(), or give fit its steps_per_epoch."
        )


def is_batched(dataset: tf.data.Dataset) -> bool:
    return tf.nest.flatten(dataset.element_spec)[0].shape.rank != 0


def dataset_elements(dataset: tf.data.Dataset) -> Iterator[list[tuple[Any, ...]]]:
    """The rows of each batch; or if the dataset has no batches, each row in a list of its own."""
    spec = dataset.element_spec
    texts, *others = map(tf.nest.flatten, spec if isinstance(spec, tuple) else [spec])
    by_key = isinstance(spec, Mapping) or (len(texts) > 1 and isinstance(spec[0], Mapping))
    if (
        by_key
        or any(text.dtype != tf.string for text in texts)
        or [len(other) for other in others] not in ([], [1], [1, 1])
    ):
        raise ValueError(
            f"The dataset yields {spec}; it should yield raw strings, or (text, label) pairs, "
            "or (text, label, weight). Several texts go in a tuple: ((text_a, text_b), label)."
        )
    for element in dataset:
        parts = [
            part.to_list() if isinstance(part, tf.RaggedTensor) else part.numpy()
            for part in tf.nest.flatten(element)
        ]
        batched = not isinstance(parts[0], bytes)
        rows = zip(*(_values(x, "A batch") for x in parts), strict=True) if batched else [parts]
        yield [(_joined(row[: len(texts)]), *row[len(texts) :]) for row in rows]


def _joined(texts: Sequence[Any]) -> Any:
    """Several texts as one, as a table's text columns are joined."""
    if len(texts) == 1:
        return texts[0]
    return b" ".join(filter(None, (text.strip() for text in texts)))


def _weight(value: Any, index: int) -> float:
    try:
        weight = float(value)
    except (TypeError, ValueError):
        raise ValueError(
            f"Row {index} has {value!r:.40} for its weight; weights are numbers. In a dataset, "
            "several texts go in a tuple: ((text_a, text_b), label)."
        ) from None
    if not 0 <= weight < math.inf:
        raise ValueError(f"Row {index} has the weight {weight}; weights are finite and >= 0.")
    return weight


def _text(value: Any, index: int) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if not isinstance(value, str):
        raise ValueError(
            f"Row {index} has {value!r:.40} for its text; texts are strings. Drop missing ones, "
            'or fill them with "".'
        )
    return value


def _label(value: Any, index: int, multi_label: bool) -> Any:
    several = isinstance(value, list | tuple | set | frozenset | np.ndarray)
    if multi_label:
        if not several:
            raise ValueError(
                f"Row {index} has the label {value!r}; with multi_label=True each row needs a "
                f"list of labels, such as [{value!r}]."
            )
        labels = [_label(each, index, False) for each in value]
        if len(set(labels)) < len(labels) and set(labels) <= {0, 1}:
            raise ValueError(f"Row {index} is a row of 0s and 1s; list the labels that apply.")
        return tuple(sorted(set(labels), key=str))
    if several:
        raise ValueError(
            f"Row {index} has several labels, {value!r:.60}. Give one label a row, not one-hot "
            "vectors, or pass multi_label=True."
        )
    if not isinstance(value, str | int) and _is_missing(value):
        raise ValueError(f"Row {index} has no label; drop the rows whose label is missing.")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        return value.decode()
    if not isinstance(value, str | int | float):
        raise ValueError(f"Row {index} has the label {value!r}; use strings, numbers or booleans.")
    return value


def _is_missing(value: Any) -> bool:
    import pandas as pd  # slow to import

    return bool(pd.isna(value))
