"""Whether traffic has changed, and how: the result of `monitor`."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from keras_textcls.reports.display import Shown
from keras_textcls.reports.listing import Listing


class Check(NamedTuple):
    """One of the ways in which traffic can change.

    Attributes:
        name: `"wording"`, `"classes"` or `"abstentions"`.
        p_value: The chance of so clear a difference if nothing changed, with allowance made for
            the other checks and for the number of classes.
        share: About what share of the texts the difference touches.
        alarm: Whether the difference is both too clear for chance and large enough to matter.
        finding: All that in a sentence.
    """

    name: str
    p_value: float
    share: float
    alarm: bool
    finding: str


class Traffic(NamedTuple):
    """One of the two sets of texts.

    Attributes:
        name: Its file, if it has one.
        rows: How many texts it holds.
        confidence: The model's, for each distinct text that was compared.
        abstained: The share of those that got no answer.
    """

    name: str
    rows: int
    confidence: np.ndarray
    abstained: float

    def described(self) -> str:
        count = len(self.confidence)
        sampled = f"{count:,} distinct ones of the " if count < self.rows else ""
        return f"{sampled}{self.rows:,} texts" + (f" in {self.name}" if self.name else "")

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "rows": self.rows,
            "sampled": len(self.confidence),
            "mean_confidence": float(self.confidence.mean()),
            "abstained": self.abstained,
        }


@dataclass(frozen=True, repr=False, eq=False)
class Drift(Shown):
    """Draws itself in a notebook, and prints as tables.

    Attributes:
        reference: The texts that were compared with.
        new: The new texts.
        checks: What each test found.
        false_alarms: With no change, at most this share of runs raises the alarm.
        classes: Each `class`, its share of the `reference` and of the `new` texts, and whether it
            `moved` by more than chance. The largest moves come first.
        phrases: Each `phrase` that rose, with the share of each set's texts that holds it.
        texts: The new texts that are least like the reference.
        table: The first of those and some random new texts, with an empty `label` column.
        warnings: What limits the comparison.
    """

    reference: Traffic
    new: Traffic
    checks: list[Check]
    false_alarms: float
    classes: Listing
    phrases: Listing
    texts: Listing
    table: pd.DataFrame
    warnings: list[str]

    @property
    def changed(self) -> bool:
        """The verdict: whether any check raises the alarm."""
        return any(check.alarm for check in self.checks)

    def verdict(self) -> str:
        return "The traffic has changed." if self.changed else "No change shows in the traffic."

    def basis(self) -> str:
        return (
            f"This compares {self.new.described()} with the reference, "
            f"{self.reference.described()}. With no real change, at most "
            f"{100 * self.false_alarms:g}% of such comparisons raise the alarm."
        )

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write `table` as `Listing.save` does, in a file to fill in and train on."""
        Listing("", self.table, source=self.texts.source).save(path, overwrite=overwrite)

    def to_dict(self) -> dict[str, Any]:
        return {
            "changed": self.changed,
            "false_alarms": self.false_alarms,
            "checks": [check._asdict() for check in self.checks],
            "reference": self.reference.to_dict(),
            "new": self.new.to_dict(),
            "warnings": self.warnings,
            **{name: list(getattr(self, name)) for name in ("classes", "phrases", "texts")},
        }

    def parts(self) -> list[str | Shown]:
        findings = [f"{'!' if x.alarm else '-'} {x.finding}" for x in self.checks]
        tables = [in_percent(x) for x in (self.classes, self.phrases) if len(x)]
        return [self.verdict(), *findings, self.basis(), *tables, *[self.texts] * self.changed]


def in_percent(listing: Listing) -> Listing:
    """With the columns `reference` and `new` spelled out, and `moved` as a word."""
    table = listing.table.copy()
    if "moved" in table:
        way = np.where(table["new"] > table["reference"], "up", "down")
        table["moved"] = np.where(table["moved"], way, "")
    for name in ("reference", "new"):
        table[name] = table[name].map("{:.1%}".format)
    return Listing(listing.headline, table, listing.shown)
