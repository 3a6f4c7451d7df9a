"""From a corpus and a recipe to an encoder and an untrained network. No label is looked at."""

import contextlib
import dataclasses
import random
from collections.abc import Callable, Iterator
from typing import Any

import keras
import tensorflow as tf

from keras_textcls.layers import cpu_kernels
from keras_textcls.models import sizing
from keras_textcls.models.architecture import Blueprint
from keras_textcls.models.architectures import OWN, ArchitectureLike, find_architecture
from keras_textcls.models.facts import Facts
from keras_textcls.models.lexicon import PRETRAINED_VECTORS, Lexicon, Vectors, build_lexicon
from keras_textcls.models.linear_branch import LinearBranch, table_capacity
from keras_textcls.models.recipe import Recipe
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.survey import Survey
from keras_textcls.text.vocabulary import survey_of
from keras_textcls.transformer.embedder import EmbeddingFunction, embedder_for, function_name
from keras_textcls.transformer.loading import backbone_for
from keras_textcls.transformer.pieces import PieceEncoder
from keras_textcls.transformer.word_table import WordTable


def assemble(
    corpus: Corpus,
    architecture: ArchitectureLike,
    recipe: Recipe,
    vectors: Vectors | WordTable,
    seed: int,
    complete: Callable[..., Recipe] = sizing.complete,
    linear_by_word: bool = True,
    *,
    function: EmbeddingFunction | None = None,
    format_2_backbone: bool = False,
) -> dict[str, Any]:
    """The arguments of a `TextClassifier`. `complete` picks the sizes that the recipe leaves.

    Args:
        function: What `pop_function` took out of the settings.
        format_2_backbone: Use the backbone as a checkpoint or a sweep of that format did.
    """
    names, chosen = corpus.class_names(), find_architecture(architecture)
    corpus, backbone = corpus.natural(), None
    survey = survey_of(corpus, recipe.tokenizer)
    if function is None and (chosen.has_backbone or vectors == PRETRAINED_VECTORS):
        backbone = backbone_for(corpus, recipe.backbone, format_2=format_2_backbone)
    if chosen.has_backbone:
        assert backbone is not None, "pop_function refuses a function for this architecture"
        if vectors is not None:
            raise ValueError(f"The {chosen.name} architecture has its own vectors; give no others.")
        recipe = sizing.complete_for_backbone(recipe, survey, backbone, not cpu_kernels.enabled())
        lexicon = Lexicon([], 0, {}, None)
        encoder: TextEncoder = PieceEncoder(
            backbone.pieces,
            recipe.max_words or 0,
            recipe.tokenizer,
            max_bytes=recipe.max_bytes,
            min_messages=recipe.min_messages or 1,
        )
    else:
        if vectors == PRETRAINED_VECTORS:
            embedder = embedder_for(function or backbone, corpus)
            vectors, recipe = WordTable.of(embedder), recipe.replace(backbone=embedder.name)
        frozen = vectors is not None and recipe.vector_use == "frozen"
        recipe = complete(recipe, survey, len(names), frozen, corpus.multi_label)
        lexicon = build_lexicon(corpus, survey, recipe, vectors, seed)
        encoder = lexicon.encoder(survey, recipe)

    def embedding() -> keras.layers.Layer:
        return lexicon.embedding(recipe, corpus, encoder, seed)

    with _building(seed, recipe.mixed_precision):
        network = chosen.build(
            Blueprint(encoder, len(names), corpus.multi_label, recipe, embedding, backbone)
        )
    if chosen.name == OWN:
        lexicon.fill_own(network)
    linear = None
    if recipe.linear_branch:
        capacity = _linear_capacity(survey, len(names))
        linear = LinearBranch(capacity, len(names), by_word=linear_by_word, name="linear")
    label = corpus.columns.label
    facts = Facts({})
    facts.seed, facts.text_columns = seed, list(corpus.columns.texts)
    facts.label_column = list(label) if isinstance(label, tuple) else label
    source = vectors.backbone if isinstance(vectors, WordTable) else backbone
    if source and source.commit:
        facts.backbone_commit = source.commit
    if lexicon.coverage:
        facts.vector_coverage = dataclasses.asdict(lexicon.coverage)
    return {
        "encoder": encoder,
        "network": network,
        "class_names": names,
        "recipe": recipe,
        "multi_label": corpus.multi_label,
        "linear": linear,
        "metadata": vars(facts),
    }


def pop_function(
    settings: dict[str, Any], architecture: ArchitectureLike
) -> EmbeddingFunction | None:
    """Return the setting `backbone` if it is a function, and leave its name in its place."""
    if not callable(function := settings.get("backbone")):
        return None
    settings["backbone"] = name = function_name(function)
    if (chosen := find_architecture(architecture)).has_backbone:
        raise ValueError(
            f"The {chosen.name} architecture holds its backbone's weights, and the function {name} "
            'has none to give; name a model or a folder, or use it with teacher="auto".'
        )
    return function


def _linear_capacity(survey: Survey, num_classes: int) -> int:
    """About as many n-grams as can occur twice in these texts, within the table's budget."""
    estimate = 2 * sum(map(len, survey.words)) + survey.total_words // 4
    return min(table_capacity(num_classes), estimate + 1000)


@contextlib.contextmanager
def _building(seed: int, mixed_precision: bool) -> Iterator[None]:
    """Keras seeds new layers from `random`. Leave it, and the dtype policy, as they were."""
    state, policy = random.getstate(), keras.config.dtype_policy()
    random.seed(seed)
    if mixed_precision:
        on_gpu = tf.config.get_visible_devices("GPU")
        keras.config.set_dtype_policy("mixed_float16" if on_gpu else "mixed_bfloat16")
    try:
        yield
    finally:
        random.setstate(state)
        keras.config.set_dtype_policy(policy)
