"""How fast a frozen backbone reads texts in 32 and in 8 bits, and what 8 bits cost in accuracy.

    python -m tools.frozen_backbone DATA --rows 1500 --labels 400

Each head is fitted to a random draw of `--labels` rows, and scored on the other rows.
"""

import argparse
import os
import time

import numpy as np

import keras_textcls as ktc
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.reader import Reader
from keras_textcls.transformer import choice, vector_cache
from keras_textcls.transformer.embedder import BackboneEmbedder
from keras_textcls.transformer.head import fit_head
from keras_textcls.transformer.loading import load_backbone


def accuracy(vectors: np.ndarray, corpus: Corpus, labels: int, draws: int) -> float:
    names, scores = corpus.class_names(), []
    truth = corpus.targets(names)
    for seed in range(draws):
        known, rest = np.split(np.random.default_rng(seed).permutation(len(corpus)), [labels])
        head = fit_head(vectors[known], corpus.take(known), names)
        scores.append(np.mean(head.logits(vectors[rest]).argmax(1) == truth[rest]))
    return float(np.mean(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--backbone", default=choice.ENGLISH)
    for name, default in {"rows": 1500, "labels": 400, "draws": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    os.environ[vector_cache.VARIABLE] = "off"
    examples = ktc.read_examples(given.data)
    rows = np.random.default_rng(0).permutation(len(examples[0]))[: given.rows]
    texts, labels = ([column[row] for row in rows] for column in examples)
    backbone, corpus = load_backbone(given.backbone, print), Reader().corpus(texts, labels)
    for name, exact in {"TensorFlow, 32 bits": True, "ONNX Runtime, 8 bits": False}.items():
        embedder = BackboneEmbedder(backbone, exact=exact)
        embedder(["The first call builds the network."])
        wall, cpu = time.perf_counter(), time.process_time()
        vectors = embedder(texts)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(
            f"{name}: {len(texts) / wall:.0f} texts a second, {len(texts) / cpu:.1f} a CPU-second; "
            f"accuracy {accuracy(vectors, corpus, given.labels, given.draws):.2%}"
        )


if __name__ == "__main__":
    main()
