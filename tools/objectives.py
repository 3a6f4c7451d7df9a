"""Which of a sweep's two objectives picks the model that does better on fresh rows."""

import functools
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import keras_textcls as ktc
from tools.measuring import Job, markdown, run_jobs
from tools.splits import training_and_validation

SETS = "trec6,atis,massive_en,clothing_reviews,cfpb_products,waimai_zh"
POINTS = [(3, 3), (2, 4), (5, 4), (2, 6), (3, 5), (7, 4)]
"""Window sizes and depths from the sweep's space. The defaults come first."""
MOST_ROWS = 2500


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
    results: Annotated[Path, typer.Argument(help="Each trial's figures are kept here.")],
    sets: Annotated[str, typer.Option(help="Names, joined by commas.")] = SETS,
) -> None:
    """The fresh rows are training rows that the sweep did not get."""
    jobs: dict[str, Job] = {
        f"{name}.{window}-{depth}": functools.partial(_trial, data / name, window, depth)
        for name in sets.split(",")
        for window, depth in POINTS
    }
    lines = {}
    for name, trials in pd.DataFrame(run_jobs(results, jobs).values()).groupby("set", sort=False):
        picks = {"Defaults": trials.index[0]} | {
            f"By the {whose}": trials[score].idxmax()
            for whose, score in (("model", "score"), ("network", "network_score"))
        }
        lines[name] = {title: 100 * trials["fresh"][place] for title, place in picks.items()}
    table = pd.DataFrame(lines).T
    table.loc["Mean"] = table.mean()
    print(markdown(["Score on fresh rows", *table], table.round(1).itertuples()))


def _trial(folder: Path, window_size: int, depth: int) -> dict[str, Any]:
    training, fresh = training_and_validation(str(folder))
    settings: dict[str, Any] = {"window_size": window_size, "depth": depth, "folds": 0}
    search = ktc.tune(*training.sample(MOST_ROWS), max_trials=1, verbose=False, **settings)
    assert search.best_model is not None
    known = np.flatnonzero(np.isin(fresh.labels, search.best_model.class_names))
    score = ktc.evaluate(search.best_model, *fresh.take(known)).ranking_score
    return {"set": folder.name, "fresh": score, **search.trials.iloc[0].to_dict()}


if __name__ == "__main__":
    typer.run(main)
