"""The labelled rows and the teacher's answers as one corpus, and the recipe that suits it."""

import math
from typing import Any

import numpy as np

from keras_textcls.corpus.corpus import Corpus

WORDS_TO_READ = 3_000_000
"""Over all of a student's epochs."""
MOST_PROBABILITIES = 100_000_000


def student_settings(lessons: Corpus) -> dict[str, Any]:
    """What `recipe="auto"` means for a student, whose many soft lessons let it overfit less."""
    rows, words = len(lessons), lessons.texts.lengths(lessons.rows).clip(max=2000).sum() / 5
    batch_size = int(np.clip(2 ** round(math.log2(rows / 64)), 8, 128))
    return {
        "vector_use": "tuned",
        "frequent_vectors": 10_000,
        "word_dropout": 0.03,
        "embedding_dropout": 0.2,
        "dropout": 0.2,
        "learning_rate": 0.005,
        "label_smoothing": 0.05,
        "linear_share": 0.5,
        "batch_size": batch_size,
        "epochs": int(np.clip(round(WORDS_TO_READ / max(words, 1)), 4, 8)),
        "patience": 0,
    }
