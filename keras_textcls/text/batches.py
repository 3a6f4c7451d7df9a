"""Batches of ids, targets and weights, grouped by length and dealt out to the replicas."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from keras_textcls.layers.word_embedding import UNKNOWN_ID
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.ragged_file import RaggedFile

Batch = tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]


class Batches:
    """Plans each epoch from the seed alone, so every worker makes the same plan and takes its part.

    A batch's features are its ids, whatever `extras` look up for its rows, and `real`. Each replica
    gets the same number of rows; `real` is 0 for the fillers that this takes, and otherwise the
    factor that makes the replicas' mean losses add up to the mean over the real rows. Its targets
    are always a row of probabilities for each text.

    Attributes:
        never_empty: Give an empty text, and a filler, one unknown word. A network that averages
            over a text's words would otherwise divide by zero.
        longest: For each kind of ids, the most that a text has. Where it is given, a batch is
            padded to one of a few lengths up to that, since cuDNN tunes itself for each new shape.
        crop: If it is above 0, each epoch reads this many words of a longer text, from a new place.
        given: The rows of each batch, where the user's pipeline has chosen them.
        following: Gives the batches of the next epoch, where those are of other rows.
    """

    def __init__(
        self,
        corpus: Corpus,
        ids: dict[str, RaggedFile],
        class_names: Sequence[Any],
        batch_size: int,
        seed: int | None,
    ) -> None:
        if not isinstance(batch_size, int | np.integer) or batch_size < 1:
            raise ValueError(f"batch_size must be a whole number, at least 1, not {batch_size}.")
        self.corpus = corpus
        self.ids = ids
        self.targets = corpus.target_rows(class_names)
        self.batch_size = batch_size
        self.seed = seed
        self.never_empty = False
        self.extras: dict[str, Callable[[np.ndarray], np.ndarray]] = {}
        self.first_epoch = 0
        self.longest: dict[str, int] = {}
        self.crop = 0
        self.given: list[np.ndarray] = []
        self.following: Callable[[Batches], Batches] = lambda batches: batches

    def __len__(self) -> int:
        return len(self.given) or -(-len(self.corpus) // self.batch_size)

    def plan(self, epoch: int) -> list[np.ndarray]:
        """The rows of each batch. Without a seed, in the corpus's order."""
        if self.given:
            return self.given
        rows = self.corpus.rows
        starts = np.arange(0, len(rows), self.batch_size)
        if self.seed is not None:
            random = np.random.default_rng([self.seed, epoch])
            # Noise mixes neighbouring lengths: length often goes with the class, and batches of
            # one exact length would skew the batch statistics and be the same every epoch.
            lengths = self.lengths(rows) * random.uniform(0.85, 1.15, len(rows))
            rows = rows[np.argsort(lengths + random.uniform(0, 4, len(rows)))]
            starts = random.permutation(starts)
        return [rows[start : start + self.batch_size] for start in starts]

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        """In words; for a network that reads characters, which cost more, in fifths of those."""
        if "char_ids" in self.ids:
            return self.ids["char_ids"].lengths(rows) / 5
        return self.ids["word_ids"].lengths(rows).clip(0, self.crop or None)

    def batch(self, rows: np.ndarray, replica: int = 0, replicas: int = 1, epoch: int = 0) -> Batch:
        height = -(-len(rows) // replicas)
        own = rows[replica::replicas]
        filled = np.concatenate([own, rows[:1].repeat(height - len(own))])
        real = np.float32(height * replicas / len(rows)) * (np.arange(height) < len(own))
        features = {name: file.padded(own, height) for name, file in self.ids.items()}
        for name, most in self.longest.items():
            length = self.ids[name].lengths(rows).max(initial=1)  # the same on every replica
            more = min(rounded_length(length), most) - features[name].shape[1]
            features[name] = np.pad(features[name], [(0, 0), (0, more)])
        if self.crop and "word_ids" in features:
            draws = np.random.default_rng([self.seed or 0, epoch, rows[0]]).random(height)
            features["word_ids"] = _cropped(features["word_ids"], self.crop, draws)
        for ids in features.values() if self.never_empty else ():
            ids[ids[:, 0] == 0, 0] = UNKNOWN_ID
        features |= {name: look_up(filled) for name, look_up in self.extras.items()}
        return features | {"real": real}, self.targets(filled), self.corpus.weights[filled]

    def dataset(self, strategy: tf.distribute.Strategy, endless: bool) -> Any:
        """One epoch, or epoch after epoch from `first_epoch`, as read when iteration starts."""
        signature = tf.nest.map_structure(_spec, self.batch(self.corpus.rows[:1]))
        for name in {*self.ids, "states"}.intersection(signature[0]):  # these vary in length too
            spec = signature[0][name]
            signature[0][name] = tf.TensorSpec((None, None, *spec.shape[2:]), spec.dtype)

        def for_worker(context: tf.distribute.InputContext) -> tf.data.Dataset:
            replicas = context.num_replicas_in_sync
            local = replicas // context.num_input_pipelines
            first = context.input_pipeline_id * local

            def generate() -> Iterator[Batch]:
                batches = self
                for epoch in itertools.count(self.first_epoch):
                    for rows in batches.plan(epoch):
                        for replica in range(first, first + local):
                            yield batches.batch(rows, replica, replicas, epoch)
                    batches = self.following(batches)

            if endless:
                dataset = tf.data.Dataset.from_generator(generate, output_signature=signature)
                count = tf.data.INFINITE_CARDINALITY
                dataset = dataset.apply(tf.data.experimental.assert_cardinality(count))
            else:
                parts = itertools.product(self.plan(0), range(first, first + local))
                calls = [functools.partial(self.batch, rows, n, replicas) for rows, n in parts]
                dataset = _of_calls(calls, signature)
            # There is nothing to tune, and closing an iterator can wait out the tuner's sleep,
            # which grows to a minute.
            options = tf.data.Options()
            options.autotune.enabled = False
            return dataset.prefetch(4).with_options(options)

        if strategy.num_replicas_in_sync == 1:
            return for_worker(tf.distribute.InputContext())
        return strategy.distribute_datasets_from_function(for_worker)


def _of_calls(calls: Sequence[Callable[[], Batch]], signature: Any) -> tf.data.Dataset:
    """Validation starts afresh in each epoch, which takes a generator three times as long."""
    specs = tf.nest.flatten(signature)

    @tf.autograph.experimental.do_not_convert
    def load(number: tf.Tensor) -> Any:
        types = [spec.dtype for spec in specs]
        parts = tf.numpy_function(lambda n: tf.nest.flatten(calls[n]()), [number], types)
        shaped = [tf.ensure_shape(x, spec.shape) for x, spec in zip(parts, specs, strict=True)]
        return tf.nest.pack_sequence_as(signature, shaped)

    return tf.data.Dataset.range(len(calls)).map(load)


def rounded_length(length: int) -> int:
    """The next of 16, 24, 32, 48, 64, 96 and so on."""
    power = 2 ** max(int(length - 1).bit_length(), 4)
    return power * 3 // 4 if 16 < length <= power * 3 // 4 else power


def _cropped(ids: np.ndarray, size: int, draws: np.ndarray) -> np.ndarray:
    """A run of words from each row. Runs at the two ends are likelier, or few would reach them."""
    lengths = np.count_nonzero(ids, 1)
    starts = np.minimum((draws * lengths).astype(int) - size // 2, lengths - size).clip(0)
    return np.take_along_axis(ids, starts[:, None] + np.arange(min(size, ids.shape[1])), 1)


def _spec(example: np.ndarray) -> tf.TensorSpec:
    return tf.TensorSpec((None, *example.shape[1:]), example.dtype)
