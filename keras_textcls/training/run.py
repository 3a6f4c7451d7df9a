"""What the stages of one run share."""

import copy
import dataclasses
import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import keras
import numpy as np

from keras_textcls.building.assembly import assemble
from keras_textcls.building.lexicon import PRETRAINED_VECTORS, Vectors
from keras_textcls.classifier import TextClassifier
from keras_textcls.fitting.safeguards import changing_variables
from keras_textcls.fitting.strategies import in_scope
from keras_textcls.models.architectures import find_architecture
from keras_textcls.models.copying import plain_copy
from keras_textcls.models.recipe import choose_recipe
from keras_textcls.teaching.teachers import Teacher
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.editions import Edition
from keras_textcls.training.identity import identity_of, teaching_identity
from keras_textcls.training.job import Job
from keras_textcls.training.progress import Progress
from keras_textcls.training.relay import Relay
from keras_textcls.training.rows import Rows
from keras_textcls.training.shelf import Shelf
from keras_textcls.training.state import State
from keras_textcls.transformer.loading import backbone_for
from keras_textcls.transformer.word_table import WordTable


class Run:
    """A job on its way to a model. `stages.advance` moves it on.

    Attributes:
        relay: The user's callbacks, which see both rounds as one training.
        stoppers: The user's `EarlyStopping`s. They judge the first round, and end with it.
        examples: What the model is built for: the job's corpus, or a student's lessons.
        vectors: Its word vectors: the job's, or a teacher's.
        defaults: A student's settings, where the user gave none.
        teacher: Set once it has taught, or has been turned down.
        facts: For the model's metadata.
        shelf: Keeps the teacher and its answers.
        later_seconds: In a teacher's own run, the work that will follow it.
        start: The untrained model's `changing_variables`, which each fold starts from.
    """

    def __init__(
        self,
        job: Job,
        edition: Edition,
        progress: Progress,
        checkpoint: Checkpoint | None = None,
        callbacks: Sequence[keras.callbacks.Callback] = (),
    ) -> None:
        self.job = job
        self.edition = edition
        self.progress = progress
        self.checkpoint = checkpoint or Checkpoint(None, job.strategy)
        self.rows = Rows.of(job, edition)
        given = keras.tree.flatten(list(callbacks))
        if strange := [x for x in given if not isinstance(x, keras.callbacks.Callback)]:
            raise ValueError(f"callbacks holds {strange[0]!r:.60}, which is no Keras callback.")
        self.stoppers = [x for x in given if isinstance(x, keras.callbacks.EarlyStopping)]
        self.relay = Relay([x for x in given if x not in self.stoppers])
        self.examples = job.corpus
        self.vectors: Vectors | WordTable = job.vectors
        self.defaults: dict[str, Any] = {}
        self.teacher: Teacher | None = None
        self.facts: dict[str, Any] = {}
        self.shelf = Shelf()
        self.later_seconds = 0.0
        self.start: list[np.ndarray] = []

    @property
    def state(self) -> State:
        return self.checkpoint.state

    @cached_property
    def model(self) -> TextClassifier:
        """Built on first use."""
        job, recipe = self.job, self.edition.recipe(self.job, self.defaults)
        if find_architecture(job.architecture).has_backbone or self.vectors == PRETRAINED_VECTORS:
            backbone_for(self.examples, recipe.backbone, self.progress.say)
        if isinstance(self.vectors, WordTable) or self.vectors == PRETRAINED_VECTORS:
            self.progress.say("Making the word table from the transformer, in about a minute.")
        with in_scope(job.strategy):
            parts = assemble(
                self.examples,
                job.architecture,
                recipe,
                self.vectors,
                job.seed,
                self.edition.complete,
                self.edition.linear_by_word,
            )
            model = TextClassifier(**parts)
        if callable(job.architecture):
            _check_saveable(model)
        model.compile_from_recipe()
        if self.rows.others:
            self.start = [variable.numpy() for variable in changing_variables(model)]
        return model

    def identity(self) -> dict[str, Any]:
        """Ask before the model is trained."""
        later = {"edition": self.edition.number} if self.edition.number > 1 else {}
        names = {now: then for then, now in self.edition.tokenizers.items()}
        tokenizer = names.get(self.model.recipe.tokenizer, self.model.recipe.tokenizer)
        identity = identity_of(self.model, self.rows) | {"tokenizer": tokenizer}
        return identity | later | teaching_identity(self.job)

    def trial(self, settings: dict[str, Any]) -> Self:
        """A new run on the same rows with other settings, which reports and stores nothing."""
        other = copy.copy(self)
        vars(other).pop("model", None)
        choose_recipe(
            self.job.recipe,
            self.job.architecture,
            {x: y for x, y in settings.items() if x not in self.job.settings},
        )
        other.job = dataclasses.replace(self.job, settings=self.job.settings | settings)
        other.checkpoint = Checkpoint(None, self.job.strategy)
        other.progress, other.relay = Progress(verbose=False), Relay([])
        return other


def _check_saveable(model: TextClassifier) -> None:
    try:
        json.dumps(keras.saving.serialize_keras_object(plain_copy(model).network))
    except (TypeError, ValueError, NotImplementedError) as error:
        cause: BaseException = error
        while cause.__context__:
            cause = cause.__context__
        raise ValueError(
            f"The network could not be saved after training ({' '.join(str(cause).split()):.200}). "
            "Mark your own functions and layers with @keras.saving.register_keras_serializable(), "
            "and give each layer a get_config."
        ) from error
