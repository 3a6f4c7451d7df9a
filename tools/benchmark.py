"""Accuracy, side by side with fastText, two SVMs and MiniLM."""

import functools
import tempfile
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import keras_textcls as ktc
from tools import benchmark_tables, peers
from tools.measuring import Job, run_jobs
from tools.splits import accuracy, count_folds, training_and_test

PEERS = ("word_svm", "word_char_svm", "fasttext", "minilm")
SMALL_TEST_ROWS = 1000
"""A test part this small is noisy, so the model without vectors gets three seeds."""
MINILM_CHARACTERS = 1_500_000


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
    results: Annotated[Path, typer.Argument(help="Results and models are kept here.")],
    sets: Annotated[str, typer.Option(help="Names, joined by commas. By default all.")] = "",
    vectors: Annotated[
        Path | None, typer.Option(help="Word vectors, for the English sets.")
    ] = None,
    only: Annotated[str, typer.Option(help="Run only the jobs that match this pattern.")] = "",
) -> None:
    """Run what is missing, then write tables.md into RESULTS."""
    names = sets.split(",") if sets else sorted(x.name for x in data.iterdir() if x.is_dir())
    jobs: dict[str, Job] = {}
    for name in names:
        jobs |= _accuracy_jobs(data / name, results, vectors)
    benchmark_tables.write(run_jobs(results, jobs, only), results)


def model_path(results: Path, name: str, model: str = "ours") -> Path:
    """Where a set's model of the first fold and seed is kept."""
    return results / f"{name}.{model}.keras"


def _accuracy_jobs(folder: Path, results: Path, vectors: Path | None) -> dict[str, Job]:
    training, test = training_and_test(str(folder))
    folds, everything = count_folds(str(folder)), "".join([*training.texts, *test.texts])
    runs = {model: [(fold, 0) for fold in range(folds)] for model in ("ours", "vectors", *PEERS)}
    if folds == 1 and len(test.texts) <= SMALL_TEST_ROWS:
        runs["ours"] = [(0, seed) for seed in range(3)]
    english = len(everything.encode("ascii", "ignore")) > 0.9 * len(everything)
    if not (vectors and english):
        del runs["vectors"]
    if len(everything) > MINILM_CHARACTERS or not english:
        del runs["minilm"]
    known: dict[str, np.ndarray] = {}

    def run(model: str, fold: int, seed: int) -> dict[str, Any]:
        training, test = training_and_test(str(folder), fold)
        if model in PEERS:
            classify = getattr(peers, model)(training, *[known] * (model == "minilm"))
            return {"accuracy": accuracy(classify(test.texts), test)}
        with tempfile.TemporaryDirectory() as scratch:
            path = model_path(Path(scratch) if fold or seed else results, folder.name, model)
            if not path.exists():
                source = vectors if model == "vectors" else None
                ktc.train(*training, vectors=source, seed=seed, output=path, verbose=False)
            scores = ktc.evaluate(ktc.load_model(path), *test)
            return scores.summary() | {"megabytes": path.stat().st_size / 1e6}

    return {
        f"{folder.name}.{model}.{number}": functools.partial(run, model, *each)
        for model in runs
        for number, each in enumerate(runs[model])
    }


if __name__ == "__main__":
    typer.run(main)
