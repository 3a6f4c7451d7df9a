"""Results that are worked out from a corpus once, however many folds and trials ask for them."""

import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from keras_textcls.text.corpus import Corpus
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.ragged_file import RaggedFile

Result = TypeVar("Result")

_RESULTS: weakref.WeakKeyDictionary[RaggedFile, dict[Hashable, Any]] = weakref.WeakKeyDictionary()
"""For each store of texts, as long as it lives. No result may refer to its own store."""


def per_store(corpus: Corpus, key: tuple[Hashable, ...], compute: Callable[[], Result]) -> Result:
    """Compute once for all the subsets of a store. A second thread waits for the first."""
    results = _RESULTS.setdefault(corpus.texts, {})
    with results.setdefault(("lock", key), threading.Lock()):
        if key not in results:
            results[key] = compute()
    return results[key]


def per_rows(corpus: Corpus, key: tuple[Hashable, ...], compute: Callable[[], Result]) -> Result:
    """Compute once for these very rows, labels and weights."""
    return per_store(corpus, (corpus.fingerprint(), *key), compute)


def encoded(corpus: Corpus, encoder: TextEncoder, names: Sequence[str]) -> dict[str, RaggedFile]:
    """The whole store's `word_ids`, `char_ids` or both."""

    def encode() -> dict[str, RaggedFile]:
        files = {name: RaggedFile(np.int32) for name in names}
        for chunk in corpus.whole().chunks():
            for name, ids in encoder.encode(tf.constant(chunk), names)[0].items():
                files[name].append(ids.flat_values.numpy().tobytes(), ids.row_lengths().numpy())
        for file in files.values():
            file.finish()
        return files

    return per_store(corpus, ("ids", *names, *encoder.settings().values()), encode)
