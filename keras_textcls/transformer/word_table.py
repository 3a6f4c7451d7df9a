"""Word vectors from a transformer, for a network that cannot afford to run one."""

from collections import Counter

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.survey import Survey, most_frequent
from keras_textcls.transformer.network import FROZEN, Backbone, pooler, transformer_network
from keras_textcls.transformer.passes import in_sorted_groups, traced
from keras_textcls.transformer.pieces import PieceEncoder

WIDTH = 128
MOST_FROM_TEXTS = 25_000
MOST_FROM_BACKBONE = 20_000


class WordTable:
    """A word's vector is what the transformer makes of it alone, beside its pieces' own vectors.

    Args:
        encoder: The transformer's.
        network: From `transformer_network`. Once it is fine-tuned, its vectors know the task.
    """

    def __init__(self, encoder: PieceEncoder, network: keras.Model) -> None:
        self.encoder = encoder
        self.network = network

    @classmethod
    def of(cls, backbone: Backbone) -> "WordTable":
        return cls(PieceEncoder(backbone.pieces), transformer_network(backbone, 1, tuned_layers=0))

    def vectors(self, survey: Survey, tokenizer: str, frequent: int) -> dict[str, np.ndarray]:
        """For the texts' words, and for `frequent` more of the backbone's, in the same scripts."""
        words = most_frequent(survey.words, 1, MOST_FROM_TEXTS)
        more = self._more_words(survey.words, survey.characters, tokenizer)
        words += more[: min(frequent, MOST_FROM_BACKBONE)]
        if len(words) < 2:
            return {}
        from sklearn.decomposition import PCA  # slow to import

        halves = np.split(self._encode(words), 2, 1)
        both = np.concatenate([x / (np.sqrt(x.var(0).sum()) + 1e-9) for x in halves], 1)
        reduced = PCA(min(WIDTH, *both.shape), svd_solver="covariance_eigh").fit_transform(both)
        return dict(zip(words, reduced.astype(np.float32), strict=True))

    def _more_words(self, known: Counter[str], letters: Counter[str], tokenizer: str) -> list[str]:
        split = TextEncoder(tokenizer=tokenizer).tokenize(self.encoder.whole_words() or [""])
        single = (parts[0].decode() for parts in split.to_list() if len(parts) == 1)
        usable = (
            x for x in single if x not in known and all(c in letters or c.isascii() for c in x)
        )
        return list(dict.fromkeys(usable))

    def _encode(self, words: list[str]) -> np.ndarray:
        """The two kinds of vector side by side."""
        frozen, pool = self.network.get_layer(FROZEN), pooler(self.network)
        ids = self.encoder.encode(words, ["word_ids"])[0]["word_ids"]
        padded, lengths = ids.to_tensor().numpy(), ids.row_lengths().numpy()
        run = traced(lambda ids: pool(frozen(ids)), tf.TensorSpec([None, None], tf.int32))
        outputs = in_sorted_groups(lambda rows: run(padded[rows, : lengths[rows].max()]), lengths)
        own = self.encoder.unframed(ids)
        pieces = frozen.get_layer("embedding")(own.flat_values[None])[0]
        means = tf.math.unsorted_segment_mean(
            tf.cast(pieces, tf.float32), own.value_rowids(), len(words)
        )
        return np.concatenate([outputs, means], 1)
