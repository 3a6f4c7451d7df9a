"""Two models on the same rows: the result of `compare`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy
from rich.console import Group

from keras_textcls.reports.display import as_string, plain, render
from keras_textcls.reports.listing import Listing

SIGNIFICANCE = 0.05


class Side(NamedTuple):
    """One model's figures, as `evaluate` gives them."""

    accuracy: float
    coverage: float
    precision: float | None

    def described(self) -> str:
        if self.precision is None:
            return "answers none of the texts"
        return f"answers {self.coverage:.1%} of the texts, with a precision of {self.precision:.1%}"


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Draws itself in a notebook, and prints as tables.

    Attributes:
        old_right: Whether the first model is right on each row.
        new_right: Whether the second is.
        worse: The classes whose F1 fell, the largest fall first.
        changed: The texts that got another answer, with those that broke first.
        old: The first model's `accuracy`, `coverage` and `precision`.
        new: The second's.
        off_topic_rows: With any, a row is right if it is answered rightly or rightly abstained on.
        warnings: What makes the comparison less than fair.
    """

    old_right: np.ndarray
    new_right: np.ndarray
    worse: Listing
    changed: Listing
    old: Side
    new: Side
    off_topic_rows: int = 0
    warnings: Sequence[str] = ()

    @property
    def old_accuracy(self) -> float:
        return self.old.accuracy

    @property
    def new_accuracy(self) -> float:
        return self.new.accuracy

    @property
    def fixed(self) -> int:
        return int((self.new_right & ~self.old_right).sum())

    @property
    def broken(self) -> int:
        return int((self.old_right & ~self.new_right).sum())

    @cached_property
    def p_value(self) -> float:
        """Of McNemar's exact test: the chance of so uneven a count, if the two are equally good."""
        differing = self.fixed + self.broken
        return float(scipy.stats.binomtest(self.fixed, differing).pvalue) if differing else 1.0

    @property
    def verdict(self) -> str:
        """`"better"`, `"worse"` or `"unclear"`, of the new model."""
        if self.p_value >= SIGNIFICANCE:
            return "unclear"
        return "better" if self.fixed > self.broken else "worse"

    def headline(self) -> str:
        found = f"The new model is {self.verdict}"
        if self.verdict == "unclear":
            found = "These rows do not show either model to be better"
        figures = f"{self.old_right.mean():.1%} before and {self.new_right.mean():.1%} now"
        rows = f"{len(self.old_right):,} rows"
        if self.off_topic_rows:
            found += f": of {rows}, with {self.off_topic_rows:,} off-topic ones, those that are "
            found += f"rightly answered or rightly abstained on are {figures}"
        else:
            found += f": accuracy {figures}, on {rows}"
        counts = f"It fixes {self.fixed:,} and breaks {self.broken:,} (p = {self.p_value:.2g})"
        return f"{found}. {counts}."

    def abstaining(self) -> str:
        """Each model's coverage and precision, which the accuracy does not show."""
        return f"The old model {self.old.described()}. The new one {self.new.described()}."

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the texts that changed, as `Listing.save` does."""
        self.changed.save(path)

    def to_dict(self) -> dict[str, Any]:
        sides = {"old": self.old._asdict(), "new": self.new._asdict()}
        names = ["fixed", "broken", "p_value", "verdict", "off_topic_rows"]
        return {
            "rows": len(self.old_right),
            **{f"{which}_{x}": side[x] for x in Side._fields for which, side in sides.items()},
            **{name: getattr(self, name) for name in names},
            **{name: list(getattr(self, name)) for name in ("warnings", "worse", "changed")},
        }

    def __rich__(self) -> Group:
        lines = plain(self.headline()), plain(self.abstaining())
        return Group(*lines, "", self.worse, "", self.changed)

    def __repr__(self) -> str:
        return as_string(self)

    def _repr_html_(self) -> str:
        return render("notebook.html", macro="comparison", value=self)
