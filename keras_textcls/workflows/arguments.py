"""Checking the arguments of `train` and `tune`, and reading the files that they name."""

import copy
import dataclasses
import numbers
import os
import warnings
from pathlib import Path
from typing import Any

from keras_textcls.classifier.devices import warn_of_unused_gpu
from keras_textcls.classifier.loading import load_model
from keras_textcls.classifier.strategies import resolve_strategy
from keras_textcls.data import KnownColumns, check_model_path, read_classes
from keras_textcls.data.messages import listed
from keras_textcls.models.architectures import find_architecture
from keras_textcls.models.assembly import pop_function
from keras_textcls.models.facts import Facts
from keras_textcls.models.lexicon import PRETRAINED_VECTORS
from keras_textcls.models.promise import Asked, check_promises
from keras_textcls.models.recipe import Recipe, choose_recipe, warn_of_ignored
from keras_textcls.teachers.answers_file import check_answers_path, earlier_files, is_answers_file
from keras_textcls.teachers.forms import NONE_OF_THESE, Classes
from keras_textcls.teachers.matching import prompts
from keras_textcls.teachers.request import Teaching
from keras_textcls.teachers.sampling import sample_texts
from keras_textcls.teachers.teacher import AUTO, Teacher
from keras_textcls.text.corpus import Corpus, as_labels, is_among
from keras_textcls.text.reader import Reader, pop_read_options
from keras_textcls.text.tokenizing import find_tokenizer
from keras_textcls.training.job import Job
from keras_textcls.workflows.request import File, Request


def read_arguments(
    texts: Any,
    labels: Any,
    request: Request,
    usual_answers: Path | None,
    keep_teacher: File | None = None,
) -> tuple[Job, Teaching | None]:
    """Check all that needs no examples, and then read them.

    Args:
        usual_answers: Where a paid teacher's answers go, unless the request says.
    """
    settings, validation, teacher = dict(request.settings), request.validation, request.teacher
    options, function = pop_read_options(settings), pop_function(settings, request.architecture)
    check_promises(request.precision, request.recall)
    _check_whole_number("seed", request.seed, 0)
    if isinstance(validation, numbers.Real):
        settings["validation_split"], validation = validation, None
    if isinstance(teacher, str | os.PathLike) and teacher != AUTO:
        teacher = load_model(teacher)
    classes, multi_label = request.classes, request.multi_label
    if texts is None and classes is None and hasattr(teacher, "class_names"):
        classes, multi_label = teacher.class_names, teacher.multi_label  # type: ignore[union-attr]
    described = None if classes is None else read_classes(classes)
    teacher = AUTO if teacher is None and described else teacher
    request = copy.copy(request)
    request.teacher, request.classes = teacher, described
    recipe = _checked_recipe(request, settings)
    if texts is None and (described is None or request.unlabelled is None):
        raise ValueError(
            "There is nothing to learn from; give labelled data, or classes and unlabelled."
        )
    _check_use(request, recipe)
    if keep_teacher is not None:
        _check_keeping(keep_teacher, request, function)
    warn_of_ignored(request.architecture, settings, request.vectors)
    devices = resolve_strategy(request.strategy)  # Workers must connect before TensorFlow runs.
    warn_of_unused_gpu()

    # A service that embeds texts may refuse a blank one, which teaches nothing anyway.
    known = KnownColumns.of(vars(request.old))
    reader = Reader(multi_label, options, known, skip_blanks=function is not None)
    if texts is None:  # The model should look for the same columns when it predicts.
        corpus = Corpus([], multi_label)
        corpus.columns = KnownColumns(as_labels(options.get("text_column")) or reader.known.texts)
    else:
        corpus = reader.corpus(texts, labels, request.sample_weight)
        unnamed = described and NONE_OF_THESE not in described and request.off_topic is None
        if unnamed and NONE_OF_THESE in corpus.class_counts():  # The labelling page writes this.
            request.off_topic = NONE_OF_THESE
        corpus = _as_requested(corpus, request)
        if corpus.off_topic and validation is None and teacher in (None, AUTO):
            _warn_if_absent(corpus)
    corpus = _with_classes(corpus.with_off_topic(request.off_topic), request)
    reader = Reader(corpus.multi_label, options, corpus.columns)
    if validation is not None:
        validation = _as_requested(reader.validation(validation), request)
    facts, teaching = Facts({}), None
    if descriptions := {str(name): text for name, text in (described or {}).items() if text}:
        facts.descriptions = descriptions
    if request.old.former_names:
        names = corpus.class_names()
        former = request.old.former_names.items()
        facts.former_names = {old: new for old, new in former if not is_among(old, names)}
    if teacher is not None:
        # With no labelled data, the options for reading can only be meant for the unlabelled.
        reader = reader if texts is None else reader.for_other_files(corpus)
        teaching = _teaching(request, corpus, reader, recipe, descriptions)
        teaching = dataclasses.replace(
            teaching,
            answers_path=Path(request.answers) if request.answers else usual_answers,
            earlier=earlier_files(request.answers, request.like),
            keep_teacher=Path(keep_teacher) if keep_teacher else None,
        )
        facts.teaching = {
            "auto": teaching.teacher is None,
            "classes": teaching.named,
            "unlabelled": teaching.unlabelled_rows,
            "budget": request.budget and int(request.budget),
        }
    job = Job(
        corpus,
        validation,
        request.architecture,
        request.recipe,
        settings,
        request.vectors,
        request.class_weight,
        Asked.of(request.precision, request.recall, corpus.class_names()),
        int(request.seed),
        devices,
        function,
        traffic=teaching.unlabelled if teaching else (),
        by_agreement=_from_a_teacher(corpus if validation is None else validation),
        facts=vars(facts),
    )
    return job, teaching


