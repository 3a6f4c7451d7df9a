"""What the user asked `train` or `tune` for, read and checked."""

import numbers
import os
from dataclasses import dataclass
from typing import Any, Self

import tensorflow as tf

from keras_textcls.building.lexicon import PRETRAINED_VECTORS, Vectors
from keras_textcls.corpus.corpus import ClassWeight, Corpus
from keras_textcls.corpus.reader import Reader, pop_read_options
from keras_textcls.fitting.devices import warn_of_unused_gpu
from keras_textcls.fitting.strategies import Strategy, resolve_strategy
from keras_textcls.inference.calibration import check_precision
from keras_textcls.loading import load_model
from keras_textcls.models.architectures import ArchitectureLike, find_architecture
from keras_textcls.models.recipe import Recipe, choose_recipe, warn_of_ignored
from keras_textcls.teaching.sampling import sample_texts
from keras_textcls.teaching.teachers import AUTO, Teacher, TeacherLike
from keras_textcls.text.tokenizing import find_tokenizer


@dataclass(frozen=True)
class Job:
    """The fields are `train`'s arguments, with the examples read.

    Attributes:
        validation: The user's own validation rows, if there are any.
        settings: The fields of `Recipe` that the user gave by name.
        teacher: `"auto"`, for one that is yet to be trained.
        unlabelled: A sample of those texts, of `unlabelled_rows` in all.
    """

    corpus: Corpus
    validation: Corpus | None
    architecture: ArchitectureLike
    recipe: str | Recipe
    settings: dict[str, Any]
    vectors: Vectors
    class_weight: ClassWeight
    precision: float | None
    seed: int
    strategy: tf.distribute.Strategy
    teacher: Teacher | str | None
    unlabelled: list[str]
    unlabelled_rows: int

    @classmethod
    def read(
        cls,
        texts: Any,
        labels: Any,
        *,
        architecture: ArchitectureLike,
        recipe: str | Recipe,
        vectors: Vectors,
        validation: Any,
        multi_label: bool,
        class_weight: ClassWeight,
        sample_weight: Any,
        precision: float | None,
        seed: int,
        strategy: Strategy,
        teacher: TeacherLike | None,
        unlabelled: Any,
        **settings: Any,
    ) -> Self:
        """Check all that needs no examples, and then read them."""
        options = pop_read_options(settings)
        check_precision(precision)
        if not isinstance(seed, numbers.Integral) or seed < 0:
            raise ValueError(f"seed is {seed!r}, but must be a whole number from 0 up.")
        if isinstance(validation, numbers.Real):
            settings["validation_split"], validation = validation, None
        trains_teacher = isinstance(teacher, str) and teacher == AUTO
        own = {x: settings[x] for x in settings if not (trains_teacher and x == "tuned_layers")}
        chosen = choose_recipe(recipe, architecture, own)
        choose_recipe(chosen, "pretrained", {x: settings[x] for x in settings if x not in own})
        find_tokenizer(chosen.tokenizer)
        if (chosen.folds or 0) > 1 and trains_teacher and settings.get("tuned_layers"):
            raise ValueError(
                "The folds share the teacher's blocks; leave out tuned_layers or folds."
            )
        _check_teaching(architecture, vectors, teacher, unlabelled, chosen)
        warn_of_ignored(architecture, settings, vectors)
        devices = resolve_strategy(strategy)  # first: workers connect before TensorFlow runs
        warn_of_unused_gpu()
        corpus = Reader(multi_label, options).corpus(texts, labels, sample_weight)
        reader = Reader(corpus.multi_label, options, corpus.columns)
        if validation is not None:
            validation = reader.validation(validation)
        checked: Teacher | str | None = AUTO if trains_teacher else None
        if teacher is not None and not trains_teacher:
            given = load_model(teacher) if isinstance(teacher, str | os.PathLike) else teacher
            checked = Teacher.of(given, corpus.class_names(), corpus.multi_label)
        texts = () if unlabelled is None else reader.for_other_files().unlabelled(unlabelled)
        sample, count = sample_texts(texts, chosen.max_unlabelled, seed)
        if unlabelled is not None and not count:
            raise ValueError("unlabelled holds no texts; give some, or leave it out.")
        return cls(
            corpus=corpus,
            validation=validation,
            architecture=architecture,
            recipe=recipe,
            settings=settings,
            vectors=vectors,
            class_weight=class_weight,
            precision=precision,
            seed=int(seed),
            strategy=devices,
            teacher=checked,
            unlabelled=sample,
            unlabelled_rows=count,
        )


def _check_teaching(
    architecture: ArchitectureLike, vectors: Vectors, teacher: Any, unlabelled: Any, recipe: Recipe
) -> None:
    """Refuse the arguments that would otherwise do nothing."""
    has_backbone = find_architecture(architecture).has_backbone
    if teacher is None:
        given = {"unlabelled": unlabelled, "max_unlabelled": recipe.max_unlabelled}
        for name, value in (given | {"augmented": recipe.augmented}).items():
            if value is not None:
                raise ValueError(f'{name} is for a teacher to label; add teacher="auto".')
    elif has_backbone:
        raise ValueError(
            "A teacher's student is a small network; leave out the teacher, or choose the "
            "dense_cnn or wide architecture."
        )
    trains_teacher = isinstance(teacher, str) and teacher == AUTO
    if recipe.backbone not in (None, AUTO) and not (
        has_backbone or trains_teacher or vectors == PRETRAINED_VECTORS
    ):
        raise ValueError(
            'Nothing would use the backbone; add teacher="auto", architecture="pretrained" or '
            'vectors="pretrained".'
        )
