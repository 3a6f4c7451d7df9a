"""Which rows a run trains on, and which it is judged on."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from keras_textcls.corpus.corpus import Corpus
from keras_textcls.corpus.splits import divide, held_out
from keras_textcls.training.editions import Edition
from keras_textcls.training.job import Job


class Fold(NamedTuple):
    training: Corpus
    held: Corpus


@dataclass(frozen=True)
class Rows:
    """The training rows, the validation rows, and all rows that the last round may learn from.

    Attributes:
        others: In cross-validation, the folds besides the first, which is the first round's own.
        spare: Unlabelled texts that the first round leaves out, to set the early exit on.
    """

    training: Corpus
    validation: Corpus | None
    everything: Corpus
    others: tuple[Fold, ...] = ()
    spare: Corpus | None = None

    @property
    def folds(self) -> list[Fold]:
        """All of them: one for a plain split, and none without validation."""
        return (
            [] if self.validation is None else [Fold(self.training, self.validation), *self.others]
        )

    @classmethod
    def of(cls, job: Job, edition: Edition) -> Self:
        """Split the job's rows, and raise now whatever they would raise after the training."""
        names, recipe = job.corpus.class_names(), edition.recipe(job)
        training, validation = job.corpus, job.validation
        if validation is None:
            share = recipe.validation_split
            training, validation = held_out(job.corpus, share, job.seed, edition.split)
        if validation is not None:
            validation.target_table(names)
        elif job.precision is not None:
            raise ValueError("precision needs validation rows, and there are none; hold some out.")
        everything = job.corpus.weighted(job.class_weight, names)
        if not everything.weights[training.rows].any():
            raise ValueError("Every training row has the weight 0, so there is nothing to learn.")
        others = []
        if validation is not None and (recipe.folds or 0) > 1:
            parts = divide(training, (recipe.folds or 0) - 1, job.seed)
            others = [Fold(everything.without(held), held) for held in parts]
        others = [x for x in others if everything.weights[x.training.rows].any()]
        return cls(everything.take(training.rows), validation, everything, tuple(others))
