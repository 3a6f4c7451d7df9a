"""Each paper as one would transcribe it: stock layers, full padding, one-hot characters."""

import keras
from keras import layers, ops

from keras_textcls import Recipe


def dense_cnn(recipe: Recipe, vocabulary_size: int, num_classes: int) -> keras.Model:
    ids = keras.Input((recipe.max_words,), dtype="int32", name="word_ids")
    vectors = layers.Embedding(vocabulary_size, recipe.embedding_dim, trainable=False)(ids)
    penalty = {"kernel_regularizer": keras.regularizers.L1(recipe.l1)}
    scales: list[keras.KerasTensor] = []
    for _ in range(recipe.depth):
        window = recipe.window_size if scales else 1
        convolve = layers.Conv1D(recipe.filters, window, padding="same", use_bias=False, **penalty)
        responses = convolve(layers.Concatenate()(scales) if scales else vectors)
        scales = [*scales, layers.ReLU()(layers.BatchNormalization()(responses))]
        if recipe.pooling:
            scales = [layers.AveragePooling1D(3, 2, "same")(scale) for scale in scales]
    stacked = ops.stack(scales, 2)
    scores = ops.sum(stacked, -1)
    for units in recipe.attention_units:
        scores = layers.Dense(units, "relu")(scores)
    weights = layers.Dense(recipe.depth, "softmax")(scores)
    features = layers.Flatten()(ops.sum(stacked * ops.expand_dims(weights, -1), 2))
    features = layers.Dense(recipe.hidden_units, "relu", **penalty)(features)
    output = layers.Dense(num_classes, "softmax", **penalty)(
        layers.Dropout(recipe.dropout)(features)
    )
    model = keras.Model({"word_ids": ids}, output)
    model.compile(keras.optimizers.SGD(0.01, 0.9), "sparse_categorical_crossentropy")
    return model


def wide(recipe: Recipe, vocabulary_size: int, num_classes: int) -> keras.Model:
    char_ids = keras.Input((recipe.max_characters,), dtype="int32", name="char_ids")
    word_ids = keras.Input((None,), dtype="int32", name="word_ids")
    characters = ops.one_hot(char_ids - 1, len(recipe.alphabet or ""))
    words = layers.Embedding(vocabulary_size, recipe.embedding_dim)(word_ids)
    words = layers.Dropout(recipe.embedding_dropout)(layers.ZeroPadding1D(4)(words))
    branches = [
        layers.GlobalMaxPooling1D()(layers.Conv1D(filters, width, activation="relu")(source))
        for source, filters in [(characters, recipe.char_filters), (words, recipe.word_filters)]
        for width in recipe.widths
    ]
    branches.append(layers.Bidirectional(layers.LSTM(recipe.lstm_units))(words))
    features = layers.Dense(recipe.hidden_units, "relu")(layers.Concatenate()(branches))
    output = layers.Dense(num_classes, "softmax")(layers.Dropout(recipe.dropout)(features))
    model = keras.Model({"char_ids": char_ids, "word_ids": word_ids}, output)
    model.compile("adam", "sparse_categorical_crossentropy")
    return model
