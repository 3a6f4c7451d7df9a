"""How far a run has come, and what its stages have found."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class State:
    """Plain data, which a checkpoint stores as JSON.

    Attributes:
        done: The names of the finished stages.
        epochs: How many each round has finished.
        stopped: The rounds that ended before their last epoch.
        diverged: Whether one of them ended because its weights were not finite.
        history: The first round's logs.
        stopping: The counters of its early stopping.
        validation: The calibrated model's scores.
        decision: The weights that calibration set.
        warnings: What the validation rows showed to be wrong with the model.
    """

    done: list[str] = field(default_factory=list)
    epochs: dict[str, int] = field(default_factory=dict)
    stopped: list[str] = field(default_factory=list)
    diverged: bool = False
    history: dict[str, list[float]] = field(default_factory=dict)
    stopping: dict[str, Any] | None = None
    validation: dict[str, Any] | None = None
    decision: list[Any] | None = None
    warnings: list[str] = field(default_factory=list)

    def kept_epoch(self, patience: int | None) -> int:
        """From 0, the epoch whose weights the first round ended on."""
        if patience and (losses := self.history.get("val_loss")):
            return losses.index(min(losses))
        return len(self.history.get("loss", [0])) - 1
