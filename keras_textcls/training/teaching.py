"""The stage in which a teacher is trained, judged, and asked about the unlabelled texts."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from keras_textcls.building.lexicon import PRETRAINED_VECTORS
from keras_textcls.corpus.corpus import Corpus, chunked, group_of
from keras_textcls.reports.diagnoses import trained_on
from keras_textcls.reports.scores import Scores
from keras_textcls.teaching import augmenting, lessons, verdict
from keras_textcls.teaching.taught_corpus import TaughtCorpus
from keras_textcls.teaching.teachers import Teacher
from keras_textcls.training import estimates, teacher_training
from keras_textcls.training.rows import Fold, Rows
from keras_textcls.training.run import Run
from keras_textcls.transformer.network import is_transformer
from keras_textcls.transformer.pieces import PieceEncoder
from keras_textcls.transformer.word_table import WordTable

CHUNK_ROWS = 512
SPARE_ROWS, SPARE_SHARE = 1500, 0.1
"""Of the unlabelled texts, the most that the first round leaves out to set the early exit on."""
NO_FOLD = -1

Answers = Callable[[list[str], str], list[np.ndarray]]
"""From texts and a title to probabilities: each fold's teacher's, and then the last round's."""


def teach(run: Run, advance: Callable[[Run], None]) -> None:
    """Replace the run's rows by the student's lessons, unless the teacher proves clearly worse.

    Args:
        advance: Takes a teacher's own run through the stages.
    """
    real, made, sources = _lesson_texts(run)
    texts, teacher = [*real, *made], run.job.teacher
    if not isinstance(teacher, Teacher):
        model = teacher_training.trained_teacher(run, texts, advance)
        teacher = Teacher.of(model, model.class_names, model.multi_label)
    elif teacher.model is not None and is_transformer(teacher.model.network):
        seconds = estimates.teaching_seconds(teacher.model, texts, len(run.rows.folds))
        run.progress.say(f"Teaching will take {estimates.about(seconds)}.")
    run.teacher, answers = teacher, _answers(run, teacher)
    facts: dict[str, Any] = {"name": teacher.name, "validation": None, "used": True}
    run.facts = {"teacher": facts}
    if run.rows.validation is not None:
        scores, facts["used"] = _judge(run, teacher, answers)
        facts["validation"] = scores.summary()
    if not facts["used"]:
        return
    facts |= {"unlabelled": len(real), "augmented": len(made)}
    title = f"Labelling {len(real):,} unlabelled and {len(made):,} augmented texts"
    waiting = TaughtCorpus(run.job.corpus, real, made)
    versions = [waiting.answered(each) for each in answers(texts, title)]
    _enrol(run, versions, np.array([NO_FOLD] * len(real) + sources, int))
    _equip(run, teacher)


def _lesson_texts(run: Run) -> tuple[list[str], list[str], list[int]]:
    """The unlabelled texts, the augmented ones, and for each of those the fold of its sources.

    None of them is a validation text, and no fold learns from one that is made from its own.
    """
    job, rows, recipe = run.job, run.rows, run.edition.recipe(run.job)
    seen = {x.tobytes() for part in (job.corpus, job.validation) if part for x in part.groups}
    room = lessons.MOST_PROBABILITIES // len(job.corpus.class_names()) // max(len(rows.folds), 1)
    real = [text for text in job.unlabelled if group_of(text) not in seen][:room]
    seen.update(map(group_of, real))

    def texts_of(corpus: Corpus) -> list[str]:
        usable = corpus.rows[rows.everything.weights[corpus.rows] > 0]
        some = np.random.default_rng(job.seed).permutation(usable)[: augmenting.MOST_TEXTS]
        return list(corpus.take(some).each_text())

    pools = {NO_FOLD: real if rows.others else [*texts_of(rows.training), *real]}
    if rows.others:
        pools |= {number: texts_of(fold.held) for number, fold in enumerate(rows.folds)}
    total, count = sum(map(len, pools.values())), recipe.augmented
    if count is None:
        count = min(augmenting.usual_count(total - len(real), len(real)), room - len(real))
    made: dict[str, int] = {}
    ends = np.cumsum([0, *map(len, pools.values())]) * count // total
    for (fold, pool), share in zip(pools.items(), np.diff(ends), strict=True):
        found = augmenting.augment(pool, int(share), job.seed)
        made |= {text: fold for text in found if group_of(text) not in seen}
    return real, list(made), list(made.values())


