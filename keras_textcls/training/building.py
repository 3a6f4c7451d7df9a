"""The stage that builds the untrained model."""

import json

import keras

from keras_textcls.classifier import TextClassifier, steps
from keras_textcls.classifier.stopping import SoftF1
from keras_textcls.classifier.strategies import in_scope
from keras_textcls.models.architectures import find_architecture
from keras_textcls.models.assembly import assemble
from keras_textcls.models.balance import is_skewed
from keras_textcls.models.copying import plain_copy
from keras_textcls.models.lexicon import PRETRAINED_VECTORS
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Plan
from keras_textcls.training.progress import Progress
from keras_textcls.transformer.loading import backbone_for
from keras_textcls.transformer.word_table import WordTable


def build(job: Job, plan: Plan, progress: Progress) -> TextClassifier:
    """Compiled, and with its optimiser's variables, so that a snapshot of it is whole."""
    wants_table = plan.vectors == PRETRAINED_VECTORS
    if job.function is None and (wants_table or find_architecture(job.architecture).has_backbone):
        older = job.defaults.format_2_backbone  # Loaded here, a backbone reports its download.
        backbone_for(plan.everything, plan.recipe.backbone, progress.say, older)
    if wants_table or isinstance(plan.vectors, WordTable):
        progress.say("Making the word table from the transformer.")
    with in_scope(job.strategy):
        parts = assemble(
            plan.everything,
            job.architecture,
            plan.recipe,
            plan.vectors,
            job.seed,
            job.defaults.complete,
            job.defaults.linear_by_word,
            function=job.function,
            format_2_backbone=job.defaults.format_2_backbone,
        )
        model = TextClassifier(**parts)
    if callable(job.architecture):
        _check_saveable(model)
    rows = plan.everything.rows_by_class(model.class_names)
    watched = model.recipe.class_balance and is_skewed(rows, rows.sum(), model.multi_label)
    with in_scope(job.strategy):
        more = [SoftF1(model.num_classes)] if watched else []
    model.compile_from_recipe("agreement" if plan.by_agreement else "accuracy", *more)
    steps.build_state(model)
    return model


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
