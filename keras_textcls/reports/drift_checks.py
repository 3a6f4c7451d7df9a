"""The three tests for a change in traffic, which share one rate of false alarms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from keras_textcls.data.messages import printable
from keras_textcls.reports.drift import Check
from keras_textcls.reports.novelty import Novelty

CHECKS = 3


@dataclass(frozen=True)
class Checks:
    """Each check gets an equal part of the false alarms, so their sum stays within the rate.

    Attributes:
        is_new: For each text, whether it is a new one or of the reference.
        counted: For each text, whether it is evidence. Of two copies, only one is.
        false_alarms: The rate for all the checks together.
        tolerance: The share of the texts that a change must touch to raise the alarm.
    """

    is_new: np.ndarray
    counted: np.ndarray
    false_alarms: float
    tolerance: float

    @property
    def level(self) -> float:
        return self.false_alarms / CHECKS

    def wording(self, novelty: Novelty) -> Check:
        """`novelty` is of the counted texts. The others are in both sets, so none is novel."""
        share = novelty.share * self.counted[self.is_new].mean()
        found = f"The wording differs in at least {share:.0%} of the new texts"
        if share < self.tolerance:
            found = "The wording differs in a few texts"
        same = "The new texts are worded like the reference"
        return self._judged("wording", novelty.p_value, share, found, same)

    def classes(self, members: np.ndarray, names: list[Any]) -> tuple[Check, pd.DataFrame]:
        """Also gives each class's shares. `members` is `(texts, classes)`, true for its class."""
        before, now, chances = self._shares(members)
        moved, rises = chances <= self.level, now - before
        columns = {"class": pd.Series(names, dtype=object), "reference": before, "new": now}
        order = np.lexsort((-abs(rises), ~moved))
        table = pd.DataFrame(columns | {"moved": moved}).iloc[order].reset_index(drop=True)
        share = max(rises[moved].clip(0).sum(), (-rises[moved]).clip(0).sum())
        first = order[moved[order]][:3]
        moves = (f"{printable(names[x])} from {before[x]:.1%} to {now[x]:.1%}" for x in first)
        found = f"The classes' shares moved: {', '.join(moves)}"
        found += f", and {moved.sum() - 3:,} more" if moved.sum() > 3 else ""
        same = "No class's share moved by more than chance"
        return self._judged("classes", chances.min(), min(share, 1), found, same), table

    def abstentions(self, abstained: np.ndarray) -> Check:
        (before,), (now,), (chance,) = self._shares(abstained[:, None])
        found = f"The model abstains on {now:.1%} of the new texts, and {before:.1%} before"
        same = f"{found}, which may be chance" if now != before else found
        if not abstained.any():
            same = "The model answers every text of both sets"
        return self._judged("abstentions", chance, abs(now - before), found, same)

    def _shares(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each column's share before and now, and Fisher's exact test with Bonferroni's factor."""
        new = self.is_new & self.counted
        now, total = members[new].sum(0), members[self.counted].sum(0)
        law = scipy.stats.hypergeom(self.counted.sum(), total, new.sum())
        chances = 2 * np.minimum(law.cdf(now), law.sf(now - 1)) * members.shape[1]
        return members[~self.is_new].mean(0), members[self.is_new].mean(0), chances

    def _judged(self, name: str, chance: float, share: float, found: str, same: str) -> Check:
        clear, large = chance <= self.level, share >= self.tolerance
        if clear and not large:
            found += f", which is within the tolerance of {100 * self.tolerance:g}%"
        p_value, finding = min(float(chance) * CHECKS, 1.0), f"{found if clear else same}."
        return Check(name, p_value, float(share), bool(clear and large), finding)
