"""Finding the texts that are copies of each other but for a few words, in time that grows linearly.

Two texts are near copies if they share over half of their pairs of neighbouring words. MinHash
(Broder 1997) proposes the candidates, and each is then checked.
"""

from typing import Any

import numpy as np
import scipy

from keras_textcls.data import Example
from keras_textcls.text import cache, ngrams
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.ragged_file import RaggedFile

BANDS, BAND_SIZE = 16, 3
SHARED = 0.5
BOILERPLATE = 0.2
"""A pair that more than this share of the texts hold, as a signature's are, says nothing."""
SAMPLE_ROWS = 2000
LARGEST_GROUP = 0.25
"""A group with a larger share of the rows is a chain of templates, and would spoil a split."""
TEMPLATES = ((0.5, 5), (0.25, 15))
"""A group is a template if it holds over such a share of a class, in at least so many texts."""
FEWEST_REPEATS = 10
"""A single text is one too if it makes up most of a class, and comes so many times."""


def copy_groups(corpus: Corpus) -> np.ndarray:
    """For each row of the store, a number that it shares with the rows that must stay beside it.

    Those are its copies and near copies, unless they are a class's template, as automatic mails
    are. New texts will come from that template too, and to hold it out would hide the class.
    """
    whole = corpus.whole()

    def without_templates() -> np.ndarray:
        groups, rows = near_groups(whole), len(whole)
        _, first, exact = np.unique(whole.groups, return_index=True, return_inverse=True)
        share, texts = _share_of_class(whole, groups), np.bincount(groups[first])[groups]
        template = np.any([(share > most) & (texts >= least) for most, least in TEMPLATES], 0)
        groups = np.where(template, 2 * rows + exact, groups)
        repeats = np.bincount(exact)[exact]
        repeated = (_share_of_class(whole, exact) > 0.5) & (repeats >= FEWEST_REPEATS)
        return np.where(repeated, 3 * rows + whole.rows, groups)

    return cache.per_rows(whole, ("copy groups",), without_templates)


def near_groups(corpus: Corpus) -> np.ndarray:
    """For each row of the store, a number that it shares with its copies and near copies."""
    whole = corpus.whole()
    return cache.per_store(whole, ("near",), lambda: _without_chains(whole, linked_groups(whole)))


def linked_groups(corpus: Corpus) -> np.ndarray:
    """Like `near_groups`, but a chain of near copies is one group however long it is.

    It numbers the rows of the store only up to the corpus's last, which leaves out the texts that
    were made up for a teacher.
    """
    count = int(corpus.rows.max()) + 1
    return cache.per_store(
        corpus, ("linked", count), lambda: _linked(corpus.take(np.arange(count)))
    )


def near_copies_of(corpus: Corpus, texts: list[str]) -> np.ndarray:
    """Which of the texts are copies or near copies of the corpus's rows, and not of a template."""
    own = list(corpus.each_text())
    both = Corpus(Example(text, 0, 1.0) for text in [*own, *texts])
    groups = near_groups(both)
    kept = copy_groups(corpus)[corpus.rows] == near_groups(corpus)[corpus.rows]
    return np.isin(groups[len(own) :], groups[: len(own)][kept])


def _share_of_class(corpus: Corpus, groups: np.ndarray) -> np.ndarray:
    """For each row, the largest share of a class that its group holds, if that is its own class."""
    numbers: dict[Any, int] = {}
    pairs = [
        (place, numbers.setdefault(name, len(numbers)))
        for place, label in enumerate(corpus.labels)
        for name in corpus.classes_in(label)
    ]
    if not pairs:
        return np.zeros(len(groups))
    ones, shape = np.ones(len(pairs)), (len(corpus.labels), len(numbers))
    classes = scipy.sparse.csr_array((ones, tuple(zip(*pairs, strict=True))), shape)
    labels = scipy.sparse.csr_array(
        (np.ones(len(groups)), (groups, corpus.label_ids)), (groups.max() + 1, shape[0])
    )
    counts = (labels @ classes).tocoo()
    own = counts.data > np.bincount(groups)[counts.row] / 2
    shares = np.zeros(counts.shape[0])
    np.maximum.at(shares, counts.row[own], (counts.data / counts.sum(0)[counts.col])[own])
    return shares[groups]


def count_copies(corpus: Corpus) -> int:
    """The rows that are a copy or a near copy of an earlier one."""
    return len(corpus) - len(np.unique(copy_groups(corpus)[corpus.rows]))


def _without_chains(corpus: Corpus, groups: np.ndarray) -> np.ndarray:
    """Part each group that is too large into its sets of exact copies."""
    exact = np.unique(corpus.groups, return_inverse=True)[1]
    too_large = np.bincount(groups)[groups] > max(LARGEST_GROUP * len(groups), 5)
    return np.where(too_large, len(groups) + exact, groups)


def _linked(corpus: Corpus) -> np.ndarray:
    _, first, exact = np.unique(corpus.groups[corpus.rows], return_index=True, return_inverse=True)
    pairs, signatures = _sketches(corpus.take(first))
    edges = _candidates(signatures, np.flatnonzero(np.diff(pairs.offsets)))
    near = np.zeros(edges.shape[1], bool)
    for number, rows in enumerate(edges.T):
        one, other = (set(np.frombuffer(x, np.int32).tolist()) for x in pairs.read(rows))
        near[number] = len(one & other) > SHARED * len(one | other)
    graph = scipy.sparse.coo_array((near[near], tuple(edges[:, near])), (len(first),) * 2)
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1][exact])


def _sketches(corpus: Corpus) -> tuple[RaggedFile, np.ndarray]:
    """Find each text's distinct pairs of words, and its MinHash signature."""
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
    """Pair each row with the last one that has the same key in a band, as `(2, pairs)`."""
    found = []
    for band in np.split(signatures, BANDS, 1):
        keys = band[rows].astype(np.int64) @ 2 ** (16 * np.arange(BAND_SIZE))
        order = np.argsort(keys, kind="stable")
        (places,) = np.nonzero(np.diff(keys[order]) == 0)
        one, other = rows[order[places]], rows[order[places + 1]]
        likely = (signatures[one] == signatures[other]).mean(1) > 0.7 * SHARED
        found.append(one[likely] * len(signatures) + other[likely])
    return np.array(np.divmod(np.unique(np.concatenate(found)), len(signatures)))
