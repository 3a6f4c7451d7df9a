"""The shallow network with rich features (Vo, Zhang and Zhu)."""

import string
from collections.abc import Sequence

import keras

from keras_textcls.layers import BiLSTM, CharConvMax, WordConvMax, WordEmbedding
from keras_textcls.models.architecture import LAYER_SETTINGS, PAPERS_SHARE, Architecture, Blueprint

ZHANG_ALPHABET = string.ascii_lowercase + string.digits + string.punctuation + "-\n"
"""The 70 characters of Zhang, Zhao and LeCun (2015), who list the hyphen twice."""


def WideNetwork(
    vocabulary_size: int,
    num_classes: int | None = None,
    *,
    alphabet_size: int = 70,
    embedding: keras.layers.Layer | None = None,
    embedding_dim: int = 25,
    char_filters: int = 50,
    word_filters: int = 50,
    widths: Sequence[int] = (1, 2, 3, 4, 5),
    lstm_units: int = 50,
    hidden_units: int = 300,
    embedding_dropout: float = 0.2,
    dropout: float = 0.5,
    activation: str | None = "softmax",
    name: str = "wide",
) -> keras.Model:
    """Build the wide network: a dict of `char_ids` and `word_ids` to class scores.

    Both inputs are `(batch, length)` with 0 for padding. A size of 0 switches that part off, as in
    the paper's ablations, and an input that no part reads is left out. The defaults are the
    paper's. Reading characters makes it robust to misspellings, and slower than `DenseCNN`.

    Args:
        vocabulary_size: Word ids in all, padding included.
        num_classes: Width of the output. With `None` there is no head: the model ends in the
            parts' features, before the hidden layer, and can be a branch of a larger model.
        alphabet_size: Characters in the alphabet.
        embedding: A masking layer from ids to vectors, in place of a new learned table.
        embedding_dim: Width of that new table.
        char_filters: Filters of each width over the characters.
        word_filters: Filters of each width over the words.
        widths: Of both sets of convolutions.
        lstm_units: Of each direction of the BiLSTM.
        hidden_units: Of the ReLU layer that integrates the features.
        embedding_dropout: Rate on the word vectors.
        dropout: Rate before the output layer.
        activation: Of the output; `None` gives logits.
        name: Of the model.

    Example:
        >>> WideNetwork(1000, 4).output_shape, WideNetwork(1000).output_shape
        ((None, 4), (None, 600))
    """
    inputs, branches = {}, []
    if char_filters:
        inputs["char_ids"] = keras.Input((None,), dtype="int32", name="char_ids")
        char_cnn = CharConvMax(alphabet_size, char_filters, widths, name="char_cnn")
        branches.append(char_cnn(inputs["char_ids"]))
    if word_filters or lstm_units:
        inputs["word_ids"] = keras.Input((None,), dtype="int32", name="word_ids")
        embedding = embedding or WordEmbedding(vocabulary_size, embedding_dim, name="embedding")
        vectors = embedding(inputs["word_ids"])
        vectors = keras.layers.Dropout(embedding_dropout, name="embedding_dropout")(vectors)
        if word_filters:
            branches.append(WordConvMax(word_filters, widths, name="word_cnn")(vectors))
        if lstm_units:
            branches.append(BiLSTM(lstm_units, name="bilstm")(vectors))
    if not branches:
        raise ValueError(
            "char_filters, word_filters and lstm_units are all 0, so nothing reads the text; "
            "keep at least one."
        )

    features = keras.layers.Concatenate(name="features")(branches)
    if num_classes is None:
        return keras.Model(inputs, features, name=name)
    if hidden_units:
        features = keras.layers.Dense(hidden_units, "relu", name="hidden")(features)
    features = keras.layers.Dropout(dropout, name="dropout")(features)
    output = keras.layers.Dense(num_classes, activation, dtype="float32", name="output")
    return keras.Model(inputs, output(features), name=name)


def _build(plan: Blueprint) -> keras.Model:
    network = WideNetwork(
        plan.encoder.vocabulary_size,
        plan.num_classes,
        alphabet_size=plan.encoder.alphabet_size,
        embedding=plan.embedding(),
        activation=None,
        **plan.settings(*WIDE.settings, *LAYER_SETTINGS),
    )
    return plan.with_prior(network)


_PAPER = {
    "tokenizer": "spaces",
    "min_count": 3,
    "max_words": 3000,
    "max_characters": 1014,
    "alphabet": ZHANG_ALPHABET,
    "embedding_dim": 25,
    "vector_use": "tuned",
    "char_filters": 50,
    "word_filters": 50,
    "lstm_units": 50,
    "hidden_units": 300,
    "embedding_dropout": 0.2,
    "dropout": 0.5,
    "optimizer": "adam",
    "learning_rate": 0.001,
    "schedule": "constant",
    "batch_size": 50,
    "epochs": 50,
    "patience": 3,
}
WIDE = Architecture(
    "wide",
    _build,
    settings=("char_filters", "word_filters", "widths", "lstm_units"),
    recipes={"auto": {"crop_words": 0}, "paper": PAPERS_SHARE | _PAPER},
    space={
        "widths": (3, 5, 7),
        "char_filters": (50, 100),
        "word_filters": (50, 100),
        "lstm_units": (50, 100),
        "hidden_units": (300,),
    },
)
