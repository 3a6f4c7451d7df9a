"""What the columns beside a text gain: joined into the text, or as a second input."""

import functools
from pathlib import Path
from typing import Annotated, Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
import typer
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import keras_textcls as ktc
from tools.measuring import Job, markdown, run_jobs
from tools.splits import Rows, scores

SIDE_COLUMNS = {
    "clothing_reviews": ["title", "age", "department"],
    "cfpb_products": ["company", "state"],
    "github_issues": ["title", "repo"],
}
WAYS = ("train", "train_joined", "own", "own_joined", "own_second_input")
MAX_WORDS, EPOCHS = 128, 8


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
    results: Annotated[Path, typer.Argument(help="Each run's figures are kept here.")],
) -> None:
    """Prints accuracy / macro-F1 for `train`, and for a Keras model of one's own."""
    jobs: dict[str, Job] = {
        f"{name}.{way}": functools.partial(_run, data / name, way)
        for name in SIDE_COLUMNS
        for way in WAYS
    }
    found = run_jobs(results, jobs).items()
    cells = {x: f"{100 * y['accuracy']:.1f} / {100 * y['macro_f1']:.1f}" for x, y in found}
    lines = [[name, *(cells.get(f"{name}.{way}") for way in WAYS)] for name in SIDE_COLUMNS]
    print(markdown(["Set", *WAYS], lines))


def _run(folder: Path, way: str) -> dict[str, Any]:
    files, sides = (
        (next(folder.glob(f"{x}.*")) for x in ("train", "test")),
        SIDE_COLUMNS[folder.name],
    )
    training, test = tables = [pd.read_csv(file, keep_default_na=False) for file in files]
    for table in tables if way.endswith("joined") else ():
        table["text"] = table[[*sides, "text"]].astype(str).agg(" ".join, axis=1)
    if way.startswith("train"):
        answers = ktc.train(training["text"], training["label"], verbose=False).classify(
            test["text"]
        )
    else:
        answers = _own_model(training, test, sides if way.endswith("second_input") else [])
    return scores(answers, Rows(list(test["text"]), list(test["label"])))


def _own_model(training: pd.DataFrame, test: pd.DataFrame, sides: list[str]) -> Any:
    """The dense network, stopped at its best epoch on a seventh of the training rows."""
    keras.utils.set_random_seed(0)
    training = training.sample(frac=1, random_state=0)
    targets, names = pd.factorize(training["label"])
    encoder = ktc.TextEncoder(max_words=MAX_WORDS)
    encoder.adapt(training["text"], min_count=2)
    words = ktc.layers.WordEmbedding(encoder.vocabulary_size, 64, word_dropout=0.1)
    sizes: dict[str, Any] = {"filters": 64, "depth": 2, "embedding_dropout": 0.3}
    branch = ktc.models.DenseCNN(encoder.vocabulary_size, embedding=words, **sizes)
    inputs, features = [branch.input], branch.output
    rows = [[encoder(tf.constant(x["text"]))["word_ids"].numpy()] for x in (training, test)]
    if sides:
        ways = {"title": (TfidfVectorizer(min_df=2), "title"), "age": (StandardScaler(), ["age"])}
        parts = [ways.get(x, (OneHotEncoder(handle_unknown="ignore"), [x])) for x in sides]
        columns = make_column_transformer(*parts, sparse_threshold=0).fit(training)
        rows = [[*x, columns.transform(y)] for x, y in zip(rows, (training, test), strict=True)]
        inputs.append(keras.Input(rows[0][1].shape[1:]))
        features = keras.layers.Concatenate()([features, keras.layers.Dense(32, "relu")(inputs[1])])
    output = keras.layers.Dense(len(names), "softmax")(keras.layers.Dropout(0.3)(features))
    model = keras.Model(inputs, output)
    model.compile(keras.optimizers.Adam(0.003), "sparse_categorical_crossentropy", metrics=["acc"])
    best = keras.callbacks.EarlyStopping(
        "val_acc", patience=3, restore_best_weights=True, mode="max"
    )
    model.fit(rows[0], targets, epochs=EPOCHS, validation_split=1 / 7, callbacks=[best], verbose=0)
    return names[np.argmax(model.predict(rows[1], verbose=0), 1)]


if __name__ == "__main__":
    typer.run(main)
