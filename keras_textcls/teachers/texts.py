"""Choosing the texts that a teacher labels, so that no fold learns from its own held-out ones."""

import numpy as np

from keras_textcls.teachers import augmenting
from keras_textcls.teachers.request import Teaching
from keras_textcls.text.corpus import Corpus, group_of
from keras_textcls.text.near_copies import near_copies_of
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan
from keras_textcls.training.state import Texts

NO_FOLD, EVERY_FOLD = -1, -2
MOST_PROBABILITIES = 100_000_000
TEXTS_A_CLASS, MOST_NAME_COPIES = 250, 4
"""Few texts show little of each class, so at least so many are made up, also from the names."""
MOST_RESERVED = 1500
SPARE_SHARE, AGREEMENT_SHARE, PROMISE_SHARE = 0.1, 0.2, 0.3
"""The share of unlabelled texts held out for the early exit, for agreement, or for a promise."""


def choose_texts(job: Job, plan: Plan, teaching: Teaching) -> Texts:
    room = MOST_PROBABILITIES // len(teaching.classes.names) // max(len(plan.folds), 1)
    real = unseen(job, teaching.unlabelled[: plan.recipe.max_unlabelled])[:room]
    reserved = min(MOST_RESERVED, int(held_share(job, plan, teaching) * len(real)))
    near = np.zeros(len(real), bool)
    if plan.folds and real:
        held = plan.folds[0].held.take(np.concatenate([fold.held.rows for fold in plan.folds]))
        near = near_copies_of(held, real)
    usable = [text for text, bad in zip(real[reserved:], near[reserved:], strict=True) if not bad]
    names = [text for text, _ in teaching.named_examples()]
    names *= int(np.clip(len(usable) // max(len(names), 1), 1, MOST_NAME_COPIES))
    classes = len(teaching.classes.names)
    fewest = min(TEXTS_A_CLASS * classes, augmenting.MOST_TEXTS)

    def count(labelled: int, unlabelled: int) -> int:
        return max(augmenting.usual_count(labelled, unlabelled, classes), fewest - 2 * unlabelled)

    made = made_up(job, plan, real, [*usable, *names], room, count)
    barred = np.where(near, EVERY_FOLD, NO_FOLD).tolist()
    return Texts(real, list(made), [*barred, *made.values()], reserved)


def held_share(job: Job, plan: Plan, teaching: Teaching) -> float:
    if not teaching.by_agreement(job):
        return SPARE_SHARE if plan.folds else 0.0
    usual = AGREEMENT_SHARE if not job.asked else PROMISE_SHARE
    return usual if plan.recipe.validation_split is None else plan.recipe.validation_split


def unseen(job: Job, texts: list[str]) -> list[str]:
    """The texts that are not among the labelled ones."""
    seen = {x.tobytes() for part in (job.corpus, job.validation) if part for x in part.groups}
    return [text for text in texts if group_of(text) not in seen]


def made_up(
    job: Job, plan: Plan, real: list[str], usable: list[str], room: int, usual: augmenting.Count
) -> dict[str, int]:
    """New texts, each with the fold whose held-out rows it is made from.

    Args:
        usable: The unlabelled texts that they may be made from too.
        usual: Says how many to make, if the recipe does not.
    """

    def texts_of(corpus: Corpus) -> list[str]:
        rows = corpus.rows[plan.everything.weights[corpus.rows] > 0]
        some = np.random.default_rng(job.seed).permutation(rows)[: augmenting.MOST_TEXTS]
        return list(corpus.take(some).each_text())

    if len(plan.folds) > 1:
        pools = {NO_FOLD: usable} | {n: texts_of(fold.held) for n, fold in enumerate(plan.folds)}
    else:
        pools = {NO_FOLD: [*texts_of(plan.training), *usable]}
    total, count = sum(map(len, pools.values())), plan.recipe.augmented
    if count is None:
        count = min(usual(total - len(usable), len(real)), room - len(real))
    known, made = set(map(group_of, real)), dict[str, int]()
    ends = np.cumsum([0, *map(len, pools.values())]) * count // max(total, 1)
    for (fold, pool), share in zip(pools.items(), np.diff(ends), strict=True):
        found = unseen(job, augmenting.augment(pool, int(share), job.seed))
        made |= {text: fold for text in found if group_of(text) not in known}
    return made
