"""Finding the texts that are copies of each other but for a few words, in time that grows linearly.

Two texts are near copies if they share over half of their pairs of neighbouring words. MinHash
(Broder 1997) proposes the candidates, and each is then checked.
"""

import numpy as np
import scipy

from keras_textcls.corpus import cache
from keras_textcls.corpus.corpus import Corpus
from keras_textcls.corpus.ragged_file import RaggedFile
from keras_textcls.text import ngrams
from keras_textcls.text.encoder import TextEncoder

BANDS, BAND_SIZE = 16, 3
SHARED = 0.5
BOILERPLATE = 0.2
"""A pair that more than this share of the texts hold, as a signature's are, says nothing."""
SAMPLE_ROWS = 2000
LARGEST_GROUP = 0.25
"""Of the rows. A larger group is a chain of filled-in templates, and leaves too little to split."""


def copy_groups(corpus: Corpus) -> np.ndarray:
    """For each row of the store, a number that it shares with its copies and near copies."""
    return cache.per_store(corpus, ("copy groups",), lambda: _groups(corpus.whole()))


def count_copies(corpus: Corpus) -> int:
    """The rows that are a copy or a near copy of an earlier one."""
    return len(corpus) - len(np.unique(copy_groups(corpus)[corpus.rows]))


def _groups(corpus: Corpus) -> np.ndarray:
    _, first, exact = np.unique(corpus.groups, return_index=True, return_inverse=True)
    pairs, signatures = _sketches(corpus.take(first))
    edges = _candidates(signatures, np.flatnonzero(np.diff(pairs.offsets)))
    near = np.zeros(edges.shape[1], bool)
    for number, rows in enumerate(edges.T):
        one, other = (set(np.frombuffer(x, np.int32).tolist()) for x in pairs.read(rows))
        near[number] = len(one & other) > SHARED * len(one | other)
    graph = scipy.sparse.coo_array((near[near], tuple(edges[:, near])), (len(first),) * 2)
    groups = scipy.sparse.csgraph.connected_components(graph, directed=False)[1][exact]
    too_large = np.bincount(groups)[groups] > max(LARGEST_GROUP * len(groups), 5)
    return np.where(too_large, len(groups) + exact, groups)


def _sketches(corpus: Corpus) -> tuple[RaggedFile, np.ndarray]:
    """Each text's distinct pairs, and the least of them under each of some hashes."""
    encoder = TextEncoder(max_words=250)

    def pairs_of(texts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
        words = encoder.tokenize(texts)
        owners, keys = map(np.asarray, ngrams.word_pairs(words))
        inner = (np.diff(owners, prepend=-1) == 0) & (np.diff(owners, append=-1) == 0)
        owners, keys, _ = map(np.asarray, ngrams.counted(owners[inner], keys[inner]))
        return owners, keys

    sample = corpus.rows[:SAMPLE_ROWS]  # the rows come in the order of their hashes
    keys, counts = np.unique(pairs_of(corpus.texts.read(sample))[1], return_counts=True)
    common = keys[counts > max(BOILERPLATE * len(sample), 10)]
    factors = np.random.default_rng(0).integers(2**31, size=BANDS * BAND_SIZE, dtype=np.uint32)
    file, signatures = RaggedFile(np.int32), []
    for texts in corpus.chunks():
        owners, keys = pairs_of(texts)
        owners, keys = (each[~np.isin(keys, common)] for each in (owners, keys))
        lengths = np.bincount(owners, minlength=len(texts))
        file.append(keys.tobytes(), lengths)
        hashes = (2 * factors[:, None] + 1) * np.append(keys, 0).astype(np.uint32)
        hashes[:, -1] = np.iinfo(np.uint32).max
        least = np.minimum.reduceat(hashes, np.cumsum(lengths) - lengths, 1)
        signatures.append((least.T >> 8).astype(np.uint16))
    file.finish()
    return file, np.concatenate(signatures)


def _candidates(signatures: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`(2, pairs)`. In each band, a row meets only the one before it that has the same key."""
    found = []
    for band in np.split(signatures, BANDS, 1):
        keys = band[rows].astype(np.int64) @ 2 ** (16 * np.arange(BAND_SIZE))
        order = np.argsort(keys, kind="stable")
        (places,) = np.nonzero(np.diff(keys[order]) == 0)
        one, other = rows[order[places]], rows[order[places + 1]]
        likely = (signatures[one] == signatures[other]).mean(1) > 0.7 * SHARED
        found.append(one[likely] * len(signatures) + other[likely])
    return np.array(np.divmod(np.unique(np.concatenate(found)), len(signatures)))
