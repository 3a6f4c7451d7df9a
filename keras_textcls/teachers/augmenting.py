"""New texts from old ones, for the teacher to label.

They need not keep their source's label, so they can be bold. They are short, since a teacher's
time goes by the word, and a student learns most from seeing which part of a text decides.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

Count = Callable[[int, int], int]

MOST_TEXTS = 24_000
TEXTS_PER_SOURCE = 8
FEW_CLASSES = 10
LONGEST = 24
"""In words."""
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\s*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)")


def usual_count(labelled: int, unlabelled: int, classes: int) -> int:
    """Real unlabelled text teaches more, so the more there is of it, the less is made up.

    On validation rows, a real text replaces four made-up ones, but only two among many classes.

    >>> [usual_count(400, 5000, classes) for classes in (4, 77)]
    [6000, 14000]
    """
    wanted = min(TEXTS_PER_SOURCE * (labelled + unlabelled), MOST_TEXTS)
    worth = 2 if classes > FEW_CLASSES else 4
    return max(wanted - worth * unlabelled, wanted // 4)


def augment(texts: Sequence[str], count: int, seed: int) -> list[str]:
    """Up to `count` distinct texts: fragments, splices of two, and texts with words changed."""
    sources = [words for text in texts if (words := _words(text))]
    if not sources:
        return []
    random = np.random.default_rng(seed)

    def stretch(shortest: int, longest: int) -> list[str]:
        words = sources[random.integers(len(sources))]
        size = int(random.integers(shortest, longest + 1))
        start = random.integers(max(len(words) - size, 0) + 1)
        return words[start : start + size]

    def fragment() -> list[str]:
        return stretch(2, 8)

    def splice() -> list[str]:
        first, second = stretch(LONGEST, LONGEST), stretch(LONGEST, LONGEST)
        cuts = [random.integers(len(words)) // 2 + 2 for words in (first, second)]
        return first[: cuts[0]] + second[-cuts[1] :]

    def changed() -> list[str]:
        words = stretch(8, LONGEST // 2 + 2)
        fates = random.choice(3, len(words), p=[0.75, 0.1, 0.15])  # kept, dropped, replaced
        pairs = zip(words, fates, strict=True)
        return [stretch(1, 1)[0] if fate else word for word, fate in pairs if fate != 1]

    ways = [fragment, splice, fragment, changed]
    made: dict[str, None] = {}
    for attempt in range(3 * count):
        if len(made) == count:
            break
        if text := "".join(ways[attempt % len(ways)]()).strip():
            made[text] = None
    return list(made)


def _words(text: str) -> list[str]:
    """Each with the space before it, if its script has spaces."""
    text = text[:4000].strip()
    return _WORD.findall(text if re.match(f"[{UNSPACED}]", text) else f" {text}") if text else []
