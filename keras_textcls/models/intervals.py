"""How far a share that was measured on some rows may lie from the true one."""

from typing import Any

import numpy as np
import scipy


def wilson(share: Any, rows: Any, confidence: float) -> tuple[Any, Any]:
    """Wilson's lower and upper bound, each of which holds with this confidence."""
    z = scipy.special.ndtri(confidence)
    spread = z * np.sqrt(rows * share * (1 - share) + z**2 / 4)
    middle = rows * share + z**2 / 2
    return (middle - spread) / (rows + z**2), (middle + spread) / (rows + z**2)


def least_share(share: Any, rows: Any, confidence: float) -> Any:
    """The exact lower bound of Clopper and Pearson, which holds with this confidence."""
    bound = scipy.special.betaincinv(share * rows, (1 - share) * rows + 1, 1 - confidence)
    return np.nan_to_num(bound)


def independent_rows(groups: np.ndarray) -> np.ndarray:
    """For the first 1, 2, 3 and so on of some rows, how many independent rows they are worth.

    The rows of one group are copies, and so are right or wrong together. This is Kish's effective
    sample size: the square of the count, over the sum of the groups' squared sizes.
    """
    order = np.argsort(groups, kind="stable")
    earlier = np.empty(len(groups))
    earlier[order] = np.arange(len(groups)) - groups[order].searchsorted(groups[order])
    return np.asarray(np.arange(1.0, len(groups) + 1) ** 2 / np.cumsum(2 * earlier + 1))
