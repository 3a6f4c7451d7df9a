"""From raw bytes to the ids of `text.encoder`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_textcls.layers.word_embedding import PADDING_ID, UNKNOWN_ID
from keras_textcls.onnx_builder import Value
from keras_textcls.serving.onnx_graph import arrays, characters, ngrams, splitting
from keras_textcls.serving.onnx_graph.arrays import take
from keras_textcls.text.encoder import RESERVED_IDS, TextEncoder

LONGEST_DISTINCT = 255


class Ids(NamedTuple):
    """All the texts' ids in one vector. A padding id stands around each text, at `bounds`."""

    values: Value
    bounds: Value

    @classmethod
    def of(cls, values: Value) -> "Ids":
        return cls(values, arrays.places_of(values.equals(PADDING_ID)))


class Encoded(NamedTuple):
    """A batch of texts, as the network and the linear branch read it.

    Attributes:
        words: The ids of the words in the encoder's vocabulary. Every other word is unknown here.
        characters: Their ids, if they were asked for.
        letters: As in `splitting.Split`.
        starts: Where each word starts among the letters.
        spellings: For each word, a number that equal words share. Words of more than
            `LONGEST_DISTINCT` letters may share it with others too.
        places: Where each text went, if their order has changed.
    """

    encoder: TextEncoder
    words: Ids
    characters: Ids | None
    letters: Value
    starts: Value
    spellings: Value
    places: Value | None

    def ids(self, hashes: Value | None) -> dict[str, Ids]:
        """What the network reads. `hashes` has one for each word, if they have been worked out.

        The nodes that look up rare words are added here, so they run only where the network does.
        """
        values, bounds = self.words

        def by_fingerprint(places: Value) -> Value:
            if hashes is None:
                own = ngrams.word_hashes(ngrams.spelling_of(self.letters, self.starts, places))
            else:
                own = take(hashes, places)
            keys, ids = np.array(list(self.encoder.rare_ids.items())).T
            return arrays.looked_up(ngrams.word_keys(own).astype(np.int64), keys, ids, UNKNOWN_ID)

        if self.encoder.fingerprints:
            values = arrays.patched(values, values.equals(UNKNOWN_ID), by_fingerprint)
        both = {"word_ids": Ids(values, bounds), "char_ids": self.characters}
        return {name: ids for name, ids in both.items() if ids is not None}


def encode(data: Value, lengths: Value, encoder: TextEncoder, names: Sequence[str]) -> Encoded:
    texts, char_ids, places = splitting.cut(data, lengths, encoder.max_bytes), None, None
    if encoder.tokenizer == "unicode" and "char_ids" not in names:
        words, places = splitting.split_quickly(texts)
    else:
        points = splitting.points_of(texts, encoder.tokenizer)
        words = splitting.split(points, encoder.tokenizer)
        if "char_ids" in names:
            table = encoder.tables[1].lookup(tf.range(characters.COUNT)).numpy()
            table[characters.END] = PADDING_ID
            char_ids = Ids.of(arrays.for_each_character(table, points))
    starts = arrays.places_of(words.starts)
    word_ids, spellings = _word_ids(words.letters, starts, encoder.vocabulary)
    return Encoded(encoder, Ids.of(word_ids), char_ids, words.letters, starts, spellings, places)


def _word_ids(letters: Value, starts: Value, vocabulary: Sequence[str]) -> tuple[Value, Value]:
    """Find words by a 64-bit hash: the sum of each letter times a random factor for its place."""
    words = [*vocabulary, chr(characters.END)]
    sizes = np.array(list(map(len, words)))
    firsts = np.cumsum(sizes) - sizes
    # No known word reaches the last factor, which serves every place from there on.
    places = max(sizes.max(), LONGEST_DISTINCT) + 1
    factors = np.random.default_rng(0).integers(-(2**63), 2**63, places) | 1
    spelled = np.fromiter(map(ord, "".join(words)), np.int64) + 1
    known = np.add.reduceat(
        spelled * factors[np.arange(len(spelled)) - firsts.repeat(sizes)], firsts
    )
    ids = np.r_[np.arange(len(vocabulary)) + RESERVED_IDS, PADDING_ID]
    table = dict(zip(known, ids, strict=True))

    steps = arrays.filled(arrays.shape(letters), 1)
    steps = arrays.put(steps, starts, arrays.previous(starts + 1) - starts)
    terms = take(factors, arrays.running_sum(steps).at_most(len(factors) - 1)) * letters
    onwards = take(arrays.running_sum(terms, reverse=1), starts)
    hashes = onwards - arrays.joined([onwards[1:], [0]])
    found = arrays.looked_up(hashes, np.array([*table]), np.array([*table.values()]), UNKNOWN_ID)
    return found, hashes
