"""A pretrained encoder's own tokenizer, in TensorFlow ops, so that an export takes raw text."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.tokenizing import lower, tidy
from keras_textcls.transformer.piece_files import SPLITTERS, piece_count

_SPACE = r"[\t-\r\x{85}\pZ]"
_CHINESE = (
    r"[\x{4E00}-\x{9FFF}\x{3400}-\x{4DBF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}"
    r"\x{2B920}-\x{2CEAF}\x{F900}-\x{FAFF}\x{2F800}-\x{2FA1F}]"
)
_Split = Callable[[tf.Tensor], tf.RaggedTensor]
TEXTS_AT_ONCE = 4096


def _replacing(pattern: str, replacement: str) -> Callable[[tf.Tensor], tf.Tensor]:
    return lambda texts: tf.strings.regex_replace(texts, pattern, replacement)


def _normalizing(form: str) -> Callable[[tf.Tensor], tf.Tensor]:
    return lambda texts: _text_ops().normalize_utf8(texts, form)


def _text_ops() -> Any:
    import tensorflow_text  # slow to import, and only a transformer needs it

    return tensorflow_text


_STEPS: dict[str, Callable[[tf.Tensor], tf.Tensor]] = {
    "Clean": _replacing(r"[^\t\n\r\P{Cc}]|[\p{Cf}\p{Co}\x{FFFD}]", ""),
    "Chinese": _replacing(_CHINESE, r" \0 "),
    "StripAccents": _replacing(r"\p{Mn}", ""),
    # Letter by letter, as the original does: TensorFlow alone would write a final sigma.
    "Lowercase": lambda x: lower(_replacing("Σ", "σ")(x)),
    "BertPreTokenizer": _replacing(r"[\pP!-/:-@\[-`{-~]", r" \0 "),
    "Whitespace": _replacing(r"[\pL\pM\p{Nd}\p{Pc}]+", r" \0 "),
    "WhitespaceSplit": tf.identity,
} | {form: _normalizing(form) for form in ("NFC", "NFD", "NFKC", "NFKD")}


class _AddedTokens:
    """Tokens that are cut out of a text whole, before the rest is split into pieces."""

    def __init__(self, ids: dict[str, int]) -> None:
        self.table = _lookup_table(ids)
        longest_first = sorted(ids, key=len, reverse=True)
        self._pattern = "|".join(re.sub(r"[ -/:-@\[-`{-~]", r"\\\g<0>", x) for x in longest_first)

    def around(self, texts: tf.Tensor, split: _Split) -> tf.RaggedTensor:
        """The tokens' ids, with those that `split` gives for the text between them."""
        texts = tf.strings.regex_replace(texts, "\x01", "\x02")
        marked = tf.strings.regex_replace(texts, self._pattern, "\x01\\0\x01")
        parts = tf.strings.split(marked, "\x01")
        ids = self.table.lookup(parts.flat_values)
        own = tf.ragged.boolean_mask(ids[:, None], ids[:, None] >= 0)
        others = tf.cast(split(tf.where(ids >= 0, "", parts.flat_values)), tf.int64)
        return parts.with_flat_values(tf.concat([own, others], 1)).merge_dims(1, 2)


def _lookup_table(ids: dict[str, int]) -> tf.lookup.StaticHashTable:
    values = tf.constant(list(ids.values()), tf.int64)
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list(ids), values), -1)


