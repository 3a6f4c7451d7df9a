"""Checking the arguments of `train` and `tune`, and reading the files that they name."""

import numbers
import os
import warnings
from pathlib import Path
from typing import Any

from keras_textcls.classifier.devices import warn_of_unused_gpu
from keras_textcls.classifier.loading import load_model
from keras_textcls.classifier.strategies import Strategy, resolve_strategy
from keras_textcls.data import KnownColumns, check_model_path, read_classes
from keras_textcls.data.messages import listed
from keras_textcls.models.architectures import ArchitectureLike, find_architecture
from keras_textcls.models.assembly import pop_function
from keras_textcls.models.calibration import check_precision
from keras_textcls.models.lexicon import PRETRAINED_VECTORS, Vectors
from keras_textcls.models.recipe import Recipe, choose_recipe, warn_of_ignored
from keras_textcls.teachers.answers_file import check_answers_path
from keras_textcls.teachers.forms import Classes
from keras_textcls.teachers.matching import prompts
from keras_textcls.teachers.request import Teaching
from keras_textcls.teachers.sampling import sample_texts
from keras_textcls.teachers.teacher import AUTO, Teacher, TeacherLike
from keras_textcls.text.corpus import ClassWeight, Corpus, as_labels, is_among
from keras_textcls.text.reader import Reader, pop_read_options
from keras_textcls.text.tokenizing import find_tokenizer
from keras_textcls.training.job import Job

File = str | os.PathLike[str]


def read_arguments(
    texts: Any,
    labels: Any,
    usual_answers: Path | None,
    *,
    classes: Any = None,
    off_topic: Any = None,
    architecture: ArchitectureLike = "dense_cnn",
    recipe: str | Recipe = "auto",
    vectors: Vectors = None,
    teacher: TeacherLike | None = None,
    unlabelled: Any = None,
    budget: int | None = None,
    answers: File | None = None,
    keep_teacher: File | None = None,
    validation: Any = None,
    multi_label: bool = False,
    class_weight: ClassWeight = None,
    sample_weight: Any = None,
    precision: float | None = None,
    seed: int = 0,
    strategy: Strategy = "auto",
    like: Any = None,
    **settings: Any,
) -> tuple[Job, Teaching | None]:
    """Check all that needs no examples, and then read them.

    Args:
        usual_answers: Where a paid teacher's answers go, unless `answers` says.
        like: The metadata of the model that the other arguments were taken from, if they were.
    """
    options, function = pop_read_options(settings), pop_function(settings, architecture)
    check_precision(precision)
    _check_whole_number("seed", seed, 0)
    if isinstance(validation, numbers.Real):
        settings["validation_split"], validation = validation, None
    if isinstance(teacher, str | os.PathLike) and teacher != AUTO:
        teacher = load_model(teacher)
    if texts is None and classes is None and hasattr(teacher, "class_names"):
        classes, multi_label = teacher.class_names, teacher.multi_label  # type: ignore[union-attr]
    described = None if classes is None else read_classes(classes)
    teacher = AUTO if teacher is None and described else teacher
    trains_teacher = isinstance(teacher, str)
    chosen = _checked_recipe(recipe, architecture, settings, trains_teacher)
    if texts is None and (described is None or unlabelled is None):
        raise ValueError(
            "There is nothing to learn from; give labelled data, or classes and unlabelled."
        )
    _check_use(architecture, vectors, teacher, chosen, unlabelled, budget, answers)
    if keep_teacher is not None:
        paid = budget is not None or answers is not None or hasattr(teacher, "answers")
        _check_keeping(keep_teacher, trains_teacher or paid, function)
    warn_of_ignored(architecture, settings, vectors)
    devices = resolve_strategy(strategy)  # Workers must connect before TensorFlow runs anything.
    warn_of_unused_gpu()

    reader = Reader(multi_label, options, KnownColumns.of(like or {}))
    corpus = (
        Corpus([], multi_label) if texts is None else reader.corpus(texts, labels, sample_weight)
    )
    if texts is None:  # The model should look for the same columns when it predicts.
        corpus.columns = KnownColumns(as_labels(options.get("text_column")) or reader.known.texts)
    others = list(as_labels(off_topic))
    if others and len(corpus) and validation is None and teacher in (None, AUTO):
        _warn_if_absent(corpus, others)
    corpus = _with_classes(
        corpus.with_off_topic(others), described, new_are_welcome=like is not None
    )
    reader = Reader(corpus.multi_label, options, corpus.columns)
    if validation is not None:
        validation = reader.validation(validation).with_off_topic(others)
    descriptions = {str(name): text for name, text in (described or {}).items() if text}
    facts: dict[str, Any] = {"descriptions": descriptions} if descriptions else {}
    teaching = None
    if teacher is not None:
        wanted = Classes(corpus.class_names(), corpus.multi_label, descriptions, others)
        if trains_teacher and described:
            _check_names(wanted, corpus)
        given = None if trains_teacher else Teacher.of(teacher, wanted)
        if given is not None and (budget is not None or answers is not None):
            given = Teacher(given.given, given.name, wanted, True, given.order)
        # With no labelled data, the options for reading can only be meant for the unlabelled.
        reader = reader if texts is None else reader.for_other_files()
        read = () if unlabelled is None else reader.unlabelled(unlabelled)
        sample, count = sample_texts(read, chosen.max_unlabelled, seed)
        if unlabelled is not None and not count:
            raise ValueError("unlabelled holds no texts; give some, or leave it out.")
        paths = (
            Path(answers) if answers else usual_answers,
            Path(keep_teacher) if keep_teacher else None,
        )
        teaching = Teaching(given, wanted, bool(described), sample, count, budget, *paths)
        facts["teaching"] = {
            "auto": trains_teacher,
            "classes": bool(described),
            "unlabelled": count,
            "budget": budget and int(budget),
        }
    job = Job(
        corpus,
        validation,
        architecture,
        recipe,
        settings,
        vectors,
        class_weight,
        precision,
        int(seed),
        devices,
        function,
        facts,
    )
    return job, teaching


