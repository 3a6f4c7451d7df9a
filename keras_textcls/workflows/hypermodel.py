"""The search space, for any KerasTuner tuner."""

from typing import Any

import keras
import keras_tuner
import numpy as np
import pandas as pd

from keras_textcls.classifier import TextClassifier, fitting
from keras_textcls.classifier.pipeline import first_steps
from keras_textcls.models.architectures import ArchitectureLike
from keras_textcls.models.lexicon import Vectors
from keras_textcls.models.recipe import Recipe, choose_recipe
from keras_textcls.reports.scores import scores_of
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.reader import Reader, pop_read_options
from keras_textcls.training.ranking import trial_figures
from keras_textcls.workflows.sweep_space import SearchSpace, Space
from keras_textcls.workflows.sweep_table import DEFAULT_OBJECTIVE, figure_for, table_of, verdict_on


class TextHyperModel(keras_tuner.HyperModel):
    """Builds a `TextClassifier` for each trial, from examples that are read and encoded once.

    The space is the recipe's own value of each setting, and the papers' alternatives to it. Beside
    Keras's own figures, each epoch logs `val_score`, `val_network_score` and the noise of each.

    Args:
        texts: As for `train`. A tuner's `search()` with no data trains on these.
        labels: As for `train`, and so are `architecture`, `recipe`, `vectors`, `multi_label`,
            `sample_weight` and `seed`.
        space: A function from `hp` to more settings, or to other ranges for ours.
        objective: `"model"` or `"network"`. The attribute of this name is that score, in the form
            that a tuner takes as its objective.
        **settings: Fields of `Recipe`. These stay fixed, and leave the space.

    Example:
        >>> hypermodel = TextHyperModel(
        ...     "sample", depth=2, space=lambda hp: {"dropout": hp.Float("dropout", 0.1, 0.6)}
        ... )
        >>> hypermodel.settings(keras_tuner.HyperParameters())
        {'dropout': 0.1, 'window_size': 3, 'depth': 2}
    """

    def __init__(
        self,
        texts: Any,
        labels: Any = None,
        *,
        architecture: ArchitectureLike = "dense_cnn",
        recipe: str | Recipe = "auto",
        vectors: Vectors = None,
        multi_label: bool = False,
        sample_weight: Any = None,
        seed: int = 0,
        space: Space | None = None,
        objective: str = DEFAULT_OBJECTIVE,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.objective = keras_tuner.Objective(f"val_{figure_for(objective)}", "max")
        reader = Reader(multi_label, pop_read_options(settings))
        self.recipe = choose_recipe(recipe, architecture, settings)
        self.corpus = reader.corpus(texts, labels, sample_weight)
        self.architecture = architecture
        self.vectors = vectors
        self.seed = seed
        self.space = space
        self.fixed = settings

    def settings(self, hp: keras_tuner.HyperParameters) -> dict[str, Any]:
        """A trial's settings."""
        return SearchSpace(self.architecture, self.recipe, self.fixed, self.space)(hp)

    def build(self, hp: keras_tuner.HyperParameters) -> TextClassifier:
        return TextClassifier.from_examples(
            self.corpus,
            architecture=self.architecture,
            recipe=self.recipe,
            vectors=self.vectors,
            seed=self.seed,
            **self.settings(hp),
        )

    def fit(
        self, hp: keras_tuner.HyperParameters, model: TextClassifier, *args: Any, **kwargs: Any
    ) -> keras.callbacks.History:
        """`model.fit`, with the recipe's validation split unless `search` brought its own."""
        kwargs = {"x": self.corpus} | dict(zip(("x", "y"), args, strict=False)) | kwargs
        given, share = kwargs.get("validation_data"), 0.0
        if given is None:
            rows = kwargs["x"], kwargs.get("y"), kwargs.get("sample_weight")
            corpus = fitting.training_rows(model, *rows)
            share = kwargs.setdefault("validation_split", model.recipe.validation_split)
        else:
            corpus, given = self.corpus, first_steps(given, kwargs.get("validation_steps"))[0]
        if held := fitting.with_validation(model, corpus, share, given)[1]:
            kwargs["callbacks"] = [_Figures(held), *kwargs.get("callbacks", ())]
        return model.fit(**kwargs)

    def results(self, tuner: keras_tuner.Tuner) -> tuple[pd.DataFrame, str]:
        """The tuner's trials as `tune` lists them, and a verdict on the best against the defaults.

        The verdict is empty if no trial had the defaults. `GridSearch` starts with them.
        """
        trials = [tuner.oracle.trials[name] for name in tuner.oracle.start_order]
        usual = self.settings(keras_tuner.HyperParameters())
        defaults = [n for n, x in enumerate(trials, 1) if self.settings(x.hyperparameters) == usual]
        by = self.objective.name.removeprefix("val_")
        table = table_of(trials, by, "val_").drop(columns="seconds")
        return table, verdict_on(table, by, defaults)


class _Figures(keras.callbacks.Callback):
    """Adds a trial's figures to each epoch's logs, where the tuner finds them."""

    def __init__(self, held: Corpus) -> None:
        super().__init__()
        self.held = held

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        model, decision = self.model, self.model.decision
        parts = model.parts(self.held.each_text())
        probabilities = np.asarray(decision.probabilities(decision.call(*parts)))
        whole = scores_of(model, self.held, probabilities, decision.answers(probabilities))
        figures = trial_figures(model, self.held, parts.logits, whole)
        logs.update({f"val_{name}": value for name, value in figures.items()})
