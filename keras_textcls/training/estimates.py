"""About how long a transformer's work will take on this machine."""

import functools
import time

import tensorflow as tf

from keras_textcls.building.sizing import PIECES_PER_WORD
from keras_textcls.classifier import TextClassifier
from keras_textcls.corpus import cache
from keras_textcls.corpus.corpus import Corpus
from keras_textcls.layers.transformer_block import TransformerBlock
from keras_textcls.transformer.network import FROZEN, TUNED

SHARE_OF_PEAK = 0.6
"""What a transformer's passes reach of a large matrix product's rate, on the CPUs tried."""
TRAINING_PASSES = 4
STUDENT_OPERATIONS = 6e12
"""A student and its word table take as long as this much of that product, for 10,000 lessons."""
CHARACTERS_PER_PIECE = 5 / PIECES_PER_WORD


def tuning_seconds(model: TextClassifier, corpus: Corpus, epochs: int) -> float:
    pieces = (
        cache.encoded(corpus, model.encoder, ["word_ids"])["word_ids"].lengths(corpus.rows).sum()
    )
    passes = TRAINING_PASSES * epochs + 1
    return float(pieces * (_piece_seconds(model, FROZEN) + passes * _piece_seconds(model, TUNED)))


def teaching_seconds(model: TextClassifier, texts: list[str], folds: int) -> float:
    """For the teacher to read the texts, and for the student to learn them."""
    most = model.encoder.max_words
    pieces = sum(min(2 + len(text) / CHARACTERS_PER_PIECE, most) for text in texts)
    reading = pieces * (_piece_seconds(model, FROZEN) + _piece_seconds(model, TUNED))
    learning = STUDENT_OPERATIONS * (1 + len(texts) / 10_000) * (3 + max(folds, 1)) / 4
    return reading + learning / _peak_rate()


def about(seconds: float) -> str:
    if seconds < 90:
        return "about a minute"
    return (
        f"about {seconds / 60:.0f} minutes"
        if seconds < 7200
        else f"about {seconds / 3600:.0f} hours"
    )


def _piece_seconds(model: TextClassifier, part: str) -> float:
    blocks = [x for x in model.network.get_layer(part).layers if isinstance(x, TransformerBlock)]
    return 2 * sum(block.count_params() for block in blocks) / (SHARE_OF_PEAK * _peak_rate())


@functools.cache
def _peak_rate() -> float:
    square, times = tf.ones((1024, 1024)), []
    for _ in range(4):
        started = time.perf_counter()
        (square @ square).numpy()
        times.append(time.perf_counter() - started)
    return 2 * 1024**3 / min(times)
