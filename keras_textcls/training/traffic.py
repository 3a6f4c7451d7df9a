"""Whether the rows that a promise was shown on can speak for the user's inbox."""

import numpy as np

from keras_textcls.data import Example
from keras_textcls.models.class_promises import examples_needed
from keras_textcls.reports.novelty import find_novelty, words_of
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.near_copies import copy_groups
from keras_textcls.training.job import Job

MOST_TEXTS = 1000
FALSE_ALARMS = 0.004
TOLERANCE = 0.02
"""The share of the inbox that may be unlike the validation rows."""
FEWEST_LABELS = 200


def unlike_the_inbox(job: Job, held: Corpus) -> str | None:
    """If the inbox is clearly worded otherwise than the held-out rows, a warning that says so."""
    some = np.random.default_rng(job.seed).permutation(held.rows)[:MOST_TEXTS]
    own = list(held.take(some).each_text())
    texts = [*own, *job.traffic[:MOST_TEXTS]]
    both = Corpus(Example(text, 0, 1.0) for text in texts)
    distinct = np.unique(copy_groups(both), return_index=True)[1]  # Copies count once.
    is_new = distinct >= len(own)
    if not is_new.any():
        return None
    found = find_novelty(words_of([texts[x] for x in distinct]), is_new, FALSE_ALARMS, job.seed)
    if found.p_value > FALSE_ALARMS or found.share < TOLERANCE:
        return None
    count = max(FEWEST_LABELS, 4 * examples_needed(min(job.asked.precision or 0.9, 0.999)))
    return (
        f"At least {found.share:.0%} of the unlabelled texts are unlike the validation rows, so "
        "the model promises nothing, and its validation scores may not hold for them. For a "
        f"promise, label about {count:,} random ones (suggest --random writes them to a file), "
        "and give that file and your promise to calibrate."
    )