def _answers(run: Run, teacher: Teacher) -> Answers:
    model = teacher.model
    if model is None or teacher is run.job.teacher or not run.rows.others:
        count = len(run.rows.folds) + 1
        width = len(teacher.class_names)
        return lambda texts, title: [_ask(run, teacher, width, texts, title)] * count
    width = model.embed([]).shape[1]
    labelled = list(run.job.corpus.each_text())
    vectors = _ask(run, model.embed, width, labelled, "Fitting the teacher's head for each fold")
    heads = teacher_training.fold_heads(run, model, vectors)

    def answers(texts: list[str], title: str) -> list[np.ndarray]:
        found = vectors if texts == labelled else _ask(run, model.embed, width, texts, title)
        return [np.asarray(model.targets.probabilities(head.logits(found))) for head in heads]

    return answers


def _judge(run: Run, teacher: Teacher, answers: Answers) -> tuple[Scores, bool]:
    """The teacher's validation scores, and whether it is fit to teach."""
    folds, names = run.rows.folds, teacher.class_names
    held = folds[0].held.take(np.concatenate([fold.held.rows for fold in folds]))
    asked = held.take(np.sort(held.rows))
    found = answers(list(asked.each_text()), "Validating the teacher")
    own = [
        x[asked.rows.searchsorted(fold.held.rows)] for fold, x in zip(folds, found, strict=False)
    ]
    scores = verdict.plain_scores(np.concatenate(own), held, names)
    scores = dataclasses.replace(scores, folds=len(folds))
    run.progress.say(f"The teacher's validation: {scores.headline()}")
    if teacher is run.job.teacher and teacher.model is not None and trained_on(teacher.model, held):
        warnings.warn(
            "The teacher was trained on rows that its student is validated on, so both validation "
            'scores are too high. Judge the student on other rows, or use teacher="auto".',
            stacklevel=2,
        )
    plain = [verdict.labels_alone(run.model, *fold, run.job.seed) for fold in folds]
    alone = verdict.plain_scores(np.concatenate(plain), held, names)
    if not verdict.clearly_worse(scores, alone):
        return scores, True
    warnings.warn(
        f"The teacher {teacher.name} is clearly worse than the labels alone: {scores.accuracy:.1%} "
        f"against {alone.accuracy:.1%} on the same {scores.rows:,} validation rows. So the model "
        "is trained without it; try another backbone or teacher.",
        stacklevel=2,
    )
    return scores, False


def _ask(
    run: Run, ask: Callable[[list[str]], np.ndarray], width: int, texts: list[str], title: str
) -> np.ndarray:
    """Texts of like length go together, in chunks whose order keeps the time left honest."""
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    chunks = list(chunked(order, CHUNK_ROWS))
    chunks = [chunks[index] for index in np.random.default_rng(0).permutation(len(chunks))]
    answers = np.zeros((len(texts), width), np.float32)
    for chunk in run.progress.track(chunks, len(chunks), title):
        answers[chunk] = run.shelf.answers([texts[index] for index in chunk], ask)
    return answers


def _enrol(run: Run, versions: list[Corpus], sources: np.ndarray) -> None:
    """Give each fold, and the last round, the lessons as its own teacher answered them."""
    job, names = run.job, run.job.corpus.class_names()
    if job.class_weight is not None:
        weights = job.corpus.class_weights(job.class_weight, names)
        versions = [each.weighted(weights, names) for each in versions]
    run.examples = everything = versions[-1]
    extra = everything.rows[len(job.corpus) :]
    if not run.rows.folds:
        run.rows = Rows(everything, None, everything)
    else:
        real = len(everything.natural()) - len(job.corpus)
        spare = min(SPARE_ROWS, int(SPARE_SHARE * real))
        folds = []
        for number, (fold, version) in enumerate(zip(run.rows.folds, versions, strict=False)):
            own = extra[spare:][sources[spare:] != number]
            folds.append(Fold(version.take(np.concatenate([fold.training.rows, own])), fold.held))
        run.rows = Rows(*folds[0], everything, tuple(folds[1:]), everything.take(extra[:spare]))


def _equip(run: Run, teacher: Teacher) -> None:
    """Give the run the student's recipe and the teacher's words."""
    job, model = run.job, teacher.model
    wanted = job.vectors == PRETRAINED_VECTORS or (
        job.vectors is None and isinstance(job.architecture, str)
    )
    if wanted and model is not None and isinstance(model.encoder, PieceEncoder):
        run.vectors = WordTable(model.encoder, model.network)
    if job.recipe == "auto":
        run.defaults = lessons.student_settings(run.examples)
    vars(run).pop("model", None)
