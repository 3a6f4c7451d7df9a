"""The labelled rows and the teacher's answers as one corpus, and the recipe that suits it."""

import itertools
import math
from typing import Any

import numpy as np

from keras_textcls.corpus.corpus import Corpus
from keras_textcls.data import Example
from keras_textcls.models.targets import targets_for

WORDS_TO_READ = 3_000_000
"""Over all of a student's epochs."""
MOST_LABEL_WEIGHT = 4.0
MOST_PROBABILITIES = 100_000_000


def lessons_from(labelled: Corpus, texts: list[str], made_up: int) -> Corpus:
    """The labelled store's rows, in their places, and then texts that wait for `answered`.

    Args:
        labelled: Every row of the user's store.
        texts: The unlabelled texts, and then `made_up` augmented ones.
    """
    usual = float(labelled.weights[labelled.weights > 0].mean())
    # A true label is worth more than the teacher's guess, and must not drown among the guesses.
    boost = float(np.clip(math.sqrt(len(texts) / len(labelled)), 1, MOST_LABEL_WEIGHT))
    rows = zip(labelled.each_text(), labelled.label_ids, labelled.weights, strict=True)
    own = (Example(text, labelled.labels[label], weight / usual) for text, label, weight in rows)
    others = (Example(text, labelled.labels[0], 1 / boost) for text in texts)
    corpus = Corpus(itertools.chain(own, others), labelled.multi_label)
    corpus.columns, corpus.first_lesson = labelled.columns, len(labelled)
    corpus.made_up = corpus.rows >= len(corpus) - made_up
    return corpus


def answered(lessons: Corpus, probabilities: np.ndarray) -> Corpus:
    """The lessons, with a teacher's probabilities for the texts that the user did not label."""
    labelled, many = lessons.labelled(), lessons.multi_label
    names = labelled.class_names()
    targets = labelled.targets(names)
    hard = np.asarray(targets_for(many).hardened(probabilities), bool)
    labels = [lessons.labels[index] for index in lessons.label_ids[labelled.rows]]
    if many:
        labels += [tuple(itertools.compress(names, row)) for row in hard]
    else:
        labels += [names[index] for index in hard.argmax(1)]
    true = targets if many else targets[:, None] == np.arange(len(names))
    return lessons.relabelled(labels, np.concatenate([true, probabilities], dtype=np.float16))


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
