"""Word vectors for a vocabulary: from a file, or pretrained on the texts at hand."""

import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.data import VECTOR_NAMES, fetch_vectors
from keras_textcls.data.extras import import_extra
from keras_textcls.text.corpus import chunked
from keras_textcls.text.encoder import RESERVED_IDS, TextEncoder
from keras_textcls.text.vector_files import VectorFile

WORD2VEC = "word2vec"
_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Coverage:
    """The share of the texts' distinct words, and of their running words, that have a vector."""

    words: float
    tokens: float

    def __str__(self) -> str:
        return f"vectors cover {self.tokens:.1%} of the text and {self.words:.1%} of its words"


def coverage(vectors: dict[str, np.ndarray], counts: Counter[str]) -> Coverage:
    found = [count for word, count in counts.items() if word in vectors]
    return Coverage(len(found) / max(len(counts), 1), sum(found) / max(counts.total(), 1))


def find_vectors(name: str | os.PathLike[str]) -> Path:
    """The file that a path, or a name such as `glove`, stands for."""
    if Path(name).is_file():
        return Path(name)
    if name in VECTOR_NAMES:
        return fetch_vectors(str(name))
    raise FileNotFoundError(
        f"There is no file of word vectors at {name}. Give a file, {WORD2VEC}, pretrained, or "
        f"one of {', '.join(VECTOR_NAMES)}."
    )


def read_vectors(
    path: Path, tokenizer: str, wanted: Counter[str], frequent: int
) -> dict[str, np.ndarray]:
    """The vectors of the wanted words, and of the file's first `frequent` usable words.

    Words are normalised as texts are. Of several forms of one word the first wins, since these
    files list words by frequency. Entries that the tokenizer would split are of no use.
    """
    file = VectorFile(path)
    vectors: dict[str, np.ndarray] = {}
    for word, _, row in _single_words(file, TextEncoder(tokenizer=tokenizer)):
        if word not in vectors and (len(vectors) < frequent or word in wanted):
            vectors[word] = file.parse(*row)
    return vectors


def vector_table(encoder: TextEncoder, source: str | os.PathLike[str]) -> np.ndarray:
    """A row for each of the encoder's word ids, which is zeros where the file has no vector."""
    file = VectorFile(find_vectors(source))
    vectors: dict[int, np.ndarray] = {}
    for _, number, row in _single_words(file, encoder):
        if number >= RESERVED_IDS and number not in vectors:
            vectors[number] = file.parse(*row)
    if not vectors:
        raise ValueError(f"{source} has none of the encoder's words; has adapt been called?")
    table = np.zeros((encoder.vocabulary_size, len(next(iter(vectors.values())))), np.float32)
    table[list(vectors)] = list(vectors.values())
    return table


def _single_words(file: VectorFile, encoder: TextEncoder) -> Iterator[tuple[str, int, Any]]:
    """For each row that is one word to the encoder: that word, normalised, its id, and the row."""
    for chunk in chunked(file, _CHUNK_ROWS):
        ids, words = encoder.encode([word for word, _ in chunk], ["word_ids"], whole=True)
        for parts, found, row in zip(
            words.to_list(), ids["word_ids"].to_list(), chunk, strict=True
        ):
            if len(parts) == 1:
                yield parts[0].decode(), found[0], row


def train_word2vec(
    chunks: Callable[[], Iterable[Sequence[bytes]]],
    tokenizer: str,
    counts: dict[str, int],
    width: int,
    seed: int,
) -> dict[str, np.ndarray]:
    """Skip-gram vectors for the counted words; `chunks` reads the texts afresh each time."""
    gensim = import_extra("gensim.models", "word2vec")
    encoder = TextEncoder(tokenizer=tokenizer, max_words=3000)

    class Sentences:
        def __iter__(self) -> Iterator[list[str]]:
            for chunk in chunks():
                for words in encoder.tokenize(chunk).to_list():
                    yield [word.decode() for word in words]

    if not counts:
        return {}
    # One worker and a stable hash, so that a seed gives the same vectors twice.
    model = gensim.Word2Vec(
        vector_size=width,
        sg=1,
        min_count=1,
        workers=1,
        seed=seed,
        hashfxn=lambda word: zlib.crc32(word.encode()),
    )
    model.build_vocab_from_freq(counts)
    total = sum(counts.values())
    epochs = int(np.clip(10_000_000 // total, 1, 10))
    model.train(Sentences(), total_words=total, epochs=epochs)
    return {word: model.wv[word] for word in counts}
