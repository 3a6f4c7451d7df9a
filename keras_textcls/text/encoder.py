"""The one encoder that training, prediction and export share."""

import base64
import os
from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.layers.word_embedding import UNKNOWN_ID
from keras_textcls.text.ngrams import word_keys
from keras_textcls.text.tokenizing import find_tokenizer

RESERVED_IDS = 2
ID_NAMES = ("word_ids", "char_ids")
BYTES_PER_WORD = 16
MIN_MESSAGES = 5
"""By default, a model spells out only the words that stand in this many different messages."""


@keras.saving.register_keras_serializable(package="keras_textcls")
class TextEncoder(keras.layers.Layer):
    """A layer that turns raw strings into the ids that a network reads, in core TensorFlow ops.

    Give it a vocabulary, or let `adapt` learn one. It works on a symbolic string input, on a list
    of strings, and in a `tf.data` pipeline after `batch`. It is saved with its vocabulary.

    Input: strings, `(batch,)`. Output: a dict of `word_ids` and `char_ids`, each `(batch, length)`,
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

    vocabulary: tuple[str, ...]
    fingerprints: tuple[int, ...]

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
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.splitter = find_tokenizer(tokenizer)
        self.tokenizer = tokenizer
        self.max_words = max_words
        self.max_characters = max_characters
        self.network_bytes = max(BYTES_PER_WORD * max_words, 4 * max_characters)
        self.max_bytes = max(max_bytes or 0, self.network_bytes)
        self.min_messages = min_messages
        self.supports_jit = False  # XLA has no strings.
        self.built = True
        self._set_words(vocabulary, fingerprints, alphabet)

    def adapt(
        self,
        texts: Any,
        *,
        min_count: int = 1,
        max_vocabulary: int = 50_000,
        min_messages: int = MIN_MESSAGES,
    ) -> None:
        """Learn the vocabulary and the alphabet. Do this before you build the layers after it.

        Args:
            texts: Raw strings in a list, an array, a Series or a finite `tf.data` dataset.
            min_count: A word that comes less often stays unknown.
            max_vocabulary: The most words to know, the most frequent first.
            min_messages: A word in fewer different messages is kept only as a fingerprint, so that
                a saved model gives away no names or codes. With 1, every word is spelled out.

        Example:
            >>> encoder = TextEncoder()
            >>> encoder.adapt(["good film", "bad film"])
            >>> encoder(["A good film"])["word_ids"].numpy().tolist()
            [[1, 3, 2]]
        """
        from keras_textcls.text.vocabulary import learn_words  # It builds on this class.

        self._set_words(
            *learn_words(texts, self.tokenizer, min_count, max_vocabulary, min_messages)
        )
        self.min_messages = min_messages

    def load_vectors(self, source: str | os.PathLike[str]) -> np.ndarray:
        """A word vector for each id, `(vocabulary_size, width)`. A word that has none gets zeros.

        Args:
            source: A file of word vectors, or a name such as `"glove"`, which is downloaded.
        """
        from keras_textcls.text.vectors import vector_table  # It builds on this class.

        return vector_table(self, source)

    def _set_words(self, words: Sequence[str], fingerprints: Sequence[int], alphabet: str) -> None:
        if any(not word or " " in word for word in words):
            raise ValueError("A word of the vocabulary is empty or holds a space.")
        # Keras would wrap these, and search them for layers.
        self.__dict__.update(vocabulary=tuple(words), fingerprints=tuple(fingerprints))
        self.alphabet = alphabet
        # A lookup table cannot be empty, so these two hold a key that no text gives.
        word_ids = {word: index + RESERVED_IDS for index, word in enumerate(words)} | {" ": 0}
        char_ids = {ord(char): alphabet.index(char) + 1 for char in alphabet} | {-1: 0}
        self.tables: tuple[Any, ...] = (
            _table(word_ids, tf.string, UNKNOWN_ID),
            _table(char_ids, tf.int32, len(alphabet) + 1),
            *([_table(self.rare_ids, tf.int32, UNKNOWN_ID)] if self.fingerprints else []),
        )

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

    def __call__(self, texts: Any, training: bool | None = None) -> dict[str, Any]:
        """Keras takes no list of strings, so only a symbolic input goes through its own call.

        A functional model in Keras 3.13 passes `training`, which changes nothing here.
        """
        is_symbolic = isinstance(texts, keras.KerasTensor)
        return super().__call__(texts) if is_symbolic else self.call(texts)

    def call(self, texts: Any) -> dict[str, tf.Tensor]:
        return {name: pad(rows) for name, rows in self.encode(texts, ID_NAMES)[0].items()}

    def compute_output_spec(self, texts: keras.KerasTensor) -> dict[str, keras.KerasTensor]:
        if texts.dtype != "string" or texts.shape[1:] not in ((), (1,)):
            raise ValueError(
                f"The encoder's input is {texts.dtype} of shape {texts.shape}, but it reads one "
                'string a row; use keras.Input((), dtype="string").'
            )
        return {name: keras.KerasTensor((texts.shape[0], None), "int32") for name in ID_NAMES}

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
        return super().get_config() | self.settings()

    def settings(self) -> dict[str, Any]:
        """All that decides the ids, as plain values."""
        names = "alphabet", "tokenizer", "max_words", "max_characters", "max_bytes", "min_messages"
        # Each list is one string, since Keras walks a list in a config element by element.
        return {name: getattr(self, name) for name in names} | {
            "vocabulary": " ".join(self.vocabulary),
            "fingerprints": base64.b64encode(np.array(self.fingerprints, "<i4").tobytes()).decode(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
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
