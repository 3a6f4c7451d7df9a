"""Which rows a run trains on and is judged on, and with what recipe."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from keras_textcls.models import sizing
from keras_textcls.models.class_promises import examples_needed
from keras_textcls.models.lexicon import Vectors
from keras_textcls.models.recipe import Recipe
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.near_copies import copy_groups
from keras_textcls.text.splits import Grouping, divide, held_out
from keras_textcls.training.job import Job
from keras_textcls.training.state import Split
from keras_textcls.transformer.word_table import WordTable

FOLDS = 5
FOLDED_ROWS = 2000
"""Up to here, a validation split is too small to trust, and every row is validated in its turn."""
FEWEST_RANDOM_ROWS = 30
SPARE_EXAMPLES = 4
"""With fewer than this many times the examples that a promise needs, it flags needlessly many."""


class Fold(NamedTuple):
    training: Corpus
    held: Corpus


@dataclass(frozen=True)
class Plan:
    """All that the later stages need to know of the rows and of a teacher.

    Attributes:
        everything: All the rows that the last round may learn from, with their weights.
        folds: One for a plain split, and none without validation. The first is the first round's.
        vectors: The job's word vectors, or a teacher's.
        inbox: The unlabelled texts among `everything`.
        spare: Unlabelled texts that the first round leaves out, to set the early exit on.
        by_agreement: Whether the held-out labels are a teacher's, so that accuracy is unknown.
        taught: Whether a teacher labelled some of the rows.
        version: Changes if a teacher's answers do, as when the user corrects them.
        facts: For the model's metadata.
        warnings: For the finished model.
    """

    everything: Corpus
    folds: tuple[Fold, ...]
    recipe: Recipe
    vectors: Vectors | WordTable
    inbox: Corpus | None = None
    spare: Corpus | None = None
    by_agreement: bool = False
    taught: bool = False
    version: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @property
    def training(self) -> Corpus:
        return self.folds[0].training if self.folds else self.everything

    @property
    def validation(self) -> Corpus | None:
        return self.folds[0].held if self.folds else None


def fair_rows(corpus: Corpus) -> Corpus:
    """The rows that may be validated on: not those picked for being hard, nor copies of them."""
    if not (chosen := corpus.is_chosen()).any():
        return corpus
    groups = copy_groups(corpus)[corpus.rows]
    return corpus.take(corpus.rows[~np.isin(groups, groups[chosen])])


def lacks_random_rows(corpus: Corpus) -> bool:
    return len(fair_rows(corpus)) < min(FEWEST_RANDOM_ROWS, len(corpus))


def split_rows(job: Job, folded_rows: int = FOLDED_ROWS) -> Split:
    """Up to `folded_rows` rows are cross-validated, unless the user chose a validation."""
    fair = fair_rows(job.corpus)
    folded = folded_rows > 0 and (len(fair) <= folded_rows or _promise_needs_folds(job, fair))
    settings = validation_settings(job, job.defaults.recipe(job, None), folded)
    if settings["validation_split"] is None:
        settings["validation_split"] = sizing.validation_share(max(len(fair), 1))
    if lacks_random_rows(job.corpus):
        return Split([], settings | {"folds": None})
    return split_as(dataclasses.replace(job, corpus=fair), settings, copy_groups)


def _promise_needs_folds(job: Job, rows: Corpus) -> bool:
    """Whether one held-out share would have too few examples of a class that has a promise."""
    held = rows.rows_by_class(job.corpus.class_names()) * sizing.validation_share(len(rows))
    promised = [*job.asked.recalls.items(), *job.asked.precisions.items()]
    return any(held[index] < SPARE_EXAMPLES * examples_needed(share) for index, share in promised)


def validation_settings(job: Job, recipe: Recipe, folded: bool) -> dict[str, Any]:
    folds, share = recipe.folds, recipe.validation_split
    if folds is None and share is None and folded:
        folds = FOLDS
    own_share = "validation_split" in job.settings and "folds" not in job.settings
    if job.validation is not None or share == 0 or own_share:
        folds = None
    return {"folds": folds, "validation_split": 1 / folds if folds and folds > 1 else share}


def split_as(job: Job, settings: dict[str, Any], grouping: Grouping) -> Split:
    if job.validation is not None:
        return Split([], settings)
    training, held = held_out(job.corpus, settings["validation_split"], job.seed, grouping)
    if held is None:
        return Split([], settings)
    count = (settings["folds"] or 1) - 1
    others = divide(training, count, job.seed, grouping) if count else []
    return Split([part.rows for part in (held, *others)], settings)


def plan_rows(job: Job, split: Split) -> Plan:
    """The plan with no teacher. It raises now whatever the rows would raise after the training."""
    names, recipe = job.corpus.class_names(), job.defaults.recipe(job, None)
    everything = job.corpus.weighted(job.class_weight, names)
    folds = [Fold(everything.without(x), x) for x in map(job.corpus.take, split.held)]
    if job.validation is not None:
        job.validation.target_table(names)
        folds = [Fold(everything, job.validation)]
    folds[1:] = [fold for fold in folds[1:] if everything.weights[fold.training.rows].any()]
    recipe = recipe.replace(**split.settings)
    plan = Plan(everything, tuple(folds), recipe, job.vectors, by_agreement=job.by_agreement)
    if len(everything) and not everything.weights[plan.training.rows].any():
        raise ValueError("Every training row has the weight 0, so there is nothing to learn.")
    return plan


def check_promise(job: Job, plan: Plan) -> None:
    if job.asked and not plan.folds:
        name = "recall" if job.asked.recalls else "precision"
        remedy = "label more random texts" if lacks_random_rows(job.corpus) else "hold some out"
        raise ValueError(f"{name} needs validation rows, and there are none; {remedy}.")
