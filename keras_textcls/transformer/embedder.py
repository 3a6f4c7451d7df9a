"""A frozen encoder from texts to vectors: a backbone of ours, or a function of the user's."""

import functools
import hashlib
import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_textcls.data import import_extra
from keras_textcls.layers import cpu_kernels
from keras_textcls.text import cache
from keras_textcls.text.corpus import Corpus
from keras_textcls.transformer.hub import Say
from keras_textcls.transformer.loading import backbone_for
from keras_textcls.transformer.network import FROZEN, Backbone, pooler, transformer_network
from keras_textcls.transformer.passes import (
    AT_ONCE,
    Track,
    cores,
    side_by_side,
    sorted_groups,
    traced,
    unpadded_groups,
)
from keras_textcls.transformer.pieces import PieceEncoder
from keras_textcls.transformer.vector_cache import VectorCache

EmbeddingFunction = Callable[[list[str]], Any]
Chunks = tuple[list[np.ndarray], Iterator[np.ndarray]]
"""The places of some texts in groups, and each group's vectors as they are computed."""

NARROWEST_IN_8_BITS = 128
WORD_BLOCKS = 6
"""Of a backbone, for a word alone. Later blocks cost as much, and make its vector no better."""
WRITE_EVERY = 2000
FUNCTION_CHUNK = 128
FOR_BLANK = "-"
"""Is encoded in the place of a blank text, which embedding services reject."""
PROBES = (
    "I was charged twice for the same order.",
    "What a WONDERFUL film, and how badly it ends!",
    "¿Dónde está mi paquete? 包裹在哪里 42",
    " ".join(f"On day {day} the team met again." for day in range(40)),
)
"""A function is known by its vectors for these texts. The last shows where it cuts a long one."""


class Embedder(ABC):
    """Gives each text a vector, and computes it only if no call or earlier run has done so.

    Attributes:
        name: For the user to read: the hub name, the folder, or the function's name.
        identity: A hash that differs between encoders which give different vectors.
        width: Of a vector.
        backbone: What it runs, unless that is a function.
    """

    name: str
    identity: str
    width: int
    backbone: Backbone | None = None

    def __init__(self, uses_disk: bool = True) -> None:
        self._known: dict[str, np.ndarray] = {}
        self._disk = VectorCache(self.identity) if uses_disk else None

    def __call__(self, texts: Sequence[str], track: Track | None = None) -> np.ndarray:
        """A float32 array of `(texts, width)`.

        Args:
            track: Wraps the chunks that have to be computed, given their number. They come in a
                shuffled order, so the first ones tell how long the rest will take.
        """
        texts = [text if text.strip() else FOR_BLANK for text in texts]
        missing = [text for text in dict.fromkeys(texts) if text not in self._known]
        if missing and self._disk:
            self._known |= self._disk.read(missing)
        if missing := [text for text in missing if text not in self._known]:
            self._compute(missing, track)
        return np.array([self._known[text] for text in texts], np.float32).reshape(-1, self.width)

    def word_vectors(self, words: Sequence[str]) -> list[np.ndarray]:
        """One or more kinds of vector for each word, from which a `WordTable` is made."""
        return [self(words)]

    def whole_words(self) -> list[str]:
        """The words of the encoder's own vocabulary, where that is known."""
        return []

    @abstractmethod
    def _chunks(self, texts: list[str]) -> Chunks: ...

    def _compute(self, texts: list[str], track: Track | None) -> None:
        """What is done is stored as it goes, so that an interrupted run loses nothing."""
        groups, results = self._chunks(texts)
        fresh: dict[str, np.ndarray] = {}
        try:
            for vectors, places in zip(
                track(results, len(groups)) if track else results, groups, strict=True
            ):
                fresh.update(zip((texts[place] for place in places), vectors, strict=True))
                if len(fresh) >= WRITE_EVERY:
                    self._store(fresh)
                    fresh = {}
        finally:
            self._store(fresh)

    def _store(self, vectors: dict[str, np.ndarray]) -> None:
        self._known |= vectors
        if vectors and self._disk:
            self._disk.write(vectors)


