"""Judging a teacher on the labelled rows, beside what the labels teach alone."""

import dataclasses
import warnings
from typing import Any, NamedTuple

import numpy as np
import scipy

from keras_textcls.models.linear_branch import LinearBranch, table_capacity
from keras_textcls.models.linear_fitting import held_out_margins
from keras_textcls.reports.diagnoses import trained_on
from keras_textcls.reports.scores import Scores, plain_scores
from keras_textcls.teachers.fingerprint import models_in
from keras_textcls.teachers.labellers import Labeller
from keras_textcls.teachers.request import Teaching
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.near_copies import count_copies
from keras_textcls.text.splits import divide
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Fold, Plan
from keras_textcls.training.progress import Progress

SIGNIFICANCE = 0.025
OWN_FOLDS, OWN_ROWS = 4, 400
"""With no validation, a teacher is checked on about so many rows, in so many folds."""
TOO_GOOD, FEWEST_MISTAKES = 5, 30
"""Where the labels alone make so many times a teacher's mistakes, it may know the rows by heart."""

_TOO_HIGH = (
    'both validation scores are too high. Judge the student on other rows, or use teacher="auto".'
)


class Verdict(NamedTuple):
    """Whether the teacher is fit to teach, its scores if it was validated, and any warning."""

    fit: bool
    scores: dict[str, Any] | None = None
    warnings: tuple[str, ...] = ()


def judge(
    labeller: Labeller, job: Job, plan: Plan, teaching: Teaching, progress: Progress
) -> Verdict:
    unvalidated = not plan.folds and teaching.teacher is not None and not teaching.by_agreement(job)
    folds = _own_folds(job) if unvalidated else plan.folds
    if not (found := labeller.validated(folds) if folds else []):
        return Verdict(True)
    names = teaching.classes.names
    held = found[0][0].held.take(np.concatenate([fold.held.rows for fold, _ in found]))
    scores = plain_scores(np.concatenate([rows[:, : len(names)] for _, rows in found]), held, names)
    scores = dataclasses.replace(scores, folds=len(found), copies=count_copies(held))
    progress.say(f"The teacher's validation: {scores.headline()}")
    summary = None if unvalidated else scores.summary()
    if not all(fold.training.weights[fold.training.rows].any() for fold, _ in found):
        return Verdict(True, summary)
    plain = [_labels_alone(fold, names, job.seed) for fold, _ in found]
    alone = plain_scores(np.concatenate(plain), held, names)
    if not clearly_worse(scores, alone):
        return Verdict(True, summary, () if unvalidated else _leaks(teaching, held, scores, alone))
    warnings.warn(
        f"The teacher {labeller.name} is clearly worse than the labels alone: "
        f"{scores.accuracy:.1%} against {alone.accuracy:.1%} on the same {scores.rows:,} labelled "
        "rows. So the model is trained without it; try another backbone or teacher, or check the "
        "order of its columns.",
        stacklevel=2,
    )
    return Verdict(False, summary)


def clearly_worse(teacher: Scores, alone: Scores) -> bool:
    """Decide by a one-sided sign test on the rows where the two differ in their mistakes."""
    first, second = _mistakes(teacher), _mistakes(alone)
    worse, differing = int((first > second).sum()), int((first != second).sum())
    test = scipy.stats.binomtest(worse, differing, alternative="greater") if differing else None
    return test is not None and bool(test.pvalue < SIGNIFICANCE)


def _mistakes(scores: Scores) -> np.ndarray:
    wrong = (scores.predictions != scores.targets).reshape(scores.rows, -1).sum(1)
    return np.asarray(wrong[scores.in_scope])


def _own_folds(job: Job) -> list[Fold]:
    count = max(OWN_FOLDS, len(job.corpus) // OWN_ROWS)
    parts = divide(job.corpus, count, job.seed) if len(job.corpus) else []
    return [Fold(job.corpus.without(x), x) for x in parts[: 1 if count > OWN_FOLDS else None]]


def _labels_alone(fold: Fold, names: list[Any], seed: int) -> np.ndarray:
    """The probabilities of a linear branch, which is most of an untaught model and is quick."""
    branch = LinearBranch(table_capacity(len(names)), len(names))
    margins = held_out_margins(branch, *fold, TextEncoder(max_words=400), names, seed)
    return fold.held.kind.probabilities(margins)


def _leaks(teaching: Teaching, held: Corpus, scores: Scores, alone: Scores) -> tuple[str, ...]:
    """Warn if the teacher was trained on the held-out rows, or scores as if it had been."""
    if teaching.teacher is None:
        return ()
    if any(trained_on(model, held) for model in models_in(teaching.teacher.given)):
        return (
            f"The teacher was trained on rows that its student is validated on, so {_TOO_HIGH}",
        )
    mistakes = _mistakes(alone).sum()
    suspect = mistakes >= max(FEWEST_MISTAKES, TOO_GOOD * _mistakes(scores).sum())
    if not suspect or teaching.teacher.model is not None:
        return ()
    return (
        f"The teacher gets {scores.accuracy:.1%} of the validation rows right, and the labels "
        f"alone get {alone.accuracy:.1%}. If it was trained on these rows, {_TOO_HIGH}",
    )
