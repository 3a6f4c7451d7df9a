"""Which backbone `"auto"` stands for, by the texts' language and the hardware."""

import re
from collections.abc import Callable, Collection, Sequence

ENGLISH = "intfloat/e5-small-v2"
ENGLISH_QUICK = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_GPU = "intfloat/e5-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_GPU = "intfloat/multilingual-e5-base"

MUCH_TEXT = 1_500_000
"""Labelled words beyond which a CPU gets the backbone of half the depth."""
LEAST_KNOWN = 0.45
"""English backbones know about 90% of the words of English prose, 60% of those of product names
or medical terms, and 30% of those of other languages in the same letters."""
_SMALL_WORDS = """
the and of to is are it its you your my i we our they he she his her this that with for from on at
as by be been has have had was were not but or what how why when where who which can could would
will does did there if about please
"""
_ENGLISH_WORDS = frozenset(_SMALL_WORDS.split())


def pick_backbone(
    sample: Sequence[str],
    rows: int,
    gpu: bool,
    vocabulary: Callable[[str], Collection[str]] | None = None,
) -> tuple[str, str]:
    """A hub name, and the reason for it.

    Args:
        sample: Some of the texts.
        rows: How many there are to train on.
        vocabulary: Gives an English backbone's pieces. Without it, short texts in ASCII letters
            count as English, since they have too few small words to tell by.
    """
    if may_be_english(sample):
        name, why = _for_english(sample, rows, gpu)
        if vocabulary is None or known_share(sample, vocabulary(name)) >= LEAST_KNOWN:
            return name, why
    where = "a GPU" if gpu else "a CPU"
    return MULTILINGUAL_GPU if gpu else MULTILINGUAL, f"texts not all in English, on {where}"


def _for_english(sample: Sequence[str], rows: int, gpu: bool) -> tuple[str, str]:
    if gpu:
        return ENGLISH_GPU, "English texts on a GPU"
    if rows * sum(len(text.split()[:256]) for text in sample) > MUCH_TEXT * len(sample):
        return ENGLISH_QUICK, "very many English texts on a CPU"
    return ENGLISH, "English texts on a CPU"


def known_share(texts: Sequence[str], vocabulary: Collection[str]) -> float:
    """Of the words with three letters or more, the share that are whole in the vocabulary."""
    words = [word for text in texts for word in re.findall(r"[^\W\d_]{3,}", text[:1000].lower())]
    return sum(word in vocabulary for word in words) / len(words) if words else 1.0


def may_be_english(texts: Sequence[str]) -> bool:
    """Nearly all letters are ASCII, and the longer texts are full of English's small words."""
    words = [re.findall(r"[^\W\d_]+", text[:1000].lower()) for text in texts]
    letters = "".join(word for text in words for word in text)
    if len(letters.encode("ascii", "ignore")) < 0.98 * len(letters):
        return False
    longer = [text for text in words if len(text) >= 6]
    if len(longer) < 0.1 * len(texts):
        return True
    # Other languages share a few of these words, such as Dutch "is" and Polish "to".
    found = [[word for word in text if word in _ENGLISH_WORDS] for text in longer]
    share = sum(map(len, found)) / sum(map(len, longer))
    return share > 0.12 and sum(map(bool, found)) > 0.75 * len(longer)
