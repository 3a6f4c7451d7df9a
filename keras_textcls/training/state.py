"""All that a run has found so far. A checkpoint stores it, so it is plain data and arrays."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.classifier.stopping import shortfall
from keras_textcls.models.blending import Parts


class Split(NamedTuple):
    """The labelled rows that each fold holds out, and the settings that led to them."""

    held: list[np.ndarray]
    settings: dict[str, Any]


class Texts(NamedTuple):
    """The unlabelled texts that a teacher labels, and those that are made up for it.

    Attributes:
        barred: For each text, the fold that must not train on it, or `NO_FOLD` or `EVERY_FOLD`.
        reserved: How many of the first real texts only the last round learns from.
    """

    real: list[str]
    made_up: list[str]
    barred: list[int]
    reserved: int


class Calibrated(NamedTuple):
    """The weights of the model's `Decision`, the facts for its metadata, and its warnings.

    Attributes:
        scores: What a sweep ranks the model by; see `training.ranking`.
    """

    decision: list[Any] | None
    facts: dict[str, Any]
    warnings: list[str]
    scores: dict[str, float] | None = None


@dataclass(frozen=True)
class Round:
    """How far a round of training has come.

    Attributes:
        snapshot: The model after the last of its `epochs`; once it is `done`, after the kept one.
        stopped: Whether a callback has ended it before its last epoch.
        diverged: Whether it ended because its weights were not finite.
        history: Each epoch's logs.
        rates: The learning rate at the end of each epoch.
        stopping: The attributes of its early stopping.
    """

    snapshot: Snapshot
    epochs: int = 0
    stopped: bool = False
    diverged: bool = False
    done: bool = False
    history: dict[str, list[float]] = field(default_factory=dict)
    rates: list[float] = field(default_factory=list)
    stopping: dict[str, Any] = field(default_factory=dict)

    def kept_epoch(self, patience: int | None) -> int:
        """The epoch whose weights the round ended on, counted from 0."""
        if patience and self.history.get("val_loss"):
            logs = {name: np.array(values) for name, values in self.history.items()}
            return int(np.argmin(shortfall(logs)))
        return len(self.history.get("loss", [0])) - 1


@dataclass
class State:
    """Each stage's result, in the order of the stages. One that has not run yet is `None`.

    Attributes:
        identity: What the user asked for; see `training.identity`.
        edition: Which earlier release began the run, if one did; see `workflows.migrations`.
        resolved: What builds the same model again; see `Defaults.stored`.
        version: A hash of the teacher's answers and the vocabulary that the weights belong to.
        folds: The scores of the held-out rows, for each fold after the first.
        usual: Only in a sweep, the recipe that its search space is built around.
        recipe: Only in a sweep, the whole recipe of its first trial.
    """

    identity: dict[str, Any] | None = None
    edition: int | None = None
    split: Split | None = None
    texts: Texts | None = None
    resolved: dict[str, Any] | None = None
    version: str | None = None
    first_round: Round | None = None
    folds: list[Parts] = field(default_factory=list)
    calibrated: Calibrated | None = None
    last_round: Round | None = None
    usual: dict[str, Any] | None = None
    recipe: dict[str, Any] | None = None

    def forget_training(self) -> None:
        self.first_round, self.folds, self.calibrated, self.last_round = None, [], None, None

    def stored(self) -> dict[str, Any]:
        """As a checkpoint's file holds it. JSON turns each named tuple into a list."""
        results = {name: x for name, x in vars(self).items() if x is not None and name != "folds"}
        for name, each in results.items():
            if isinstance(each, Round):
                results[name] = vars(each) | {"snapshot": vars(each.snapshot)}
        return results | {f"fold {number}": x for number, x in enumerate(self.folds, 2)}

    @classmethod
    def from_stored(cls, results: dict[str, Any]) -> Self:
        state = cls(folds=[Parts(*x) for name, x in results.items() if name.startswith("fold ")])
        for name in {each.name for each in dataclasses.fields(cls)}.intersection(results):
            value = results[name]
            if name.endswith("_round"):
                value = Round(**value | {"snapshot": Snapshot(**value["snapshot"])})
            elif kind := {"split": Split, "texts": Texts, "calibrated": Calibrated}.get(name):
                value = kind(*value)
            setattr(state, name, value)
        return state