def _teaching(
    request: Request, corpus: Corpus, reader: Reader, recipe: Recipe, descriptions: dict[str, str]
) -> Teaching:
    others, as_given = list(corpus.off_topic), list(request.classes or ())
    wanted = Classes(corpus.class_names(), corpus.multi_label, descriptions, others, as_given)
    teacher = None
    if not isinstance(request.teacher, str):
        teacher = Teacher.of(request.teacher, wanted)
        if request.budget is not None or request.answers is not None:
            teacher = Teacher(teacher.given, teacher.name, wanted, True, teacher.order)
    elif request.classes:
        _check_names(wanted, corpus)
    read = () if request.unlabelled is None else reader.unlabelled(request.unlabelled)
    sample, count = sample_texts(read, recipe.max_unlabelled, request.seed)
    if request.unlabelled is not None and not count:
        raise ValueError("unlabelled holds no texts; give some, or leave it out.")
    return Teaching(teacher, wanted, bool(request.classes), sample, count, request.budget)


def _from_a_teacher(corpus: Corpus) -> bool:
    """Whether any of the labels come from a file of a teacher's answers."""
    tables = corpus.source.tables if corpus.source else ()
    return any(is_answers_file(table.name) for table in tables)


def _as_requested(corpus: Corpus, request: Request) -> Corpus:
    """With the off-topic labels, and with the names that `relabel` gave to the old model."""
    former = request.old.former_names.items()
    renames = {old: new for old, new in former if not is_among(old, request.classes or ())}
    return corpus.renamed(renames).with_off_topic(request.off_topic)


def _warn_if_absent(corpus: Corpus) -> None:
    if corpus.class_counts() == corpus.with_off_topic(None).class_counts():
        warnings.warn(
            f"No row has the off-topic label {listed(corpus.off_topic)}, so the model learns "
            f"nothing about such texts. The labels are {listed(corpus.class_counts(), 8)}.",
            stacklevel=4,
        )


def _with_classes(corpus: Corpus, request: Request) -> Corpus:
    """The corpus with the user's classes, of which some may have no rows."""
    if request.classes is None:
        return corpus
    names = [name for name in request.classes if not is_among(name, corpus.off_topic)]
    spelled = set(map(str, names))
    others = [label for label in corpus.class_counts() if str(label) not in spelled]
    if others and request.like is None:
        raise ValueError(
            f"The labels {listed(others, 5)} are not among the classes ({listed(names, 8)}); add "
            'them there, correct them, or name those that mean "none of these" with off_topic.'
        )
    corpus = corpus.take(corpus.rows)
    corpus.declared = [*names, *others]
    return corpus


def _checked_recipe(request: Request, settings: dict[str, Any]) -> Recipe:
    """With `teacher="auto"`, the setting `tuned_layers` is the teacher's."""
    auto = isinstance(request.teacher, str)
    own = {name: x for name, x in settings.items() if not (auto and name == "tuned_layers")}
    chosen = choose_recipe(request.recipe, request.architecture, own)
    choose_recipe(chosen, "pretrained", {x: settings[x] for x in settings if x not in own})
    find_tokenizer(chosen.tokenizer)
    if (chosen.folds or 0) > 1 and auto and settings.get("tuned_layers"):
        raise ValueError("The folds share the teacher's blocks; leave out tuned_layers or folds.")
    return chosen


def _check_use(request: Request, recipe: Recipe) -> None:
    """Refuse the arguments that would otherwise do nothing."""
    teacher, unlabelled = request.teacher, request.unlabelled
    budget, answers, vectors = request.budget, request.answers, request.vectors
    has_backbone = find_architecture(request.architecture).has_backbone
    own_teacher = teacher is not None and not isinstance(teacher, str)
    for name, value in {"budget": budget, "answers": answers}.items():
        if value is not None and (not own_teacher or (unlabelled is None and not recipe.augmented)):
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


def _check_keeping(path: File, request: Request, function: Any) -> None:
    check_model_path(path)
    paid = request.budget or request.answers or hasattr(request.teacher, "answers")
    if not (paid or isinstance(request.teacher, str)) or function is not None:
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
