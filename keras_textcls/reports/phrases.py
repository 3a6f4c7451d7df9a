"""Each class's telling n-grams at each scale, as in Table 3 of the dense network's paper."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from keras_textcls.models.text_model import TextModel
from keras_textcls.reports.display import Shown
from keras_textcls.reports.listing import Listing
from keras_textcls.reports.scales import find_scales
from keras_textcls.text.corpus import chunked

MAX_TEXTS = 20_000
COLUMNS = ["label", "scale", "phrase", "score", "count"]


@dataclass(frozen=True, repr=False, eq=False)
class Phrases(Shown):
    """`table` has a row a phrase: `label`, `scale` (its most words), `phrase`, `score`, `count`."""

    table: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        return {"phrases": self.table.to_dict("records")}

    def parts(self) -> list[str | Shown]:
        grouped = self.table.groupby(["label", "scale"], sort=False)["phrase"]
        rows = [(label, f"{scale}-gram", " | ".join(each)) for (label, scale), each in grouped]
        table = pd.DataFrame(rows, columns=["class", "scale", "phrases"], dtype=object)
        return ["Each class's most telling phrases.", Listing("", table)]


def rank_phrases(model: TextModel, texts: Iterable[str], top: int) -> Phrases:
    """Rank by normalised response times the logarithm of frequency, within each scale and class.

    The paper does not tie a response to a class. Here it is the block's features at a position
    times the gradient there of the network's score for the model's class.
    """
    scales, _ = find_scales(model.network)
    if not scales:
        raise ValueError("Phrases come from the dense network's scales, and this model has none.")
    probe = keras.Model(
        model.network.input, [model.network.outputs[0], *(s.block.output for s in scales)]
    )
    totals: dict[tuple[int, int], dict[bytes, float]] = defaultdict(lambda: defaultdict(float))
    counts: dict[int, Counter[bytes]] = defaultdict(Counter)
    for chunk in chunked(itertools.islice(texts, MAX_TEXTS), 128):
        raw = tf.constant([text.encode(errors="replace") for text in chunk])
        labels, responses = _responses(model, probe, raw)
        tokens = model.encoder.tokenize(raw)[:, : model.encoder.max_words].to_list()
        for level, (scale, response) in enumerate(zip(scales, responses, strict=True)):
            for label, words, values in zip(labels, tokens, response.tolist(), strict=True):
                for middle, value in zip(range(0, len(words), scale.stride), values, strict=False):
                    start = middle - scale.before
                    phrase = b" ".join(words[max(start, 0) : start + scale.width])
                    counts[level][phrase] += 1
                    totals[label, level][phrase] += value
    rows = []
    for (label, level), sums in sorted(totals.items()):
        frequency = np.array([counts[level][phrase] for phrase in sums])
        mean = np.array(list(sums.values())) / frequency
        scores = mean / max(mean.max(), 1e-9) * np.log1p(frequency)
        phrases, name = list(sums), model.class_names[label]
        for i in np.argsort(-scores, kind="stable")[:top]:
            rows.append((name, scales[level].width, phrases[i].decode(), scores[i], frequency[i]))
    return Phrases(pd.DataFrame(rows, columns=COLUMNS))


def _responses(
    model: TextModel, probe: keras.Model, texts: tf.Tensor
) -> tuple[list[int], list[np.ndarray]]:
    features = model.features(texts)
    labels = model.decision.answers(model.decision.probabilities(model.logits(features)))["index"]
    with tf.GradientTape() as tape:
        logits, *blocks = probe(model.network_inputs(features), training=False)
        logits = model.decision.pooled(logits)
        lead = tf.gather(logits, labels, batch_dims=1) - tf.reduce_mean(logits, 1)
    pairs = zip(blocks, tape.gradient(lead, blocks), strict=True)
    responses = [tf.reduce_sum(tf.cast(block * slope, tf.float32), 2) for block, slope in pairs]
    return labels.numpy().tolist(), [response.numpy() for response in responses]
