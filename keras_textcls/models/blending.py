"""Fitting the blend on held-out rows: the temperature, the linear share and the early exit."""

from typing import NamedTuple

import numpy as np
import scipy

from keras_textcls.models.decision import Decision, bent, leads

PRIOR_STRENGTH = 1.0
"""Rows' worth of pull toward the uncalibrated scales, which keeps a few rows from misleading."""
LEAST_LEAN = 0.01
"""Smaller offsets than this come from rounding, and calibration must not blow them up."""
CHANGED_BY_EXIT = 0.005
"""The share of new texts whose label the early exit is expected to change, for better or worse."""
LEAST_UNSURE = 0.05
"""The network always gets this share of the texts, the hardest ones."""


class Parts(NamedTuple):
    """The network's logits for some texts, and the linear branch's margins if there is one."""

    logits: np.ndarray
    margins: np.ndarray | None


def fit_blend(decision: Decision, parts: Parts, targets: np.ndarray, spare: Parts | None) -> None:
    """Set the weights that turn the parts into probabilities.

    The favour stays as `fit` set it, and the classes' offsets change only in size. An offset
    fitted for each class on its own is too noisy on a few hundred rows.

    Args:
        spare: More held-out texts for the early exit, which needs no labels.
    """
    lean, favour = decision.class_offsets.numpy(), decision.favour.numpy()
    decision.reset(with_linear=parts.margins is not None)
    decision.favour.assign(favour)
    _fit_scales(decision, parts, targets, lean)
    if decision.can_exit and parts.margins is not None:
        _fit_exit(decision, parts, targets, spare)


def _fit_exit(decision: Decision, parts: Parts, targets: np.ndarray, spare: Parts | None) -> None:
    """The lowest lead above which the linear branch and the blend all but always agree.

    If `k` of `n` rows disagree above a bound, a new one does with a chance of `(k + 1) / (n + 1)`.
    So a few hundred rows are needed before any text can exit.
    """
    both = [parts, spare] if spare else [parts]
    logits, margins = (np.concatenate(each) for each in zip(*both, strict=True))
    lead = np.asarray(leads(margins))
    usual = float(decision.scales.numpy().sum())
    offsets, favour = decision.class_offsets.numpy(), np.log(decision.favour.numpy())
    bend = float(decision.bend.numpy())
    alone = np.argmax(decision.pooled(bent(usual * margins + offsets, bend)) + favour, 1)
    differing = np.sort(lead[np.argmax(decision.call(logits, margins) + favour, 1) != alone])
    if not (allowed := int(CHANGED_BY_EXIT * (len(lead) + 1))):
        return
    bound = np.quantile(lead, LEAST_UNSURE)
    if len(differing) >= allowed:
        bound = max(bound, differing[-allowed] + 1e-3)
    sure = lead[: len(targets)] >= bound

    def loss(power: float) -> float:
        scores = usual * np.exp(power) * margins[: len(targets)][sure].astype(np.float64)
        pooled = decision.pooled(bent(scores + offsets, bend))
        likelihood = decision.targets.log_likelihood(pooled, targets[sure])
        return PRIOR_STRENGTH * power**2 - likelihood

    decision.exit.assign(
        [bound, usual * np.exp(scipy.optimize.minimize_scalar(loss, bounds=(-8, 8)).x)]
    )


def _fit_scales(decision: Decision, parts: Parts, targets: np.ndarray, lean: np.ndarray) -> None:
    """Set the scales, the bend and the offsets, a multiple of `lean`, to the lowest log loss."""
    logits, margins = parts
    prior = np.array(decision.prior_scales(with_linear=margins is not None))
    sources = np.stack([logits, 0 * logits if margins is None else margins], -1, dtype=np.float64)
    step = lean / max(float(np.abs(lean).max()), LEAST_LEAN)

    def loss(point: np.ndarray) -> float:
        blended = sources @ (prior * np.exp(point[:2])) + point[2] + lean + point[3] * step
        pooled = decision.pooled(bent(blended, np.expm1(point[4]) / 10))
        likelihood = decision.targets.log_likelihood(pooled, targets)
        return float(PRIOR_STRENGTH * point @ point - likelihood) / len(targets)

    bends = margins is not None and decision.may_bend
    point = scipy.optimize.minimize(loss, np.zeros(5), bounds=[*[(-8, 8)] * 4, (0, 4 * bends)]).x
    decision.bend.assign(np.expm1(point[4]) / 10)
    decision.scales.assign(prior * np.exp(point[:2]))
    decision.offset.assign(point[2] if decision.multi_label else 0.0)  # A softmax ignores it.
    decision.class_offsets.assign(lean + point[3] * step)
