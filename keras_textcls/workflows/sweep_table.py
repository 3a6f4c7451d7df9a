"""A sweep's trials side by side: which is best, and whether that is more than noise."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd
from keras_tuner.engine.trial import Trial

from keras_textcls.training.ranking import FIGURES

OBJECTIVES = {"model": "score", "network": "network_score"}
DEFAULT_OBJECTIVE = "model"


def figure_for(objective: str) -> str:
    if objective not in OBJECTIVES:
        raise ValueError(f'objective is {objective!r}; choose "model" or "network".')
    return OBJECTIVES[objective]


def table_of(trials: Iterable[Trial], by: str, prefix: str = "") -> pd.DataFrame:
    """A row for each completed trial, the best first. A figure that a trial lacks is NaN.

    Args:
        prefix: What the figures' names start with among the trials' metrics.
    """
    rows, figures = [], [*FIGURES, "seconds"]
    for place, trial in enumerate(trials, 1):
        if trial.status == "COMPLETED":
            found = {x: _figure(trial, prefix + x) for x in figures}
            rows.append({"trial": place} | trial.hyperparameters.values | found)
    table = pd.DataFrame(rows, columns=None if rows else ["trial", *figures])
    table = table[[*table.columns.drop(figures), *figures]]
    return table.sort_values([by, "trial"], ascending=[False, True], ignore_index=True)


def verdict_on(table: pd.DataFrame, by: str, defaults: Sequence[int] = (1,)) -> str:
    """Whether the best trial is clearly ahead of those with the `defaults`, given by number."""
    first = table[table["trial"].isin(defaults)]
    noise = first[by.replace("score", "noise")].max()
    if len(table) < 2 or math.isnan(noise):
        return ""
    best = table.iloc[0]
    lead = best[by] - first[by].max()
    figures = f"{100 * lead:.1f} points, against a noise of {100 * noise:.1f}"
    if lead > noise:
        return f"Trial {best['trial']:.0f} is ahead of the defaults by {figures}."
    return f"No trial is ahead of the defaults by more than noise: the best leads by {figures}."


def _figure(trial: Trial, name: str) -> float:
    """At the trial's best epoch."""
    history = trial.metrics.get_history(name) if trial.metrics.exists(name) else []
    return next((float(x.mean()) for x in history if x.step == trial.best_step), math.nan)
