"""Which kind of teacher a job gets."""

import importlib.util
import itertools
import warnings

from keras_textcls.classifier.loading import load_model
from keras_textcls.data import Example
from keras_textcls.teachers.cache import CachedTeacher
from keras_textcls.teachers.fine_tuning import fine_tuned
from keras_textcls.teachers.folder import TEACHER, TeachingFolder
from keras_textcls.teachers.frozen import FrozenLabeller
from keras_textcls.teachers.labellers import AskedLabeller, Labeller
from keras_textcls.teachers.paid import PaidLabeller
from keras_textcls.teachers.request import Teaching
from keras_textcls.teachers.teacher import Teacher
from keras_textcls.text.corpus import Corpus
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import Texts
from keras_textcls.transformer.embedder import embedder_for
from keras_textcls.transformer.loading import backbone_for
from keras_textcls.transformer.pieces import PieceEncoder
from keras_textcls.transformer.word_table import WordTable

FROZEN_ROWS = 1000
"""Up to here, fine-tuning a transformer gains nothing over a head on its frozen vectors."""


def labeller_for(
    job: Job,
    plan: Plan,
    teaching: Teaching,
    texts: Texts,
    folder: TeachingFolder,
    progress: Progress,
) -> Labeller:
    def frozen(texts: Texts) -> FrozenLabeller:
        return _frozen(job, plan, teaching, texts, folder, progress)

    teacher = teaching.teacher
    if teaching.answers is not None:
        local = frozen if _carries_answers(job, plan, teaching) else None
        return PaidLabeller(job, plan, teaching, texts, local, progress)
    if teacher is None:
        if _stays_frozen(job, plan, teaching):
            return frozen(texts)
        teacher = Teacher.of(fine_tuned(job, plan, folder, progress), teaching.classes)
    cached = CachedTeacher(teacher, folder.path, folder.writes)
    cached.add(teaching.probe)
    return AskedLabeller(cached, texts, progress)


def _stays_frozen(job: Job, plan: Plan, teaching: Teaching) -> bool:
    """Folds share the encoder, a function cannot be tuned, and names count only on few labels."""
    lacking = not plan.training.rows_by_class(teaching.classes.names).all()
    by_names = teaching.named and (lacking or len(job.corpus) <= FROZEN_ROWS)
    return len(plan.folds) > 1 or job.function is not None or by_names


def _carries_answers(job: Job, plan: Plan, teaching: Teaching) -> bool:
    """Whether the user asked for a local transformer beside a paid teacher, and can have one."""
    if plan.recipe.backbone is not None or teaching.keep_teacher:
        return True
    if not (teaching.named or teaching.budget):
        return False
    if importlib.util.find_spec("huggingface_hub") is None:
        warnings.warn(
            'The student learns from the paid answers alone. With the "pretrained" extra, a local '
            "transformer would choose the texts to ask about, and carry the answers to the rest.",
            stacklevel=2,
        )
        return False
    return True


def _frozen(
    job: Job,
    plan: Plan,
    teaching: Teaching,
    texts: Texts,
    folder: TeachingFolder,
    progress: Progress,
) -> FrozenLabeller:
    rest = job, teaching, texts, progress
    if (path := folder.file(TEACHER)) and path.exists():  # Only format 2 stored a frozen teacher.
        model = load_model(path)
        assert isinstance(model.encoder, PieceEncoder)
        table = WordTable(model.encoder, model.network)
        return FrozenLabeller(str(model.recipe.backbone), lambda x, _: model.embed(x), table, *rest)
    # The texts show which language to choose a backbone for.
    sample = itertools.islice(itertools.chain(job.corpus.each_text(), texts.real), FROZEN_ROWS)
    store = Corpus(Example(text, 0, 1.0) for text in sample)
    older = job.defaults.format_2_backbone
    backbone = job.function or backbone_for(store, plan.recipe.backbone, progress.say, older)
    embedder = embedder_for(backbone, job.corpus)
    return FrozenLabeller(embedder.name, embedder, WordTable.of(embedder), *rest)
