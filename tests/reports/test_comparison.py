import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from keras_textcls.reports.comparison import Comparison, Side
from keras_textcls.reports.listing import Listing


def compared(targets, old, new, skewed=True):
    targets, *answers = (np.eye(3, dtype=bool)[each] for each in (targets, old, new))
    changed, side = Listing("", pd.DataFrame()), Side(0, 1, 0)
    return Comparison(["a", "b", "c"], targets, answers, changed, side, side, skewed)


def test_a_model_that_loses_the_rare_class_is_worse_at_a_higher_accuracy():
    targets = [0] * 950 + [1] * 50
    useful, blind = [0] * 905 + [1] * 85 + [0] * 10, [0] * 997 + [1] * 3
    assert compared(targets, useful, blind, skewed=False).verdict == "unclear"
    found = compared(targets, useful, blind)
    assert found.fixed > found.broken and found.verdict == "worse"
    assert "94.5% before and 95.3% now, macro-F1 78.2% before and 54.5% now" in found.headline()
    assert compared(targets, blind, useful).verdict == "better"
    assert compared(targets, blind, blind).p_value == 1


def test_the_p_value_is_that_of_trying_every_swap():
    targets = np.array([1, 1, 1, 2, 2, 0, 0] + [0] * 20)
    old, new = (np.array(x + [0] * 20) for x in ([0, 0, 2, 0, 2, 0, 1], [1, 1, 1, 2, 1, 2, 0]))

    def lead(swapped):
        swapped = np.pad(swapped, (0, 20))
        sides = np.where(swapped, old, new), np.where(swapped, new, old)
        now, before = (
            np.mean(x == targets) + metrics.f1_score(targets, x, average="macro") for x in sides
        )
        return abs(now - before)

    leads = np.array(list(map(lead, itertools.product([0, 1], repeat=7))))
    expected = np.mean(leads >= leads[0] - 1e-9)
    assert compared(targets, old, new).p_value == pytest.approx(expected, abs=0.02)
