"""Training on a user's `tf.data` pipeline, with its own batches, order and changes to the texts."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from keras_textcls.text.corpus import Corpus
from keras_textcls.text.inputs import DatasetRows, check_ends, dataset_elements, is_batched

ROWS_AT_ONCE = 50_000
"""With `steps_per_epoch`, so many rows are read at a time. The linear branch learns the first."""
READ_ONCE = (
    "With validation_split or sample_weight, the dataset is read once and batched afresh. To keep "
    "its pipeline, give validation_data, and let it yield (text, label, weight)."
)


class Pipeline:
    """Reads a dataset one pass at a time, so that each epoch sees what the pipeline gives then.

    With `steps_per_epoch` the dataset may have no end, so a pass stops at `ROWS_AT_ONCE` rows or at
    the last step, and the next goes on from there.

    Args:
        batch_size: For a dataset that has no batches of its own.

    Attributes:
        sizes: Of the last pass's batches, or `None` if the dataset has no batches.
    """

    def __init__(
        self, dataset: tf.data.Dataset, batch_size: int, steps: int | None, epochs: int
    ) -> None:
        if not steps:
            check_ends(dataset)
        self.dataset, self.sizes = dataset, [0] if is_batched(dataset) else None
        self._elements: Iterator[Any] = iter(())
        self._passes = epochs
        self._wanted = steps * epochs * (1 if self.sizes else batch_size) if steps else None

    @property
    def is_done(self) -> bool:
        """Whether it has given all that the training needs."""
        return self._passes <= 0 if self._wanted is None else self._wanted <= 0

    def next_pass(self) -> DatasetRows:
        return DatasetRows(self._rows())

    def distinct(self, corpus: Corpus) -> Corpus:
        """Each row once, where `repeat` may have copied them all."""
        if self._wanted is None:
            return corpus
        both = np.stack([corpus.groups, corpus.label_ids.astype(np.uint64)])[:, corpus.rows]
        return corpus.take(corpus.rows[np.sort(np.unique(both, axis=1, return_index=True)[1])])

    def _rows(self) -> Iterator[Any]:
        sizes, count = [], 0
        going_on = list(itertools.islice(self._elements, 1))
        self._elements = self._elements if going_on else dataset_elements(self.dataset)
        for rows in filter(None, itertools.chain(going_on, self._elements)):
            yield from rows
            sizes.append(len(rows))
            count += len(rows)
            if self._wanted is not None:
                self._wanted -= 1
                if self._wanted <= 0 or count >= ROWS_AT_ONCE:
                    break
        self._passes, self.sizes = self._passes - 1, self.sizes and sizes


def first_steps(rows: Any, steps: int | None) -> tuple[Any, int | None]:
    """A dataset's own batches count as steps. Gives the rows, and the steps still to be counted."""
    if steps and isinstance(rows, tf.data.Dataset) and is_batched(rows):
        return rows.take(steps), None
    return rows, steps
