"""Normalising and word splitting, in the graph.

Saved models name their tokenizer, so what each name does can never change: add a new one.
"""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from keras_textcls.text.folding import fold

FIRST_UNICODE = "unicode-1"
"""What `"unicode"` meant in model format 1. It needs tensorflow-text."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SINGLES = rf"(?:[{_UNSPACED}]|[^\pL\pN\pM\s])\pM*"

# What `str.strip` removes. The readers strip texts, so a served text must lose the same.
_SPACES = r"[\t-\r\x1c-\x1f\x{85}\pZ]+"


@dataclass(frozen=True)
class Tokenizer:
    """One way from raw strings to words.

    Attributes:
        fold: Repairs and strips texts, and makes the spellings of a word equal.
        split_off: A pattern for what is a word of its own, besides what spaces part.
    """

    fold: Callable[[tf.Tensor], tf.Tensor]
    split_off: str = ""

    def normalize(self, texts: tf.Tensor, max_bytes: int) -> tf.Tensor:
        """The cut is first, so that a huge text costs no more."""
        return self.fold(tf.strings.substr(texts, 0, max_bytes))

    def split(self, normalized: tf.Tensor) -> tf.RaggedTensor:
        """Split a vector of normalised texts. No word holds an ASCII space or line break."""
        if self.split_off:
            normalized = tf.strings.regex_replace(normalized, self.split_off, r" \0 ")
        found = tf.raw_ops.StringSplitV2(input=normalized, sep="")
        rows, count = found.indices[:, 0], found.shape[0]
        splits = tf.searchsorted(rows, tf.range(count + 1), out_type=tf.int64)
        return tf.RaggedTensor.from_row_splits(found.values, splits, validate=False)

    def locate(self, text: str) -> list[tuple[int, int]]:
        """For each word that `split` gives, where it starts and ends in the text as written.

        Several words can share a place, as the three full stops of `…` do.
        """
        starts = [n for n, character in enumerate(text) if not n or not _is_attached(character)]
        ends = [*starts[1:], len(text)][: len(starts)]
        # The full stops keep each piece from being stripped.
        pieces = [f".{text[a:b]} ." for a, b in zip(starts, ends, strict=True)]
        folded = self.fold(tf.constant([x.encode(errors="replace") for x in [text, *pieces]]))
        sizes = [len(b"".join(x.split()).decode()) - 2 for x in folded[1:].numpy()]
        origins = np.repeat(np.arange(len(sizes)), sizes)
        lead = len(text) - len(text.lstrip())
        done, spans = int(np.sum(np.array(starts, int)[origins] < lead)), []
        for word in self.split(folded[:1]).flat_values.numpy():
            first, done = done, done + len(word.decode())
            first, last = origins[np.minimum([first, done - 1], len(origins) - 1)]
            spans.append((starts[first], ends[last]))
        return spans


def tidy(texts: tf.Tensor) -> tf.Tensor:
    """Repair and strip."""
    texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")
    return tf.strings.regex_replace(texts, f"^{_SPACES}|{_SPACES}$", "")


def lower(texts: tf.Tensor) -> tf.Tensor:
    """Unicode's lower case, the same in every locale.

    TensorFlow's follows the process's locale. Turkish, Azeri and Lithuanian have rules of their
    own for `I`, `J` and a few accented forms of `I`, so those are lowered before it sees them.
    """
    texts = tf.strings.lower(texts)  # ASCII alone
    for capital in "İĮÌÍĨ":
        texts = tf.strings.regex_replace(texts, capital, capital.lower())
    return tf.strings.lower(texts, encoding="utf-8")


def _lower(texts: tf.Tensor) -> tf.Tensor:
    return lower(tidy(texts))


def _first_fold(texts: tf.Tensor) -> tf.Tensor:
    import tensorflow_text  # slow to import

    return tensorflow_text.case_fold_utf8(tidy(texts))


def _is_attached(character: str) -> bool:
    """Whether it can become one character with what precedes it: an accent, or a Hangul vowel."""
    first = unicodedata.normalize("NFKD", character)[0]
    return unicodedata.category(first)[0] == "M" or "\u1161" <= first <= "\u11ff"


TOKENIZERS = {
    # Splits off punctuation, symbols, and each character of the unspaced scripts.
    "unicode": Tokenizer(fold, _SINGLES),
    # The dense network's paper.
    "punctuation": Tokenizer(_lower, r"[\pP\pS]"),
    # The wide network's paper.
    "spaces": Tokenizer(_lower),
    FIRST_UNICODE: Tokenizer(_first_fold, _SINGLES),
}


def find_tokenizer(name: str) -> Tokenizer:
    if name not in TOKENIZERS:
        raise ValueError(f"There is no tokenizer {name!r}; choose one of {', '.join(TOKENIZERS)}.")
    return TOKENIZERS[name]
