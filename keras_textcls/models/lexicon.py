"""The vocabulary, and the embedding that goes with it."""

import os
import warnings
from collections import Counter
from dataclasses import dataclass, field

import keras
import numpy as np

from keras_textcls.layers import WordEmbedding
from keras_textcls.models.recipe import Recipe
from keras_textcls.text import cache
from keras_textcls.text import vectors as word_vectors
from keras_textcls.text.cooccurrence import cooccurrence_vectors
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.disclosure import is_code
from keras_textcls.text.encoder import RESERVED_IDS, TextEncoder
from keras_textcls.text.survey import Survey, most_frequent
from keras_textcls.text.vocabulary import alphabet_of, divide_words
from keras_textcls.transformer.word_table import WordTable

MAX_WANTED_VECTORS = 150_000
LOW_COVERAGE = 0.5
PRETRAINED_VECTORS = "pretrained"

Vectors = str | os.PathLike[str] | None


@dataclass
class Lexicon:
    """The words that the network knows.

    Attributes:
        words: In the order of their ids.
        trained: How many of the first words are frequent in the texts.
        fingerprints: Of the last words, which a saved model must not spell out.
    """

    words: list[str]
    trained: int
    vectors: dict[str, np.ndarray]
    coverage: word_vectors.Coverage | None
    fingerprints: list[int] = field(default_factory=list)

    def encoder(self, survey: Survey, recipe: Recipe) -> TextEncoder:
        assert recipe.max_words and recipe.max_characters
        spelled = self.words[: len(self.words) - len(self.fingerprints)]
        min_messages = recipe.min_messages or 1
        return TextEncoder(
            spelled,
            recipe.alphabet or alphabet_of(survey, spelled, min_messages),
            recipe.tokenizer,
            recipe.max_words,
            recipe.max_characters,
            max_bytes=recipe.max_bytes,
            fingerprints=self.fingerprints,
            min_messages=min_messages,
        )

    def embedding(
        self, recipe: Recipe, corpus: Corpus, encoder: TextEncoder, seed: int
    ) -> WordEmbedding:
        use = recipe.vector_use if self.vectors else None
        width = len(next(iter(self.vectors.values()), ()))
        learned, frozen = {
            None: (recipe.embedding_dim, 0),
            "tuned": (width, 0),
            "frozen": (0, width),
            "both": (max(recipe.embedding_dim // 4, 1), width),
        }[use]
        layer = WordEmbedding(
            len(self.words) + RESERVED_IDS,
            learned,
            frozen,
            self.trained + RESERVED_IDS if use == "both" else None,
            recipe.word_dropout or 0.0,
            name="embedding",
        )
        layer.build(None)
        if use:
            self._fill(layer.tables["frozen" if frozen else "learned"], recipe.standardize_vectors)
        if recipe.cooccurrence and use in (None, "both"):
            table = layer.tables["learned"]
            start = cache.per_rows(
                corpus,
                ("cooccurrence", *encoder.settings().values(), *table.shape, seed),
                lambda: _from_cooccurrence(corpus, encoder, table.shape, seed),
            )
            table.assign(np.where(start.any(1, keepdims=True), start, table.numpy()))
        return layer

    def fill_own(self, network: keras.Model) -> None:
        """Put the vectors into a researcher's own network."""
        if not self.vectors:
            return
        shape = (len(self.words) + RESERVED_IDS, len(next(iter(self.vectors.values()))))
        tables = [weight for weight in network.weights if tuple(weight.shape) == shape]
        if not tables:
            raise ValueError(
                "The network has no table for the word vectors; give it an "
                f"Embedding(encoder.vocabulary_size, {shape[1]})."
            )
        self._fill(tables[0], standardize=False)

    def _fill(self, table: keras.Variable, standardize: bool) -> None:
        """A word with no vector keeps its small random one, or gets zeros with `standardize`."""
        rows = [row for row, word in enumerate(self.words, RESERVED_IDS) if word in self.vectors]
        known = np.stack([self.vectors[self.words[row - RESERVED_IDS]] for row in rows])
        if standardize:  # so that one learning rate suits vectors from any source
            known -= known.mean(0)
            known /= np.linalg.norm(known, axis=1, keepdims=True) + 1e-6
        values = np.zeros(table.shape, np.float32) if standardize else table.numpy()
        values[rows] = known
        table.assign(values)


def _from_cooccurrence(
    corpus: Corpus, encoder: TextEncoder, shape: tuple[int, int], seed: int
) -> np.ndarray:
    ids = cache.encoded(corpus, encoder, ["word_ids"])["word_ids"]
    rows = np.random.default_rng(seed).permutation(corpus.rows)
    parts = np.array_split(rows, 1 + ids.lengths(rows).sum() // 200_000)
    batches = (ids.padded(part, len(part)) for part in parts)
    return cooccurrence_vectors(batches, *shape, seed)


def build_lexicon(
    corpus: Corpus, survey: Survey, recipe: Recipe, source: Vectors | WordTable, seed: int
) -> Lexicon:
    words = most_frequent(survey.words, recipe.min_count, recipe.max_vocabulary)
    vectors, coverage = {}, None
    if source is not None:
        vectors = _vectors(corpus, survey, recipe, source, words, seed)
        coverage = word_vectors.coverage(vectors, survey.words)
        if coverage.tokens < LOW_COVERAGE and source != word_vectors.WORD2VEC:
            warnings.warn(f"The {coverage}. Is {source} in the texts' language?", stacklevel=2)
    known, min_messages = list(dict.fromkeys([*words, *vectors])), recipe.min_messages or 1
    spelled, hidden = divide_words(corpus, known, recipe.tokenizer, min_messages)
    known = [*spelled, *hidden.values()]
    if min_messages > 1 and isinstance(source, WordTable):  # A code's vector would tell its pieces.
        vectors = {word: x for word, x in vectors.items() if not is_code(word)}
    vectors = {word: vectors[word] for word in known if word in vectors}
    return Lexicon(known, len(set(words).intersection(spelled)), vectors, coverage, list(hidden))


def _vectors(
    corpus: Corpus,
    survey: Survey,
    recipe: Recipe,
    source: str | os.PathLike[str] | WordTable,
    words: list[str],
    seed: int,
) -> dict[str, np.ndarray]:
    if isinstance(source, WordTable):
        settings = recipe.tokenizer, recipe.frequent_vectors
        return cache.per_rows(
            corpus, (source, *settings), lambda: source.vectors(survey, *settings)
        )
    if source == word_vectors.WORD2VEC:
        counts = {word: survey.words[word] for word in words}
        return cache.per_rows(
            corpus,
            (source, recipe.tokenizer, len(words), recipe.embedding_dim, seed),
            lambda: word_vectors.train_word2vec(
                corpus.chunks, recipe.tokenizer, counts, recipe.embedding_dim, seed
            ),
        )
    path = word_vectors.find_vectors(source)
    wanted = Counter(dict(survey.words.most_common(MAX_WANTED_VECTORS)))
    return cache.per_rows(
        corpus,
        (path, recipe.tokenizer, recipe.frequent_vectors),
        lambda: word_vectors.read_vectors(path, recipe.tokenizer, wanted, recipe.frequent_vectors),
    )