class BackboneEmbedder(Embedder):
    """Runs a backbone, with its own prefix, pooling and dense layers.

    Args:
        max_words: The pieces that it reads of a text. By default 256, and 512 on a GPU.
        exact: Run the very network that a saved model holds. Otherwise a CPU runs all but the
            smallest backbones in ONNX Runtime, and in 8 bits where those are accurate enough.
    """

    backbone: Backbone

    def __init__(
        self, backbone: Backbone, max_words: int | None = None, exact: bool = False
    ) -> None:
        self.backbone, self.name, self.width = backbone, backbone.name, backbone.output_width
        on_cpu = cpu_kernels.enabled()
        self.max_words = min(max_words or (256 if on_cpu else 512), len(backbone.positions[0]))
        self.exact = exact or not on_cpu or backbone.width < NARROWEST_IN_8_BITS
        self.identity = _digest([backbone.digest, self.max_words, 32 if self.exact else 8])
        super().__init__()

    def word_vectors(self, words: Sequence[str]) -> list[np.ndarray]:
        """What the backbone makes of each word with no prefix, and its pieces' mean vector."""
        bare = self._for_words
        return [bare(words), bare._encoder.piece_means(words, self.backbone.tokens)]

    def whole_words(self) -> list[str]:
        return self._for_words._encoder.whole_words()

    @functools.cached_property
    def _for_words(self) -> "BackboneEmbedder":
        backbone = self.backbone
        if len(backbone.blocks) > WORD_BLOCKS and not backbone.format_2:
            backbone = backbone.first_blocks(WORD_BLOCKS)
        return BackboneEmbedder(backbone.without_prefix(), 128, self.exact)

    @functools.cached_property
    def _encoder(self) -> PieceEncoder:
        return PieceEncoder(self.backbone.pieces, self.max_words)

    @functools.cached_property
    def _run(self) -> Callable[[np.ndarray], np.ndarray]:
        if not self.exact:
            ids, lengths = self._encoder.padded_ids(PROBES)
            probes = [row[None, :length] for row, length in zip(ids, lengths, strict=True)]
            cpu_encoder = import_extra("keras_textcls.transformer.cpu_encoder", "pretrained")
            return cpu_encoder.fastest_faithful(self.backbone, probes)
        network = transformer_network(self.backbone, 1, tuned_layers=0)
        frozen, pool = network.get_layer(FROZEN), pooler(network)
        return traced(lambda ids: pool(frozen(ids)), tf.TensorSpec([None, None], tf.int32))

    def _chunks(self, texts: list[str]) -> Chunks:
        (ids, lengths), run = self._encoder.padded_ids(texts), self._run
        grouped, at_once = (sorted_groups, AT_ONCE) if self.exact else (unpadded_groups, cores())
        groups = _shuffled(grouped(lengths))
        return groups, side_by_side(lambda x: run(ids[x, : lengths[x].max()]), groups, at_once)


class FunctionEmbedder(Embedder):
    """Calls a function from a list of texts to their vectors, and checks its answers."""

    def __init__(self, function: EmbeddingFunction) -> None:
        self._function, self.name, self.width = function, function_name(function), 0
        probes = self._ask(list(PROBES))
        self.width, self.identity = probes.shape[1], _signature(probes)
        # If it cannot tell the probes apart, they cannot tell it from other functions either.
        super().__init__(uses_disk=len(np.unique(probes, axis=0)) == len(PROBES))

    def _chunks(self, texts: list[str]) -> Chunks:
        order = np.argsort([len(text) for text in texts], kind="stable")
        groups = _shuffled(np.array_split(order, -(-len(texts) // FUNCTION_CHUNK)))
        return groups, (self._ask([texts[place] for place in places]) for places in groups)

    def _ask(self, texts: list[str]) -> np.ndarray:
        answer = self._function(list(texts))
        try:
            vectors = np.array(_as_numbers(answer), np.float32)
        except (ValueError, TypeError):
            shown = " ".join(repr(answer)[:200].split())
            raise self._refusal(f"{shown:.60}, which is no table of numbers") from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise self._refusal(f"the shape {vectors.shape} for {len(texts)} texts")
        if self.width not in (0, vectors.shape[1]):
            raise self._refusal(f"vectors of {self.width} numbers, and then of {vectors.shape[1]}")
        if not (finite := np.isfinite(vectors).all(1)).all():
            raise self._refusal(f"NaN or infinity for the text {texts[finite.argmin()]!r:.60}")
        return vectors

    def _refusal(self, what: str) -> ValueError:
        return ValueError(
            f"The backbone {self.name} gave {what}. It should give one vector for each text of a "
            "list, all of the same length."
        )


def embedder_for(
    backbone: str | Backbone | EmbeddingFunction | None,
    corpus: Corpus,
    say: Say = lambda line: None,
) -> Embedder:
    """`None` or `"auto"` picks a backbone by the corpus's texts. A corpus makes each only once."""
    if callable(backbone):
        # A bound method is a new object each time, and not every callable can be hashed.
        owner = getattr(backbone, "__self__", backbone)
        key = ("embedder", id(owner), id(getattr(backbone, "__func__", backbone)))
        return cache.per_store(corpus, key, lambda: FunctionEmbedder(backbone))
    loaded = backbone if isinstance(backbone, Backbone) else backbone_for(corpus, backbone, say)
    return cache.per_store(
        corpus, ("embedder", loaded), lambda: BackboneEmbedder(loaded, exact=loaded.format_2)
    )


def function_name(function: EmbeddingFunction) -> str:
    """Such as `embed` or `SentenceTransformer.encode`."""
    function = getattr(function, "func", function)  # of a functools.partial
    name = getattr(function, "__name__", type(function).__name__)
    return f"{type(function.__self__).__name__}.{name}" if inspect.ismethod(function) else name


def _as_numbers(answer: Any) -> Any:
    if hasattr(answer, "detach"):  # a PyTorch tensor, on any device and in any precision
        return answer.detach().float().cpu().numpy()
    if hasattr(answer, "toarray"):  # a sparse matrix
        return answer.toarray()
    if isinstance(answer, list | tuple | Iterator):
        return [_as_numbers(row) if hasattr(row, "detach") else row for row in answer]
    return answer


def _signature(probes: np.ndarray) -> str:
    """A hash of a few rounded projections, which a change in the last bits seldom alters."""
    values = probes.ravel().astype(np.float64)
    size = float(np.linalg.norm(values)) or 1.0
    directions = np.sin(np.outer(np.arange(1, 17), np.arange(1, len(values) + 1) ** 2))
    projections = np.rint(directions @ values / size * 1000).astype(int)
    return _digest([probes.shape, f"{size:.3g}", projections.tolist()])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _shuffled(groups: Iterable[np.ndarray]) -> list[np.ndarray]:
    listed = list(groups)
    return [listed[place] for place in np.random.default_rng(0).permutation(len(listed))]
