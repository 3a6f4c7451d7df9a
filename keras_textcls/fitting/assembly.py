"""From a corpus and a recipe to an encoder and an untrained network. No label is looked at."""

import contextlib
import math
import os
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import keras
import tensorflow as tf

from keras_textcls.fitting import sizing
from keras_textcls.fitting.corpus import Corpus
from keras_textcls.fitting.lexicon import build_lexicon
from keras_textcls.models import DenseCNN, WideNetwork
from keras_textcls.models.linear_branch import LinearBranch, table_capacity
from keras_textcls.models.recipe import NETWORK_SETTINGS, Recipe
from keras_textcls.text.encoder import TextEncoder
from keras_textcls.text.survey import Survey, most_frequent, survey_texts
from keras_textcls.text.vectors import Coverage

Architecture = str | Callable[[TextEncoder, int], keras.Model]
Vectors = str | os.PathLike[str] | None

MAX_ALPHABET = 3000


@dataclass
class Parts:
    encoder: TextEncoder
    network: keras.Model
    recipe: Recipe
    linear: LinearBranch | None
    coverage: Coverage | None


def assemble(
    corpus: Corpus,
    num_classes: int,
    architecture: Architecture,
    recipe: Recipe,
    vectors: Vectors,
    seed: int,
) -> Parts:
    survey = corpus.remembered(
        ("survey", recipe.tokenizer), lambda: survey_texts(corpus.chunks(), recipe.tokenizer)
    )
    frozen = vectors is not None and recipe.vector_use == "frozen"
    recipe = sizing.complete(recipe, survey, num_classes, frozen, corpus.multi_label)
    assert recipe.max_words and recipe.max_characters
    lexicon = build_lexicon(corpus, survey, recipe, vectors, seed)
    alphabet = recipe.alphabet or "".join(most_frequent(survey.characters, 2, MAX_ALPHABET)) or " "
    encoder = TextEncoder(
        lexicon.words, alphabet, recipe.tokenizer, recipe.max_words, recipe.max_characters
    )
    with _building(seed, recipe.mixed_precision):
        if callable(architecture):
            network = architecture(encoder, num_classes)
            lexicon.fill_own(network)
        else:
            embedding = lexicon.embedding(recipe, corpus, encoder, seed)
            network = _our_network(architecture, encoder, num_classes, recipe, embedding)
            if corpus.multi_label:
                _expect_few_labels(network.get_layer("output"))
    linear = None
    if recipe.linear_branch:
        linear = LinearBranch(_linear_capacity(survey, num_classes), num_classes, name="linear")
    return Parts(encoder, network, recipe, linear, lexicon.coverage)


def _our_network(
    architecture: str,
    encoder: TextEncoder,
    num_classes: int,
    recipe: Recipe,
    embedding: keras.layers.Layer,
) -> keras.Model:
    names = (*NETWORK_SETTINGS[architecture], "hidden_units", "embedding_dropout", "dropout")
    settings = {name: getattr(recipe, name) for name in names}
    settings |= {"embedding": embedding, "activation": None}
    size = encoder.vocabulary_size
    if architecture == "wide":
        return WideNetwork(size, num_classes, alphabet_size=encoder.alphabet_size, **settings)
    return DenseCNN(size, num_classes, max_words=encoder.max_words, **settings)


def _expect_few_labels(output: keras.layers.Dense) -> None:
    """Start near one label a text. From even odds, the features go to saying no to rare ones."""
    output.bias.assign([-math.log(output.units)] * output.units)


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
