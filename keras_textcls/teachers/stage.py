"""The stage that turns a plan for the labels alone into a plan for a student."""

import dataclasses
import itertools
import warnings
from typing import Any

import numpy as np

from keras_textcls.classifier.strategies import is_chief
from keras_textcls.data import Example
from keras_textcls.models.lexicon import PRETRAINED_VECTORS
from keras_textcls.teachers.choice import labeller_for
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.teachers.labellers import Labeller, SoftLabels
from keras_textcls.teachers.request import Teaching
from keras_textcls.teachers.taught_corpus import TaughtCorpus
from keras_textcls.teachers.texts import EVERY_FOLD
from keras_textcls.teachers.verdict import Verdict, judge
from keras_textcls.teachers.watch import BrokenTeacherError
from keras_textcls.text.corpus import Corpus
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Fold, Plan
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import Texts


def teach(
    job: Job,
    plan: Plan,
    teaching: Teaching,
    texts: Texts,
    folder: TeachingFolder,
    progress: Progress,
) -> Plan:
    """The student's plan; or the given one, with a warning, if the teacher proves unfit.

    It runs again on every resume. That is quick, because the teacher's work is cached.
    """
    labeller = labeller_for(job, plan, teaching, texts, folder, progress)
    by_agreement, verdict, labels = teaching.by_agreement(job), Verdict(False), None
    try:
        if (verdict := judge(labeller, job, plan, teaching, progress)).fit:
            # To measure agreement takes one fold, which holds out none of the labelled rows.
            one = [Fold(plan.everything, plan.everything.take(plan.everything.rows[:0]))]
            labels = labeller.soft_labels(one if by_agreement else plan.folds)
    except BrokenTeacherError as error:
        if teaching.answers or by_agreement or not len(job.corpus):
            raise
        warnings.warn(f"{error} So the model is trained without it.", stacklevel=2)
    if teaching.keep_teacher and is_chief(job.strategy) and (model := labeller.classifier()):
        model.save(teaching.keep_teacher)
        progress.say(f"Saved the teacher as {teaching.keep_teacher}.")
    facts: dict[str, Any] = {"name": labeller.name, "validation": verdict.scores, "used": False}
    if labels is None:
        return dataclasses.replace(plan, facts={"teacher": facts})
    taught = _students_plan(job, plan, teaching, labeller, labels)
    made_up = len(taught.everything) - len(taught.everything.natural())
    facts |= {"unlabelled": len(taught.inbox or ()), "augmented": made_up}
    facts |= labels.facts | {"used": True}
    return dataclasses.replace(taught, facts={"teacher": facts}, warnings=verdict.warnings)


def _students_plan(
    job: Job, plan: Plan, teaching: Teaching, labeller: Labeller, labels: SoftLabels
) -> Plan:
    """Each fold, and the last round, gets the texts as its own teacher answered them."""
    (real, made_up, barred, reserved), classes = labels.texts, teaching.classes
    usable = ~np.isnan(labels.last).any(1)
    kept = itertools.compress(real, usable), itertools.compress(made_up, usable[len(real) :])
    names = teaching.named_examples()
    named = np.eye(len(classes.columns), dtype=np.float32)[[place for _, place in names]]
    store = TaughtCorpus(job.corpus, [*(text for text, _ in names), *kept[0]], list(kept[1]))
    weights = job.class_weight
    if weights is not None and len(job.corpus) and not teaching.by_agreement(job):
        weights = job.corpus.class_weights(weights, classes.names)

    def answered(probabilities: np.ndarray) -> Corpus:
        return store.answered(np.concatenate([named, probabilities[usable]])).weighted(
            weights, classes.names
        )

    everything, places = answered(labels.last), np.flatnonzero(usable)
    name_rows, extra = np.split(everything.rows[len(job.corpus) :], [len(names)])
    inbox = everything.take(extra).natural()
    if len(everything.without(everything.take(name_rows)).class_counts()) < 2:
        raise ValueError(
            f"The teacher {labeller.name} put every text in one class, so there is nothing to "
            "learn; check it, or describe the classes."
        )
    barred_from = np.array(barred, int)[places]
    held = np.isin(places, labels.held) & teaching.by_agreement(job)
    withheld = held | (places < reserved)
    folds = plan.folds
    if held.any():
        answers = zip(labels.held, map(classes.label, labels.answers), strict=True)
        rows = [(real[x], tuple(y) if classes.multi_label else y) for x, y in answers if usable[x]]
        judged = Corpus((Example(*row, 1.0) for row in rows), classes.multi_label)
        folds = (Fold(plan.everything, judged.with_off_topic(classes.off_topic)),)
    taught = []
    for number, (fold, version) in enumerate(zip(folds, labels.of_folds, strict=False)):
        own = extra[~withheld & ~np.isin(barred_from, (number, EVERY_FOLD))]
        taught.append(
            Fold(
                answered(version).take(np.concatenate([fold.training.rows, name_rows, own])),
                fold.held,
            )
        )
    wanted = job.vectors == PRETRAINED_VECTORS or (
        job.vectors is None and not callable(job.architecture)
    )
    recipe = job.defaults.recipe(job, everything)
    return Plan(
        everything,
        tuple(taught),
        recipe.replace(folds=plan.recipe.folds, validation_split=plan.recipe.validation_split),
        labeller.word_table if wanted and labeller.word_table else job.vectors,
        inbox=inbox,
        spare=everything.take(extra[withheld & ~held]),
        by_agreement=plan.by_agreement or teaching.by_agreement(job),
        taught=True,
        version=labels.version,
    )
