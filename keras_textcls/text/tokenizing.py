"""Normalising and word splitting, in ops that a stock TF Serving links.

Saved models name their tokenizer, so what each name does can never change: add a new one.
"""

import tensorflow as tf
import tensorflow_text

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"

# What each tokenizer makes a word of its own, besides splitting at spaces.
_SPLIT_OFF = {
    # Punctuation, symbols, and each character of the scripts that are written without spaces.
    "unicode": rf"(?:[{_UNSPACED}]|[^\pL\pN\pM\s])\pM*",
    # The dense network's paper.
    "punctuation": r"[\pP\pS]",
    # The wide network's paper.
    "spaces": None,
}
TOKENIZERS = tuple(_SPLIT_OFF)

# What `str.strip` removes. The readers strip texts, so a served text must lose the same.
_SPACES = r"[\t-\r\x1c-\x1f\x{85}\pZ]+"


def normalize(texts: tf.Tensor, tokenizer: str, max_bytes: int) -> tf.Tensor:
    """Cut, repair, strip and case-fold. The cut is first, so a huge text costs no more."""
    texts = tf.strings.substr(texts, 0, max_bytes)
    texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")
    texts = tf.strings.regex_replace(texts, f"^{_SPACES}|{_SPACES}$", "")
    if tokenizer != "unicode":
        return tf.strings.lower(texts, encoding="utf-8")
    return tensorflow_text.case_fold_utf8(texts)  # NFKC too


def split_words(normalized: tf.Tensor, tokenizer: str) -> tf.RaggedTensor:
    """Split a vector of normalised texts. No word holds an ASCII space or line break."""
    if pattern := _SPLIT_OFF[tokenizer]:
        normalized = tf.strings.regex_replace(normalized, pattern, r" \0 ")
    return tf.strings.split(normalized)


def locate_words(text: str, tokenizer: str) -> list[tuple[int, int]]:
    """The start and end, in characters, of each word of a text as the user wrote it."""
    kept = _SPLIT_OFF[tokenizer] or ""
    pattern = r"[\s\pZ]+" + (f"|{kept}" if kept else "")
    raw = text.replace("\0", "?").encode(errors="replace")  # the op would stop at a NUL
    _, starts, ends = tensorflow_text.regex_split_with_offsets([raw], pattern, kept)
    is_first_byte = tf.io.decode_raw(raw, tf.uint8).numpy() & 0xC0 != 0x80
    characters = [0, *is_first_byte.cumsum().tolist()]
    pairs = zip(starts.flat_values.numpy(), ends.flat_values.numpy(), strict=True)
    spans = [(characters[start], characters[end]) for start, end in pairs]
    return [(start, end) for start, end in spans if text[start:end].strip()]
