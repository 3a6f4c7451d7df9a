"""Word vectors from a transformer, for a network that cannot afford to run one."""

from collections import Counter
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.survey import Survey, most_frequent
from keras_textcls.transformer.embedder import Embedder
from keras_textcls.transformer.network import FROZEN, Backbone, pooler
from keras_textcls.transformer.passes import in_sorted_groups, traced
from keras_textcls.transformer.piece_files import without
from keras_textcls.transformer.pieces import PieceEncoder

WIDTH = 128
MOST_FROM_TEXTS = 25_000
MOST_FROM_BACKBONE = 20_000


class WordTable:
    """A word's vector is what the transformer makes of it alone, beside its pieces' own vectors.

    Args:
        encoder: The transformer's.
        network: From `transformer_network`. Once it is fine-tuned, its vectors know the task.

    Attributes:
        backbone: The frozen backbone that the table comes from, if it does.
    """

    backbone: Backbone | None = None

    def __init__(self, encoder: PieceEncoder, network: keras.Model) -> None:
        self.encoder = encoder
        self.network = network

    @staticmethod
    def of(embedder: Embedder) -> "WordTable":
        """The table of a frozen encoder, whose words' vectors are cached as its texts' are."""
        return _FrozenWordTable(embedder)

    def vectors(self, survey: Survey, tokenizer: str, frequent: int) -> dict[str, np.ndarray]:
        """For the texts' words, and for `frequent` more of the backbone's, in the same scripts."""
        words = most_frequent(survey.words, 1, MOST_FROM_TEXTS)
        more = self._more_words(survey.words, survey.characters, tokenizer)
        words += more[: min(frequent, MOST_FROM_BACKBONE)]
        if len(words) < 2:
            return {}
        from sklearn.decomposition import PCA  # slow to import

        kinds = self._word_vectors(words)
        joined = np.concatenate([x / (np.sqrt(x.var(0).sum()) + 1e-9) for x in kinds], 1)
        reduced = PCA(min(WIDTH, *joined.shape), svd_solver="covariance_eigh").fit_transform(joined)
        return dict(zip(words, reduced.astype(np.float32), strict=True))

    def _more_words(self, known: Counter[str], letters: Counter[str], tokenizer: str) -> list[str]:
        split = TextEncoder(tokenizer=tokenizer).tokenize(self._whole_words() or [""])
        single = (parts[0].decode() for parts in split.to_list() if len(parts) == 1)
        usable = (
            x for x in single if x not in known and all(c in letters or c.isascii() for c in x)
        )
        return list(dict.fromkeys(usable))

    def _whole_words(self) -> list[str]:
        return self.encoder.whole_words()

    def _word_vectors(self, words: Sequence[str]) -> list[np.ndarray]:
        frozen, pool = self.network.get_layer(FROZEN), pooler(self.network)
        encoder = PieceEncoder(without(self.encoder.pieces, "prompt"), self.encoder.max_words)
        ids, lengths = encoder.padded_ids(words)
        run = traced(lambda ids: pool(frozen(ids)), tf.TensorSpec([None, None], tf.int32))
        outputs = in_sorted_groups(lambda rows: run(ids[rows, : lengths[rows].max()]), lengths)
        tokens = frozen.get_layer("embedding")(np.arange(1, encoder.vocabulary_size)[None])[0]
        return [outputs, encoder.piece_means(words, np.asarray(tokens, np.float32))]


class _FrozenWordTable(WordTable):
    """Two tables of one embedder are equal, so that a corpus computes only one of them."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder, self.backbone = embedder, embedder.backbone

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _FrozenWordTable) and other.embedder is self.embedder

    def __hash__(self) -> int:
        return hash(self.embedder)

    def __str__(self) -> str:
        return self.embedder.name

    def _whole_words(self) -> list[str]:
        return self.embedder.whole_words()

    def _word_vectors(self, words: Sequence[str]) -> list[np.ndarray]:
        return self.embedder.word_vectors(words)
