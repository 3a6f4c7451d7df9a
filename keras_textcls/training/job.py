"""What the user asked `train` or `tune` for, read and checked."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import tensorflow as tf

from keras_textcls.models.architectures import ArchitectureLike, find_architecture
from keras_textcls.models.facts import Arguments
from keras_textcls.models.lexicon import Vectors
from keras_textcls.models.promise import Asked
from keras_textcls.models.recipe import Recipe
from keras_textcls.text.corpus import ClassWeight, Corpus
from keras_textcls.training.defaults import Defaults
from keras_textcls.training.state import State
from keras_textcls.transformer.embedder import EmbeddingFunction


@dataclass(frozen=True)
class Job:
    """The fields are `train`'s arguments, with the examples read. A teacher's are in `Teaching`.

    Attributes:
        corpus: The labelled rows. With a teacher there may be none.
        validation: The user's own validation rows, if there are any.
        settings: The fields of `Recipe` that the user gave by name.
        function: The user's `backbone`, if that is a function. `settings` then holds its name.
        asked: The promises.
        traffic: A random sample of the unlabelled texts, which a promise must hold for.
        by_agreement: Whether the validation rows' labels are a teacher's answers.
        facts: For the model's metadata.
        defaults: Today's, unless the job goes on from a checkpoint or a sweep.
    """

    corpus: Corpus
    validation: Corpus | None
    architecture: ArchitectureLike
    recipe: str | Recipe
    settings: dict[str, Any]
    vectors: Vectors
    class_weight: ClassWeight
    asked: Asked
    seed: int
    strategy: tf.distribute.Strategy
    function: EmbeddingFunction | None = None
    traffic: Sequence[str] = ()
    by_agreement: bool = False
    facts: dict[str, Any] = field(default_factory=dict)
    defaults: Defaults = field(default_factory=Defaults)

    def resumed(self, state: State) -> "Job":
        """The job with the defaults that built the state's model, if it has one yet."""
        return replace(self, defaults=Defaults.stored(**state.resolved)) if state.resolved else self

    def given_settings(self) -> dict[str, Any]:
        """`settings`, as JSON holds them."""
        recipe = Recipe().replace(**self.settings)
        return dict(json.loads(json.dumps({name: getattr(recipe, name) for name in self.settings})))

    def arguments(self) -> Arguments:
        """What a model remembers of how it was trained, so that another can be trained like it."""
        weights = self.class_weight
        if weights is not None and not isinstance(weights, str):
            found = self.corpus.class_weights(weights, self.corpus.class_names())
            weights = {str(label): float(weight) for label, weight in found.items()}
        arguments = {
            "architecture": find_architecture(self.architecture).name,
            "recipe": self.recipe if isinstance(self.recipe, str) else asdict(self.recipe),
            "settings": self.given_settings(),
            "vectors": self.vectors and os.fspath(self.vectors),
            "class_weight": weights,
            **self.asked.arguments(),
            "backbone_is_function": self.function is not None,
        }
        return json.loads(json.dumps(arguments))
