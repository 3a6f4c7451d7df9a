"""Whether traffic has changed, and how: the result of `monitor`."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rich.console import Group

from keras_textcls.reports.display import as_string, plain, render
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
        confidence: The model's, for each text of the sample that was compared.
        abstained: The share of those that got no answer.
    """

    name: str
    rows: int
    confidence: np.ndarray
    abstained: float

    def described(self) -> str:
        count = len(self.confidence)
        sampled = f"a sample of {count:,} of the " if count < self.rows else ""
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
class Drift:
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
        warnings: What limits the comparison.
    """

    reference: Traffic
    new: Traffic
    checks: list[Check]
    false_alarms: float
    classes: Listing
    phrases: Listing
    texts: Listing
    warnings: list[str]

    @property
    def changed(self) -> bool:
        """The verdict: whether any check raises the alarm."""
        return any(check.alarm for check in self.checks)

    @property
    def table(self) -> pd.DataFrame:
        """The texts that are least like the reference, with an empty `label` column to fill in."""
        return self.texts.table

    def verdict(self) -> str:
        return "The traffic has changed." if self.changed else "No change shows in the traffic."

    def basis(self) -> str:
        return (
            f"This compares {self.new.described()} with the reference, "
            f"{self.reference.described()}. With no real change, at most "
            f"{100 * self.false_alarms:g}% of such comparisons raise the alarm."
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `table`, as a file to fill in and train on."""
        self.texts.save(path)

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

    def listings(self) -> list[Listing]:
        """The tables that are worth showing, with shares as percentages."""
        shown = [in_percent(self.classes), *([in_percent(self.phrases)] * bool(self.phrases))]
        return [*shown, self.texts] if self.changed else shown

    def __rich__(self) -> Group:
        findings = [plain(f"{'!' if x.alarm else '-'} {x.finding}") for x in self.checks]
        tables = [part for listing in self.listings() for part in ("", listing)]
        return Group(plain(self.verdict(), "bold"), *findings, plain(self.basis()), *tables)

    def __repr__(self) -> str:
        return as_string(self)

    def _repr_html_(self) -> str:
        return render("notebook.html", macro="drift", value=self)


def in_percent(listing: Listing) -> Listing:
    """With the columns `reference` and `new` spelled out, and `moved` as a word."""
    table = listing.table.copy()
    if "moved" in table:
        way = np.where(table["new"] > table["reference"], "up", "down")
        table["moved"] = np.where(table["moved"], way, "")
    for name in ("reference", "new"):
        table[name] = table[name].map("{:.1%}".format)
    return Listing(listing.headline, table, listing.shown)
