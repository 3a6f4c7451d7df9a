"""The one encoder that training, prediction and export share."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_textcls.layers.word_embedding import UNKNOWN_ID
from keras_textcls.text.ngrams import word_keys
from keras_textcls.text.tokenizing import find_tokenizer

RESERVED_IDS = 2
BYTES_PER_WORD = 16


class TextEncoder:
    """Turns raw strings into the ids that a network reads, in TensorFlow ops alone.

    Calling it on a vector of strings gives `word_ids` and `char_ids`, each `(batch, length)`,
    padded with 0 on the right to the batch's longest text. Word 1 is the unknown word and the
    vocabulary starts at 2, followed by the words that have only a fingerprint. The alphabet starts
    at 1, and the id after it is any other character.

    Args:
        vocabulary: The known words, normalised.
        alphabet: The known characters, normalised.
        tokenizer: `"unicode"` (NFKC, case folding, and punctuation and unspaced scripts split by
            character), `"punctuation"` (lower case, punctuation split off) or `"spaces"`.
        max_words: Words that the network reads from the start of a text.
        max_characters: Characters that the network reads from the start of a text.
        max_bytes: Bytes that `tokenize`, and so the linear branch, reads of a text. It is raised
            to what the network needs.
        fingerprints: Of the known words that are too rare to be spelled out in a saved model.
        min_messages: The setting that the words were chosen with. Above 1, the linear branch keeps
            no parts of card numbers and other codes.

    Example:
        >>> encoder = TextEncoder(["good", "film"], alphabet="dgo")
        >>> encoder(["Good film!", "film"])["word_ids"].numpy().tolist()
        [[2, 3, 1], [3, 0, 0]]
    """

    def __init__(
        self,
        vocabulary: Sequence[str] = (),
        alphabet: str = "",
        tokenizer: str = "unicode",
        max_words: int = 100,
        max_characters: int = 1014,
        *,
        max_bytes: int | None = None,
        fingerprints: Sequence[int] = (),
        min_messages: int = 1,
    ) -> None:
        self.splitter = find_tokenizer(tokenizer)
        if any(not word or " " in word for word in vocabulary):
            raise ValueError("A word of the vocabulary is empty or holds a space.")
        self.vocabulary = tuple(vocabulary)
        self.alphabet = alphabet
        self.tokenizer = tokenizer
        self.max_words = max_words
        self.max_characters = max_characters
        self.network_bytes = max(BYTES_PER_WORD * max_words, 4 * max_characters)
        self.max_bytes = max(max_bytes or 0, self.network_bytes)
        self.fingerprints = tuple(fingerprints)
        self.min_messages = min_messages
        # A lookup table cannot be empty, so these two hold a key that no text gives.
        word_ids = {word: index + RESERVED_IDS for index, word in enumerate(vocabulary)} | {" ": 0}
        char_ids = {ord(char): alphabet.index(char) + 1 for char in alphabet} | {-1: 0}
        self.tables: tuple[Any, ...] = (
            _table(word_ids, tf.string, UNKNOWN_ID),
            _table(char_ids, tf.int32, len(alphabet) + 1),
        )
        if self.fingerprints:
            self.tables += (_table(self.rare_ids, tf.int32, UNKNOWN_ID),)

    @property
    def vocabulary_size(self) -> int:
        """Word ids in all, with those of padding, the unknown word and the fingerprints."""
        return RESERVED_IDS + len(self.vocabulary) + len(self.fingerprints)

    @property
    def rare_ids(self) -> dict[int, int]:
        """The word id of each fingerprint."""
        first = RESERVED_IDS + len(self.vocabulary)
        return {key: number for number, key in enumerate(self.fingerprints, first)}

    @property
    def alphabet_size(self) -> int:
        return len(self.alphabet)

    def __call__(self, texts: Any) -> dict[str, tf.Tensor]:
        ids, _ = self.encode(texts, ("word_ids", "char_ids"))
        return {name: pad(rows) for name, rows in ids.items()}

    def normalize(self, texts: Any) -> tf.Tensor:
        """The texts as the encoder sees them: cut, repaired, stripped and case-folded."""
        texts = tf.reshape(tf.convert_to_tensor(texts, tf.string), [-1])
        return self.splitter.normalize(texts, self.max_bytes)

    def tokenize(self, texts: Any) -> tf.RaggedTensor:
        """Each text's normalised words."""
        return self.splitter.split(self.normalize(texts))

    def encode(
        self, texts: Any, names: Sequence[str], whole: bool = False
    ) -> tuple[dict[str, tf.RaggedTensor], tf.RaggedTensor]:
        """Unpadded `word_ids`, `char_ids` or both, and the words that they came from.

        With `whole`, every word has an id, and `cut` is left to the caller.
        """
        normalized = self.normalize(texts)
        words = self.splitter.split(normalized)
        word_table, char_table, *rare_tables = self.tables
        ids = {}
        if "word_ids" in names:
            found = word_table.lookup(words.flat_values)
            if self.fingerprints:
                rare = rare_tables[0].lookup(word_keys(words.flat_values))
                found = tf.where(found == UNKNOWN_ID, rare, found)
            word_ids = words.with_flat_values(found)
            ids["word_ids"] = word_ids if whole else self.cut("word_ids", word_ids)
        if "char_ids" in names:
            start = tf.strings.substr(normalized, 0, self.max_characters, unit="UTF8_CHAR")
            points = tf.strings.unicode_decode(start, "UTF-8")
            ids["char_ids"] = points.with_flat_values(char_table.lookup(points.flat_values))
        return ids, words

    def cut(
        self, name: str, ids: tf.RaggedTensor, rows: tf.Tensor | None = None
    ) -> tf.RaggedTensor:
        """Cut `word_ids` or `char_ids` to what the network reads. `rows` picks some texts."""
        starts, ends = ids.row_splits[:-1], ids.row_splits[1:]
        if rows is not None:
            starts, ends = tf.gather(starts, rows), tf.gather(ends, rows)
        most = self.max_words if name == "word_ids" else self.max_characters
        splits, places = tf.raw_ops.RaggedRange(
            starts=starts, limits=tf.minimum(ends, starts + most), deltas=1
        )
        values = tf.gather(ids.flat_values, places)
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False)

    def get_config(self) -> dict[str, Any]:
        names = "alphabet", "tokenizer", "max_words", "max_characters", "max_bytes", "min_messages"
        # Each list is one string, since Keras walks a list in a config element by element.
        return {name: getattr(self, name) for name in names} | {
            "vocabulary": " ".join(self.vocabulary),
            "fingerprints": base64.b64encode(np.array(self.fingerprints, "<i4").tobytes()).decode(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "TextEncoder":
        words = config["vocabulary"].split(" ") if config["vocabulary"] else []
        keys = np.frombuffer(base64.b64decode(config.get("fingerprints", "")), "<i4").tolist()
        config = config | {"vocabulary": words, "fingerprints": keys}
        return cls(**config)

    def __repr__(self) -> str:
        return (
            f"<TextEncoder {self.tokenizer}: {self.vocabulary_size - RESERVED_IDS:,} words, "
            f"{self.alphabet_size:,} characters>"
        )


def pad(rows: tf.RaggedTensor) -> tf.Tensor:
    """Pad with zeros to the longest row, and to one position where all rows are empty."""
    padded = rows.to_tensor()
    return tf.pad(padded, [[0, 0], [0, tf.maximum(1 - tf.shape(padded)[1], 0)]])


def _table(ids: dict[Any, int], key_dtype: tf.DType, default: int) -> tf.lookup.StaticHashTable:
    keys, values = tf.constant(list(ids), key_dtype), tf.constant(list(ids.values()), tf.int32)
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)
