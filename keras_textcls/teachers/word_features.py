"""TF-IDF features of words and character n-grams, for what a frozen encoder's vectors leave out."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from keras_textcls.teachers.augmenting import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
"""In a script without spaces, each character counts as a word."""
_WORDS = {"token_pattern": _WORD.pattern, "ngram_range": (1, 2)}
_VIEWS = (
    (_WORDS, 4000, 0.5),
    ({"analyzer": "char_wb", "ngram_range": (4, 4)}, 1000, 0.5),
    (_WORDS, 100, 0.3),  # The opening words, which are often a title.
)
"""For each block of features: how it is counted, in how many characters, and its weight."""


class WordFeatures:
    """Learns which terms are rare in some texts. A term that only one of them holds is dropped."""

    def __init__(self, texts: Sequence[str]) -> None:
        counts = _counts(texts)
        holders = [block.getnnz(axis=0) for block in counts]
        self._rarities = [(x > 1) * (1 + np.log((1 + len(texts)) / (1 + x))) for x in holders]
        self.of_own_texts = self._weighted(counts)

    def __call__(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return self._weighted(_counts(texts))

    def _weighted(self, counts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
        for block, rarity in zip(counts, self._rarities, strict=True):
            block.data[:] = (1 + np.log(block.data)) * rarity[block.indices]
            block.eliminate_zeros()
        blocks = [normalize(x) * view[2] ** 0.5 for x, view in zip(counts, _VIEWS, strict=True)]
        return sparse.hstack(blocks, "csr")


def _counts(texts: Sequence[str]) -> list[sparse.csr_matrix]:
    shared = {"n_features": 2**18, "alternate_sign": False, "norm": None, "dtype": np.float32}
    return [
        HashingVectorizer(**shared, **options).transform(text[:length] for text in texts)
        for options, length, _ in _VIEWS
    ]
