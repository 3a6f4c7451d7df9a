"""Running a model over any number of raw texts, in batches of like length."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import tensorflow as tf

from keras_textcls.fitting.corpus import chunked

BATCH_SIZE = 128
SORTED_TOGETHER = 8192


def score_texts(
    function: Callable[[tf.Tensor], tf.Tensor],
    texts: Iterable[str],
    width: int,
    max_bytes: int,
    batch_size: int | None = None,
) -> np.ndarray:
    """`(texts, width)` results of a function from a vector of strings, in the texts' order."""
    chunks = _scored_chunks(function, texts, max_bytes, batch_size or BATCH_SIZE)
    return np.concatenate([np.zeros((0, width), np.float32), *chunks])


def _scored_chunks(
    function: Callable[[tf.Tensor], tf.Tensor],
    texts: Iterable[str],
    max_bytes: int,
    batch_size: int,
) -> Iterator[np.ndarray]:
    cut = (text[:max_bytes].encode(errors="replace") for text in texts)
    for chunk in chunked(cut, max(SORTED_TOGETHER, batch_size)):
        order = np.argsort([len(text) for text in chunk], kind="stable")
        batches = (tf.constant([chunk[row] for row in rows]) for rows in chunked(order, batch_size))
        yield np.concatenate([function(batch).numpy() for batch in batches])[np.argsort(order)]
