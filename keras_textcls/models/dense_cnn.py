"""The densely connected CNN with multi-scale attention (Wang, Huang and Deng, IJCAI 2018)."""

import math
from typing import Any

import keras

from keras_textcls.layers import (
    DenseConvBlock,
    MultiScaleAttention,
    ScalePooling,
    TextPooling,
    WordEmbedding,
)
from keras_textcls.layers.repeat_words import RepeatWords
from keras_textcls.models.architecture import LAYER_SETTINGS, PAPERS_SHARE, Architecture, Blueprint

BLOCK_SPREAD, HEAD_SPREAD = 0.059, 0.001
"""The standard deviations of the first weights, in the authors' released network."""
OUTPUT_PACE = 10
"""How many times as fast as the rest its output layer learns."""


def DenseCNN(
    vocabulary_size: int,
    num_classes: int | None = None,
    *,
    embedding: keras.layers.Layer | None = None,
    embedding_dim: int = 300,
    filters: int = 128,
    window_size: int = 3,
    depth: int = 5,
    pooling: bool = False,
    attention: bool = True,
    attention_units: tuple[int, ...] = (64, 32),
    head: str = "max",
    max_words: int | None = None,
    hidden_units: int = 0,
    embedding_dropout: float = 0.0,
    dropout: float = 0.5,
    l1: float = 0.0,
    as_released: bool = False,
    activation: str | None = "softmax",
    return_attention_scores: bool = False,
    name: str = "dense_cnn",
) -> keras.Model:
    """Build the dense network: `word_ids`, `(batch, length)` with 0 for padding, to class scores.

    Without pooling, the attention can be read word by word; with it, the network costs a quarter
    as much and each position stands for a span of words.

    Args:
        vocabulary_size: Word ids in all, padding included.
        num_classes: Width of the output. With `None` there is no head: the model ends in the
            text's vector, before any hidden layer, and can be a branch of a larger model.
        embedding: A masking layer from ids to vectors, in place of a new learned table.
        embedding_dim: Width of that new table.
        filters: Features of each block, the paper's `k`.
        window_size: Of every block but the first, whose window is 1.
        depth: Blocks, and so scales: the paper's `L`.
        pooling: Halve the length after each block.
        attention: Without it, the head reads the last block alone.
        attention_units: Hidden widths of the attention's MLP.
        head: How positions become one vector; see `TextPooling`.
        max_words: The longest text, which `head="flatten"` needs.
        hidden_units: Width of a ReLU layer before the output, or 0 for none.
        embedding_dropout: Rate on the word vectors.
        dropout: Rate before the output layer.
        l1: Weight of an L1 penalty on the kernels of the blocks and the head.
        as_released: Add what the authors' code does and the paper omits: short texts repeated to
            `max_words` and cropped, one pooling fewer, dropout before the hidden layer too,
            Gaussian first weights, normalisation without scale or shift, and a faster output layer.
        activation: Of the output; `None` gives logits.
        return_attention_scores: Add a second output: the attention's weights, `(batch, length,
            depth)`, which add up to 1 at each word and are 0 in the padding.
        name: Of the model.

    Example:
        >>> DenseCNN(1000, 4, window_size=2, depth=3).output_shape
        (None, 4)
        >>> DenseCNN(1000, depth=3, return_attention_scores=True).output_shape
        [(None, 128), (None, None, 3)]
    """
    if depth < 1:
        raise ValueError(f"depth counts the convolutional blocks: at least 1, not {depth}.")
    if return_attention_scores and not (attention and depth > 1):
        raise ValueError("Attention scores need attention=True and a depth of 2 or more.")
    if as_released and not max_words:
        raise ValueError("as_released repeats each text to a fixed length; give max_words.")

    def kernel(spread: float) -> dict[str, Any]:
        return (
            {"kernel_initializer": keras.initializers.RandomNormal(0, spread)}
            if as_released
            else {}
        )

    ids = word_ids = keras.Input((None,), dtype="int32", name="word_ids")
    if as_released and max_words:
        ids = RepeatWords(max_words, name="repeat")(ids)
    embedding = embedding or WordEmbedding(vocabulary_size, embedding_dim, name="embedding")
    vectors = keras.layers.Dropout(embedding_dropout, name="embedding_dropout")(embedding(ids))

    scales: list[keras.KerasTensor] = []
    for level in range(1, depth + 1):
        block = DenseConvBlock(
            filters,
            window_size if scales else 1,
            l1=l1,
            affine=not as_released,
            name=f"block_{level}",
            **kernel(BLOCK_SPREAD),
        )
        scales = [*scales, block(scales or vectors)]
        if pooling and not (as_released and level == depth):
            pool = ScalePooling(name=f"pooling_{level}")
            scales = [pool(scale) for scale in scales]
            max_words = max_words and (max_words + 1) // 2

    features, weights = scales[-1], None
    if return_attention_scores:
        layer = MultiScaleAttention(attention_units, name="attention")
        features, weights = layer(scales, return_attention_scores=True)
    elif attention and depth > 1:
        features = MultiScaleAttention(attention_units, name="attention")(scales)
    features = TextPooling(head, max_words if head == "flatten" else None, name="head")(features)

    def ending_in(output: keras.KerasTensor) -> keras.Model:
        return keras.Model(word_ids, output if weights is None else [output, weights], name=name)

    if num_classes is None:
        return ending_in(features)
    penalty = {"kernel_regularizer": keras.regularizers.L1(l1) if l1 else None}
    if hidden_units:
        if as_released:
            features = keras.layers.Dropout(dropout, name="head_dropout")(features)
        hidden = keras.layers.Dense(
            hidden_units,
            "relu",
            name="hidden",
            **penalty,
            **kernel(HEAD_SPREAD),
        )
        features = hidden(features)
    features = keras.layers.Dropout(dropout, name="dropout")(features)
    gain = math.sqrt(OUTPUT_PACE) if as_released else 1
    if as_released:  # Under SGD, a gain on a layer's input speeds its kernel up by the square.
        features = keras.layers.Rescaling(gain, name="pace")(features)
    output = keras.layers.Dense(
        num_classes,
        activation,
        dtype="float32",
        name="output",
        **penalty,
        **kernel(HEAD_SPREAD / gain),
    )
    return ending_in(output(features))


def _build(plan: Blueprint) -> keras.Model:
    network = DenseCNN(
        plan.encoder.vocabulary_size,
        plan.num_classes,
        embedding=plan.embedding(),
        max_words=plan.encoder.max_words,
        activation=None,
        **plan.settings(*DENSE_CNN.settings, *LAYER_SETTINGS),
    )
    return plan.with_prior(network)


_PAPER = {
    "tokenizer": "punctuation",
    "min_count": 1,
    "embedding_dim": 300,
    "vector_use": "frozen",
    "filters": 128,
    "depth": 5,
    "pooling": True,
    "attention_units": (64, 32),
    "head": "flatten",
    "hidden_units": 64,
    "embedding_dropout": 0.0,
    "dropout": 0.7,
    "l1": 1e-4,
    "optimizer": "sgd",
    "learning_rate": 0.01,
    "schedule": "steps",
    "batch_size": 256,
    "epochs": 30,
    "patience": 0,
    "as_released": True,
}
DENSE_CNN = Architecture(
    "dense_cnn",
    _build,
    settings=(
        "filters",
        "window_size",
        "depth",
        "pooling",
        "attention",
        "attention_units",
        "head",
        "l1",
        "as_released",
    ),
    recipes={"auto": {}, "paper": PAPERS_SHARE | _PAPER},
    space={"window_size": (2, 3, 5, 7), "depth": (4, 5, 6, 7)},
)
