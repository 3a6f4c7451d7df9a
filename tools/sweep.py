"""The dense paper's sweep of window size and depth, through `tune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import keras_textcls as ktc
from tools.measuring import markdown
from tools.paper_variants import ADAM
from tools.splits import training_and_validation

POINTS = 16


def main(
    data: Annotated[str, typer.Argument(help="A data set by name, or a folder.")],
    results: Annotated[Path, typer.Argument(help="The sweep is kept here, and goes on from here.")],
    vectors: Annotated[str, typer.Option(help="The frozen word vectors.")] = "glove",
    epochs: Annotated[int, typer.Option(help="Of each trial.")] = ADAM["epochs"],
) -> None:
    """The paper's network, trained with Adam. The scores are on held-out training rows."""
    training, held = training_and_validation(data)
    settings: dict[str, Any] = ADAM | {"epochs": epochs}
    search = ktc.tune(
        *training,
        validation=tuple(held),
        recipe="paper",
        vectors=vectors,
        max_trials=POINTS,
        directory=results,
        **settings,
    )
    grid = 100 * search.trials.pivot_table("score", "window_size", "depth")
    grid["Mean"] = grid.mean(axis=1)
    grid.loc["Mean"] = grid.mean()
    print(markdown(["Window \\ depth", *map(str, grid)], grid.round(1).itertuples()))
    print(f"\nOn {len(held.texts):,} rows.")


if __name__ == "__main__":
    typer.run(main)
