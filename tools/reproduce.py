"""Run the papers' recipes and ablations, and print our accuracy beside the published one."""

import functools
import hashlib
import json
import shelve
import statistics
from pathlib import Path
from typing import Annotated, Any

import keras
import numpy as np
import typer

import keras_textcls as ktc
from tools.measuring import Job, markdown, run_jobs
from tools.paper_variants import VARIANTS
from tools.splits import Rows, accuracy, count_folds, training_and_test, training_and_validation


def main(
    data: Annotated[str, typer.Argument(help="A paper's set by name, or a folder of that name.")],
    results: Annotated[Path, typer.Argument(help="Results and checkpoints are kept here.")],
    variants: Annotated[str, typer.Option(help=f"Of {', '.join(VARIANTS)}.")] = "dense,wide",
    vectors: Annotated[str, typer.Option(help="The frozen word vectors.")] = "glove",
    rows: Annotated[int | None, typer.Option(help="Train on a fixed subsample.")] = None,
    folds: Annotated[int, typer.Option(help="Of the ten, for a set with no test part.")] = 10,
    validate: Annotated[bool, typer.Option(help="Score held-out training rows instead.")] = False,
    settings: Annotated[str, typer.Option(help="More settings for all, as JSON.")] = "{}",
) -> None:
    """After an interruption, the same command goes on from the last epoch."""
    name, chosen = Path(data).name, variants.split(",")
    if unknown := set(chosen) - set(VARIANTS):
        raise typer.BadParameter(f"There is no variant {unknown.pop()}.")

    def run(job: str, variant: str, fold: int) -> dict[str, Any]:
        training, scored = (training_and_validation if validate else training_and_test)(data, fold)
        architecture, own, _ = VARIANTS[variant]
        arguments = own | json.loads(settings)
        if architecture == "dense_cnn" and name not in ("mr", "ag_news"):
            arguments = {"depth": 6} | arguments
        frozen = architecture == "dense_cnn" or own.get("vector_use") == "frozen"
        with shelve.open(results / f"{job}.epochs") as by_epoch:
            model = ktc.train(
                *(training.sample(rows) if rows else training),
                architecture=architecture,
                recipe="paper",
                vectors=vectors if frozen else "word2vec",
                checkpoint=results / f"{job}.checkpoint",
                callbacks=[ScoreBestEpochs(scored, by_epoch)],
                **arguments,
            )
            curve = model.metadata["history"]["val_accuracy"]
            at_best = by_epoch[str(np.argmax(curve))]
        last = accuracy(model.classify(scored.texts), scored)
        return {"variant": variant, "accuracy": last, "at_best": at_best, "curve": curve}

    jobs: dict[str, Job] = {}
    for variant in chosen:
        inputs = ascii([data, vectors, rows, validate, settings, VARIANTS[variant].settings])
        for fold in range(min(folds, count_folds(data))):
            job = f"{name}.{variant}.{fold}.{hashlib.sha256(inputs.encode()).hexdigest()[:8]}"
            jobs[job] = functools.partial(run, job, variant, fold)
    found, lines = run_jobs(results, jobs).values(), []
    for variant in chosen:
        if runs := [each for each in found if each["variant"] == variant]:
            means = (statistics.mean(each[x] for each in runs) for x in ("accuracy", "at_best"))
            published = "" if validate else VARIANTS[variant].published.get(name) or ""
            lines.append([variant, len(runs), *(f"{100 * x:.1f}" for x in means), published])
    header = ["Runs", "Ours, %", "At the epoch that validation chose", "Published"]
    print(markdown([f"{name}, {rows or 'all'} rows", *header], lines))


class ScoreBestEpochs(keras.callbacks.Callback):
    """Notes the accuracy on some rows after each epoch that is the best so far on validation."""

    def __init__(self, rows: Rows, by_epoch: shelve.Shelf[float]) -> None:
        super().__init__()
        self.rows, self.by_epoch, self.best = rows, by_epoch, -1.0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if logs["val_accuracy"] > self.best:
            self.best = logs["val_accuracy"]
            self.by_epoch[str(epoch)] = accuracy(self.model.classify(self.rows.texts), self.rows)


if __name__ == "__main__":
    typer.run(main)
