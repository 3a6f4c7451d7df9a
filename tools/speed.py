"""Time both papers' networks beside plain Keras transcriptions of the same size."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import typer

import keras_textcls as ktc
from keras_textcls.text import cache
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.reader import Reader
from tools import plain_keras
from tools.measuring import machine, markdown, seconds

ROUNDS = 3
PLAIN_ROWS = 768
PLAIN_WORDS = 100
"""The dense network's paper pads AG to this, and the wide one's 3,000 would be unfairly slow."""


def main(data: str, rows: int = 4096) -> None:
    """DATA is AG News's training file, or the name ag_news. ROWS of it are timed."""
    corpus = Reader().corpus(data)
    peak = matrix_product_rate()
    lines = []
    for name, architecture in [("Wide", "wide"), ("Dense", "dense_cnn")]:
        model = ktc.TextClassifier.from_examples(corpus, architecture=architecture, recipe="paper")
        if architecture == "dense_cnn":  # as with the paper's frozen vectors
            model.network.get_layer("embedding").trainable = False
        sample = corpus.take(np.random.default_rng(0).permutation(corpus.rows)[:rows])
        work = operations_per_text(model, sample)
        plain = _plain_rates(model, architecture, sample)
        for task, passes, ours, theirs in zip(
            ["training", "inference"], [3, 1], _our_rates(model, sample), plain, strict=True
        ):
            figures = f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"
            lines.append([f"{name}, {task}", *figures, f"{ours * passes * work / peak:.0%}"])
    print(markdown(["Texts per second", "Ours", "Plain Keras", "Ratio", "Share of peak"], lines))
    print(f"\n{machine()}; matrix products at {peak / 1e9:.0f} GFLOPS.")


def matrix_product_rate() -> float:
    square = tf.random.normal((2048, 2048))
    return 2 * 2048**3 / min(seconds(lambda: (square @ square).numpy()) for _ in range(8))


def operations_per_text(model: ktc.TextClassifier, sample: Corpus) -> float:
    """In the matrix products of a forward pass over a text's real words. Look-ups count nothing."""
    ids = cache.encoded(sample, model.encoder, ["word_ids"])["word_ids"]
    positions, total = float(ids.lengths(sample.rows).mean()), 0.0
    for layer in model.network.layers:
        size = sum(np.prod(weight.shape) for weight in layer.weights if len(weight.shape) > 1)
        if isinstance(layer, ktc.layers.ScalePooling):
            positions /= 2
        elif isinstance(layer, keras.layers.Dense):
            total += size
        elif not isinstance(layer, ktc.layers.WordEmbedding | ktc.layers.CharConvMax):
            total += size * positions
    return 2 * total


def _our_rates(model: ktc.TextClassifier, sample: Corpus) -> tuple[float, float]:
    """Inference starts from raw text."""
    texts, size = list(sample.each_text()), model.recipe.batch_size
    training = _epoch_seconds(lambda **timing: model.fit(sample, batch_size=size, **timing))
    return len(texts) / training, len(texts) / _warm_seconds(lambda: model.predict(texts))


def _plain_rates(
    model: ktc.TextClassifier, architecture: str, sample: Corpus
) -> tuple[float, float]:
    """Both start from ids that are already in memory."""
    recipe, sample = model.recipe, sample.take(sample.rows[:PLAIN_ROWS])
    build = getattr(plain_keras, architecture)
    plain = build(recipe, model.encoder.vocabulary_size, model.num_classes)
    inputs = {}
    for name, file in cache.encoded(sample, model.encoder, model.id_names).items():
        length = plain.input[name].shape[1] or PLAIN_WORDS
        ids = file.padded(sample.rows, len(sample))[:, :length]
        inputs[name] = np.pad(ids, [(0, 0), (0, length - ids.shape[1])])
    targets, size = sample.targets(model.class_names), recipe.batch_size
    training = _epoch_seconds(lambda **timing: plain.fit(inputs, targets, size, **timing))
    inference = _warm_seconds(lambda: plain.predict(inputs, size, verbose=0))
    return len(sample) / training, len(sample) / inference


def _epoch_seconds(fit: Callable[..., Any]) -> float:
    """The median epoch, after the first, which traces."""
    ends: list[float] = []
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    fit(epochs=1 + ROUNDS, callbacks=[clock], verbose=0)
    return float(np.median(np.diff(ends)))


def _warm_seconds(work: Callable[[], Any]) -> float:
    work()
    return statistics.median(seconds(work) for _ in range(ROUNDS))


if __name__ == "__main__":
    typer.run(main)
