"""What a transformer's frozen blocks make of each text, worked out once for all the epochs."""

import hashlib
import os
import tempfile
import weakref
from typing import TYPE_CHECKING

import numpy as np
import tensorflow as tf

from keras_textcls.text import cache
from keras_textcls.text.corpus import Corpus
from keras_textcls.transformer.network import FROZEN
from keras_textcls.transformer.passes import Track, side_by_side, sorted_groups, traced

if TYPE_CHECKING:
    from keras_textcls.models.text_model import TextModel

MOST_BYTES = 4_000_000_000


class FrozenStates:
    """The states of a store's rows, in 16 bits, in a temporary file."""

    def __init__(self, model: "TextModel", corpus: Corpus) -> None:
        self.ids = cache.encoded(corpus, model.encoder, ["word_ids"])["word_ids"]
        self.width = model.network.get_layer(FROZEN).output.shape[-1]
        self.starts = np.full(len(corpus.label_ids), -1)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as this object)
        weakref.finalize(self, self._file.close)

    def add(self, model: "TextModel", rows: np.ndarray, track: Track | None = None) -> None:
        """Work out the rows that are not here yet."""
        if not len(rows := rows[self.starts[rows] < 0]):
            return
        run = traced(model.network.get_layer(FROZEN), tf.TensorSpec([None, None], tf.int32))
        groups = [rows[places] for places in sorted_groups(self.ids.lengths(rows))]
        results = side_by_side(lambda group: run(self.ids.padded(group, len(group))), groups)
        for group, states in zip(
            groups, track(results, len(groups)) if track else results, strict=True
        ):
            for row, length, values in zip(group, self.ids.lengths(group), states, strict=True):
                start = self._file.tell()
                self._file.write(values[:length].astype(np.float16).tobytes())
                self.starts[row] = start
        self._file.flush()

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """`(rows, length, width)`, padded with zeros."""
        lengths = self.ids.lengths(rows)
        batch = np.zeros((len(rows), lengths.max(initial=1), self.width), np.float32)
        for states, length, start in zip(batch, lengths, self.starts[rows], strict=True):
            stored = os.pread(self._file.fileno(), 2 * length * self.width, start)
            states[:length] = np.frombuffer(stored, np.float16).reshape(length, self.width)
        return batch


def frozen_states(
    model: "TextModel", corpus: Corpus, track: Track | None = None
) -> FrozenStates | None:
    """With the corpus's rows in it; `None` where nothing is frozen, or the file would be huge."""
    if not model.architecture.has_backbone:
        return None
    frozen = model.network.get_layer(FROZEN)
    if frozen.trainable_weights or not any(x.name.startswith("block") for x in frozen.layers):
        return None
    vectors = b"".join(x.numpy().tobytes() for x in frozen.weights if len(x.shape) == 1)
    key = ("states", hashlib.sha256(vectors).digest(), *model.encoder.settings().values())
    states = cache.per_store(corpus, key, lambda: FrozenStates(model, corpus))
    if 2 * states.width * int(states.ids.offsets[-1]) > MOST_BYTES:
        return None
    states.add(model, corpus.rows, track)
    return states
