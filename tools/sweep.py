"""The dense network's sweep of window size and depth, and its memory from trial to trial."""

import resource
from pathlib import Path
from typing import Any

import typer

import keras_textcls as ktc
from keras_textcls.tuning.sweep import Sweep
from tools.measuring import markdown


def main(data: str, results: Path, epochs: int = 6) -> None:
    """The network alone, at all twenty points. Writes sweep.png into RESULTS."""
    peaks, run_trial = [], Sweep.run_trial

    def note_memory(self: Sweep, trial: Any) -> None:
        run_trial(self, trial)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)

    Sweep.run_trial = note_memory  # type: ignore[method-assign]
    fixed: dict[str, Any] = {"epochs": epochs, "linear_branch": False, "refit": False}
    search = ktc.tune(data, max_trials=20, directory=results, **fixed)
    search.plot().savefig(results / "sweep.png", dpi=110)
    grid = 100 * search.trials.pivot_table("score", "window_size", "depth")
    print(markdown(["Window \\ depth", *map(str, grid)], grid.round(1).itertuples()))
    print("\nPeak memory after each trial, GB:", *(f"{peak:.2f}" for peak in peaks))


if __name__ == "__main__":
    typer.run(main)
