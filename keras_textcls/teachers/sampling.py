"""How much of an inbox a teacher is given."""

import bisect
import itertools
from collections.abc import Iterable

from keras_textcls.text.sampling import Sample

MOST_TEXTS = 30_000
MOST_CHARACTERS = 2_500_000
"""Unless the user sets `max_unlabelled`. A CPU's teacher labels that much in about five minutes."""
LONGEST_TEXT = 4000


def sample_texts(texts: Iterable[str], most: int | None, seed: int) -> tuple[list[str], int]:
    """Distinct texts in a seeded order, whatever the file's order, and how many were read."""
    sample = Sample(MOST_TEXTS if most is None else most, seed, distinct=True)
    drawn = [x for _, x in sample.add(enumerate(x[:LONGEST_TEXT].strip() for x in texts)).rows()]
    if most is None:
        del drawn[bisect.bisect(list(itertools.accumulate(map(len, drawn))), MOST_CHARACTERS) :]
    return drawn, sample.read
