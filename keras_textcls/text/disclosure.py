"""Which of the texts' words a model may spell out, since users hand their models to others.

A word is common if it stands in several different messages. The network knows each other word
only by a fingerprint, and learns from it as from a common one.
"""

import re
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_textcls.text import ngrams
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.encoder import RESERVED_IDS, TextEncoder
from keras_textcls.text.near_copies import linked_groups
from keras_textcls.text.survey import MAX_SURVEYED_BYTES

MAX_BYTES = 30_000_000
"""A larger corpus is sampled, which can only make fewer words common."""
_CODE = re.compile(r"(?=...)\D*\d")


def is_code(word: str) -> bool:
    """Whether a word looks like a card number or a password: 3 characters or more, and a digit."""
    return bool(_CODE.match(word))


def common_words(
    corpus: Corpus, words: Sequence[str], tokenizer: str, min_messages: int
) -> set[str]:
    """Those of the words that stand in at least `min_messages` different messages, except codes.

    Copies and near copies count as one message. A passage that is quoted in longer mails, or a
    signature, makes no near copies, but its words keep their neighbours. So a common word must
    also follow that many different words, and precede that many.
    """
    words = [word for word in words if not is_code(word)]
    encoder = TextEncoder(words, tokenizer=tokenizer, max_bytes=MAX_SURVEYED_BYTES)
    groups = linked_groups(corpus)
    sample = corpus.take(sampled_rows(corpus, MAX_BYTES, encoder.max_bytes, seed=0))
    found: list[list[np.ndarray]] = []
    done = 0
    for texts in sample.chunks():
        ids, tokens = encoder.encode(texts, ["word_ids"], whole=True)
        owners = ngrams.owners_of(tokens).numpy()
        messages = groups[sample.rows[done + owners]]
        keys = ngrams.word_keys(tokens.flat_values).numpy()
        # At either end of a text, its message stands in for the missing neighbour.
        before = np.where(np.diff(owners, prepend=-1), messages, np.roll(keys, 1))
        after = np.where(np.diff(owners, append=-1), messages, np.roll(keys, -1))
        high = ids["word_ids"].flat_values.numpy().astype(np.int64) << 32
        found.append([tf.unique(high | each).y.numpy() for each in (messages, before, after)])
        done += len(texts)
    distinct = (tf.unique(np.concatenate(each)).y.numpy() for each in zip(*found, strict=True))
    counts = [np.bincount(each >> 32, minlength=encoder.vocabulary_size) for each in distinct]
    return {words[n] for n in np.flatnonzero(np.min(counts, 0)[RESERVED_IDS:] >= min_messages)}


def sampled_rows(corpus: Corpus, room: float, max_bytes: int, seed: int) -> np.ndarray:
    """Random rows, in order, whose first `max_bytes` bytes add up to about `room` at most."""
    rows = np.random.default_rng(seed).permutation(corpus.rows)
    sizes = corpus.texts.lengths(rows).clip(max=max_bytes)
    return np.sort(rows[np.cumsum(sizes) - sizes < room])
