"""Working out an explanation.

A word's contribution is measured, not estimated: the whole model runs again without the word.
So it holds for any network, and takes in the linear branch and the characters too.
"""

import math
from typing import Any

import keras
import scipy
import tensorflow as tf

from keras_textcls.data.messages import listed, quoted
from keras_textcls.layers import MultiScaleAttention
from keras_textcls.reports.explanation import Explanation, Position, Word
from keras_textcls.reports.scales import find_scales
from keras_textcls.text.corpus import chunked
from keras_textcls.text.inputs import each_text

MOST_CHARACTERS = 6_000_000
"""The model reads about this much for one explanation. A text of over 1,000 words would need more,
so it is explained passage by passage."""


def explain(model: Any, text: str, label: Any = None, shows_attention: bool = False) -> Explanation:
    """Explain a `TextClassifier`'s answer."""
    if not isinstance(text, str | bytes):
        raise ValueError(f"explain takes one text, not a {type(text).__name__}.")
    (text,) = each_text([text])
    cut = text[: model.encoder.max_bytes].encode(errors="replace")[: model.encoder.max_bytes]
    read = text[: len(cut.decode(errors="ignore"))]
    origins = model.encoder.splitter.locate(read)
    words_only = model.linear is None and "char_ids" not in model.id_names
    spans = _merged(origins[: model.encoder.max_words] if words_only else origins)
    passages = chunked(spans, math.ceil(len(spans) * len(read) / MOST_CHARACTERS) or 1)
    spans = [(each[0][0], each[-1][1]) for each in passages]
    logits = model.predict_logits([read, *(without(read, start, end) for start, end in spans)])
    answers = model.decision.answers(model.decision.probabilities(logits[:1]))
    index = int(answers["index"][0]) if label is None else _class_index(model.class_names, label)
    odds = model.targets.log_odds(logits, index)
    words = [
        Word(text[start:end], start, end, float(odds[0] - fallen))
        for (start, end), fallen in zip(spans, odds[1:], strict=True)
    ]
    confidence = float(scipy.special.expit(odds[0]))
    scales, attention = _attention(model, read, origins[: model.encoder.max_words])
    margins = model.parts([read], True).margins
    exited = margins is not None and bool(model.decision.exits(margins)[0])
    found = text, model.class_names[index], confidence, words, scales, attention
    return Explanation(*found, exited, not answers["accepted"][0], shows_attention)


def _merged(origins: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Words that come from the same characters, as those of `½` do, can only go together."""
    spans: list[tuple[int, int]] = []
    for start, end in origins:
        spans.append((spans.pop()[0] if spans and start < spans[-1][1] else start, end))
    return spans


def without(text: str, start: int, end: int) -> str:
    """The text less one word, with one space where it stood."""
    before, after = text[:start].rstrip(" "), text[end:].lstrip(" ")
    return f"{before} {after}" if before and after else before + after


def _class_index(names: list[Any], label: Any) -> int:
    spelled = [str(name) for name in names]
    if str(label) not in spelled:
        raise ValueError(f"There is no class {quoted(label)}; the classes are {listed(names)}.")
    return spelled.index(str(label))


def _attention(
    model: Any, text: str, origins: list[tuple[int, int]]
) -> tuple[list[int], list[Position]]:
    layers = [each for each in model.network.layers if isinstance(each, MultiScaleAttention)]
    scales, stride = find_scales(model.network)
    if not (origins and layers and len(keras.tree.flatten(layers[0].input)) == len(scales)):
        return [], []
    to_scales = keras.Model(model.network.input, layers[0].input)
    inputs = keras.tree.flatten(
        to_scales(model.network_inputs(model.encoder([text.encode(errors="replace")])))
    )
    _, weights = layers[0](inputs, return_attention_scores=True)
    positions = []
    rows = tf.cast(weights[0], tf.float32).numpy().tolist()
    for first, row in zip(range(0, len(origins), stride), rows, strict=False):
        start, end = origins[first][0], origins[first : first + stride][-1][1]
        positions.append(Position(text[start:end], start, end, row))
    return [scale.width for scale in scales], positions
