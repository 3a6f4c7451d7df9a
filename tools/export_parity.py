"""Compare the ONNX export with the Python model, on every test row of each data set."""

import tempfile
import warnings
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import tensorflow as tf
import typer

import keras_textcls as ktc
from keras_textcls.serving.checks import AWKWARD_TEXTS
from keras_textcls.serving.runners import OnnxRunner
from tools.measuring import markdown
from tools.splits import training_and_test

TRAINING_ROWS = 1500
SETTINGS: dict[str, Any] = {"epochs": 1, "folds": 0, "validation": 0.3, "refit": False}


def main(sets: Annotated[list[Path], typer.Argument(help="Folders of data sets.")]) -> None:
    """Each model is trained briefly on a sample, since only its arithmetic is under test."""
    rows = []
    for folder in sets:
        training, test = training_and_test(str(folder))
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as scratch:
            model = ktc.train(*training.sample(TRAINING_ROWS), verbose=False, **SETTINGS)
            model.export(path := Path(scratch, "model.onnx"))
            gap = largest_gap(model, OnnxRunner(path), test.texts)
        rows.append([folder.name, f"{len(test.texts):,}", model.decision.exits_some, f"{gap:.1e}"])
        typer.echo(rows[-1], err=True)
    print(markdown(["Set", "Test rows", "Early exit", "Largest gap in a probability"], rows))


def largest_gap(model: ktc.TextClassifier, runner: OnnxRunner, texts: list[str]) -> float:
    """Over these texts and some odd ones."""
    odd = runner.run(AWKWARD_TEXTS)["probabilities"] - model(tf.constant(AWKWARD_TEXTS)).numpy()
    return float(np.abs(np.r_[odd, runner.answer(texts)[0] - model.predict(texts)]).max())


if __name__ == "__main__":
    typer.run(main)