def _warn_if_absent(corpus: Corpus, off_topic: list[Any]) -> None:
    if not any(is_among(label, off_topic) for label in corpus.class_counts()):
        warnings.warn(
            f"No row has the off-topic label {listed(off_topic)}, so the model learns nothing "
            f"about such texts. The labels are {listed(corpus.class_counts(), 8)}.",
            stacklevel=5,
        )


def _with_classes(
    corpus: Corpus, described: dict[Any, str] | None, new_are_welcome: bool
) -> Corpus:
    """The corpus with the user's classes, of which some may have no rows."""
    if described is None:
        return corpus
    names = [name for name in described if not is_among(name, corpus.off_topic)]
    spelled = set(map(str, names))
    others = [label for label in corpus.class_counts() if str(label) not in spelled]
    if others and not new_are_welcome:
        raise ValueError(
            f"The labels {listed(others, 5)} are not among the classes ({listed(names, 8)}); add "
            'them there, correct them, or name those that mean "none of these" with off_topic.'
        )
    corpus = corpus.take(corpus.rows)
    corpus.declared = [*names, *others]
    return corpus


def _checked_recipe(
    recipe: str | Recipe, architecture: ArchitectureLike, settings: dict[str, Any], auto: bool
) -> Recipe:
    """With `auto`, the setting `tuned_layers` is the teacher's."""
    own = {name: x for name, x in settings.items() if not (auto and name == "tuned_layers")}
    chosen = choose_recipe(recipe, architecture, own)
    choose_recipe(chosen, "pretrained", {x: settings[x] for x in settings if x not in own})
    find_tokenizer(chosen.tokenizer)
    if (chosen.folds or 0) > 1 and auto and settings.get("tuned_layers"):
        raise ValueError("The folds share the teacher's blocks; leave out tuned_layers or folds.")
    return chosen


def _check_use(
    architecture: ArchitectureLike,
    vectors: Vectors,
    teacher: Any,
    recipe: Recipe,
    unlabelled: Any,
    budget: int | None,
    answers: File | None,
) -> None:
    """Refuse the arguments that would otherwise do nothing."""
    has_backbone = find_architecture(architecture).has_backbone
    own_teacher = teacher is not None and not isinstance(teacher, str)
    for name, value in {"budget": budget, "answers": answers}.items():
        if value is not None and (not own_teacher or unlabelled is None):
            raise ValueError(
                f"{name} is for a teacher that costs money, such as a ChatTeacher or a function; "
                "give that teacher, and unlabelled texts to ask it about."
            )
    if budget is not None:
        _check_whole_number("budget", budget, 1)
    if answers is not None:
        check_answers_path(answers)
        is_file = isinstance(unlabelled, str | os.PathLike)
        if is_file and Path(unlabelled).resolve() == Path(answers).resolve():
            raise ValueError(f"{answers} cannot be both the unlabelled texts and the answers.")
    if teacher is None:
        given = {"unlabelled": unlabelled, "max_unlabelled": recipe.max_unlabelled}
        for name, value in (given | {"augmented": recipe.augmented}).items():
            if value is not None:
                raise ValueError(f'{name} is for a teacher to label; add teacher="auto".')
    elif has_backbone:
        raise ValueError(
            "A teacher's student is a small network; leave out the teacher and the classes, or "
            "choose the dense_cnn or wide architecture."
        )
    uses = has_backbone or teacher is not None or vectors == PRETRAINED_VECTORS
    if recipe.backbone not in (None, AUTO) and not uses:
        raise ValueError(
            'Nothing would use the backbone; add teacher="auto", architecture="pretrained" or '
            'vectors="pretrained".'
        )


def _check_keeping(path: File, trains_one: bool, function: Any) -> None:
    check_model_path(path)
    if not trains_one or function is not None:
        raise ValueError(
            "keep_teacher saves the transformer that train makes to teach, and it makes none here; "
            'leave it out, or use teacher="auto" with a backbone that is no function.'
        )


def _check_names(classes: Classes, corpus: Corpus) -> None:
    """A class with no example is known only by its name and its description."""
    rows = corpus.rows_by_class(classes.names) if len(corpus) else [0] * len(classes.names)
    lacking = [str(name) for name, count in zip(classes.names, rows, strict=True) if not count]
    if lacking and classes.multi_label:
        raise ValueError(
            "Names alone cannot teach multi-label classes: matching finds a text's nearest class, "
            f"but not how many apply. Label some examples of {listed(lacking, 4)}, or give a "
            "teacher such as a ChatTeacher."
        )
    if mute := [x for x in lacking if not prompts(x, classes.descriptions.get(x, ""))]:
        raise ValueError(
            f"The names {listed(mute, 4)} say nothing that a text could be matched to; give those "
            "classes a description or an example."
        )


def _check_whole_number(name: str, value: Any, least: int) -> None:
    if not isinstance(value, numbers.Integral) or value < least:
        raise ValueError(f"{name} is {value!r}, but must be a whole number from {least} up.")