class PieceEncoder(TextEncoder):
    """Gives, as `word_ids`, a backbone's ids plus one, since 0 is padding here.

    A text that spells a token of the backbone's own frame, such as `[SEP]`, stays plain text.

    Args:
        pieces: The tokenizer, as `describe_pieces` gives it.
        max_words: Pieces read from the start of a text, the special ones included.
        tokenizer: Finds the words that explanations and the linear branch speak of.
        **reading: `max_bytes` and `min_messages`, for a linear branch; see `TextEncoder`.
    """

    _about: dict[str, Any]
    _added: dict[bool, "_AddedTokens"]

    def __init__(
        self, pieces: str, max_words: int = 128, tokenizer: str = "unicode", **reading: Any
    ) -> None:
        super().__init__((), " ", tokenizer, max_words, max_characters=1, **reading)
        self.pieces = pieces
        about = json.loads(pieces)
        self.__dict__.update(_about=about, vocabulary=tuple(about["vocabulary"]), _added={})
        if about["kind"] == "Unigram":
            self._splitter = _text_ops().SentencepieceTokenizer(base64.b64decode(about["model"]))
            self.tables = (self._splitter,)
        else:
            table = _lookup_table({piece: n for n, piece in enumerate(self.vocabulary) if piece})
            self._splitter = _text_ops().WordpieceTokenizer(
                table, about["prefix"], 4 * about["longest_word"], None, tf.string, about["unknown"]
            )
            self.tables = (table,)
        # Some added tokens are looked for in the text as written, and some in the normalised text.
        for normalized in (False, True):
            if tokens := [x for x in about.get("added", ()) if x["normalized"] == normalized]:
                texts = tf.constant([token["text"] for token in tokens])
                texts = (self._normalized(texts) if normalized else texts).numpy()
                ids = {x.decode(): each["id"] for x, each in zip(texts, tokens, strict=True) if x}
                self._added[normalized] = _AddedTokens(ids)
                self.tables += (self._added[normalized].table,)

    @property
    def vocabulary_size(self) -> int:
        return piece_count(self._about) + 1

    def encode(
        self, texts: Any, names: Sequence[str], whole: bool = False
    ) -> tuple[dict[str, tf.RaggedTensor], tf.RaggedTensor]:
        return {"word_ids": self._ids(texts)}, self.tokenize(texts)

    def padded_ids(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The ids of any number of texts as one array, and how many each text has."""
        encoded = [text.encode(errors="replace") for text in texts]
        starts = range(0, len(texts), TEXTS_AT_ONCE)
        ids = tf.concat([self._ids(encoded[n : n + TEXTS_AT_ONCE]) for n in starts], 0)
        return ids.to_tensor().numpy(), ids.row_lengths().numpy()

    def piece_means(self, texts: Sequence[str], tokens: np.ndarray) -> np.ndarray:
        """For each text, the mean of the rows of `tokens` for its pieces, without the frame."""
        ids = self._ids(texts)[:, len(self._about["before"]) : -len(self._about["after"]) or None]
        pieces = tokens[ids.flat_values.numpy() - 1]
        return tf.math.unsorted_segment_mean(pieces, ids.value_rowids(), len(texts)).numpy()

    def whole_words(self) -> list[str]:
        """The pieces that are words, in the backbone's order: by and large, frequent ones first."""
        if self._about["kind"] == "Unigram":
            return [x[1:] for x in self.vocabulary if x.startswith("▁") and x[1:].isalpha()]
        return [piece for piece in self.vocabulary if piece.isalpha()]

    def _ids(self, texts: Any) -> tf.RaggedTensor:
        texts = tf.reshape(tf.convert_to_tensor(texts, tf.string), [-1])
        texts = tidy(tf.strings.substr(texts, 0, self.network_bytes))
        if "prompt" in self._about:
            texts = tf.strings.join([self._about["prompt"], texts])
        if self._about.get("lower"):
            texts = lower(texts)
        unigram = self._about["kind"] == "Unigram"
        ids = self._split(texts, False, self._splitter.tokenize if unigram else self._word_pieces)
        before, after = self._about["before"], self._about["after"]
        ids = tf.cast(ids[:, : self.max_words - len(before) - len(after)], tf.int32)
        ends = [tf.tile(tf.constant([x], tf.int32), [tf.size(texts), 1]) for x in (before, after)]
        return tf.concat([ends[0], ids, ends[1]], 1) + 1

    def _split(self, texts: tf.Tensor, normalized: bool, split: _Split) -> tf.RaggedTensor:
        added = self._added.get(normalized)
        return added.around(texts, split) if added else split(texts)

    def _word_pieces(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return self._split(self._normalized(texts), True, self._pieces_of_normalized)

    def _normalized(self, texts: tf.Tensor) -> tf.Tensor:
        for step in (step for step in self._about["steps"] if step not in SPLITTERS):
            texts = _STEPS[step](texts)
        return texts

    def _pieces_of_normalized(self, texts: tf.Tensor) -> tf.RaggedTensor:
        for step in (step for step in self._about["steps"] if step in SPLITTERS):
            texts = _STEPS[step](texts)
        words = tf.strings.split(tf.strings.regex_replace(texts, _SPACE, " "))
        fits = tf.strings.length(words.flat_values, "UTF8_CHAR") <= self._about["longest_word"]
        words = words.with_flat_values(tf.where(fits, words.flat_values, self._about["unknown"]))
        pieces = self._splitter.tokenize(words).merge_dims(1, 2)
        return pieces.with_flat_values(self.tables[0].lookup(pieces.flat_values))

    def settings(self) -> dict[str, Any]:
        names = "pieces", "max_words", "tokenizer", "max_bytes", "min_messages"
        return {name: getattr(self, name) for name in names}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "PieceEncoder":
        return cls(**config)

    def __repr__(self) -> str:
        return f"<PieceEncoder {self._about['kind']}: {len(self.vocabulary):,} pieces>"
