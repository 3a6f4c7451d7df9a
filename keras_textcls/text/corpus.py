"""Labelled texts, read once and kept on disk, so that millions can be read again in any order."""

import copy
import hashlib
import itertools
import numbers
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from keras_textcls.data import (
    Example,
    ExampleFiles,
    KnownColumns,
    check_classes,
    check_known_labels,
)
from keras_textcls.data.messages import quoted
from keras_textcls.text.label_kinds import kind_of
from keras_textcls.text.ragged_file import RaggedFile

CHUNK_ROWS = 1024

ClassWeight = Mapping[Any, float] | Sequence[float] | np.ndarray | str | None
Labels = str | int | float | Iterable[Any]
"""One label, or several."""


class Corpus:
    """Some `rows` of a store of examples. Subsets share the store.

    Every array here is indexed by a row's place in the whole store.

    Attributes:
        source: The files or the table that the rows were read from, if any.
        declared: The classes that the user named, if any. Some may have no rows.
        off_topic: The labels that mean "none of these", and so are no classes.
        chosen: For each row, whether it was picked for being hard, and not at random.
    """

    def __init__(self, examples: Iterable[Example], multi_label: bool = False) -> None:
        self.multi_label, self.kind = multi_label, kind_of(multi_label)
        self.columns = KnownColumns()
        self.source: ExampleFiles | None = None
        self.declared: list[Any] | None = None
        self.off_topic: tuple[Any, ...] = ()
        self.texts = RaggedFile(np.uint8)
        distinct: dict[Any, int] = {}
        label_ids, weights, groups = array("i"), array("f"), bytearray()
        content = hashlib.sha256()
        for chunk in chunked(examples, CHUNK_ROWS):
            raw = [example.text.encode(errors="replace") for example in chunk]
            self.texts.append(b"".join(raw), np.array([len(text) for text in raw]))
            content.update(b"\0".join(raw))
            for text, label, weight in chunk:
                label_ids.append(distinct.setdefault(label, len(distinct)))
                weights.append(weight)
                groups += group_of(text)
        self.texts.finish()
        self.labels = list(distinct)
        self.label_ids = np.asarray(label_ids)
        self.weights = np.asarray(weights)
        self.groups = np.frombuffer(groups, np.uint64)
        self.rows = np.arange(len(label_ids))
        self.chosen = np.zeros(len(label_ids), bool)
        content.update(ascii(self.labels).encode() + label_ids.tobytes() + weights.tobytes())
        self._content = content.digest()

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray) -> Self:
        subset = copy.copy(self)
        subset.rows = rows
        return subset

    def without(self, other: "Corpus") -> Self:
        """The rows whose places the other corpus does not have."""
        return self.take(self.rows[~np.isin(self.rows, other.rows)])

    def whole(self) -> Self:
        """Every row of the store."""
        return self.take(np.arange(len(self.label_ids)))

    def natural(self) -> Self:
        """The rows whose texts someone wrote: all of them, except in a `TaughtCorpus`."""
        return self

    def labelled(self) -> Self:
        """The rows whose labels are the user's: all of them, except in a `TaughtCorpus`."""
        return self

    def classes_in(self, label: Any) -> tuple[Any, ...]:
        """The classes that one of `labels` names."""
        return tuple(each for each in self.kind.named(label) if not is_among(each, self.off_topic))

    def with_off_topic(self, labels: Labels | None) -> Self:
        """The same rows, in which these labels, and no others, mean "none of these"."""
        if (given := as_labels(labels)) == self.off_topic:
            return self
        marked = copy.copy(self)
        marked.off_topic = given
        marked._content = self._content + ascii(given).encode()
        return marked

    def is_chosen(self) -> np.ndarray:
        """For each row, whether it was picked for being hard. Such rows cannot measure a model."""
        return self.chosen[self.rows]

    def is_off_topic(self) -> np.ndarray:
        """For each row, whether it has an off-topic label and no class."""
        off = [label != () and not self.classes_in(label) for label in self.labels]
        return np.array(off, bool)[self.label_ids[self.rows]]

    def renamed(self, names: Mapping[str, Any]) -> Self:
        """The same rows, in which each label that is spelled like a key has that key's value."""
        if not any(str(label) in names for label in self.class_counts()):
            return self

        def rename(label: Any) -> Any:
            if isinstance(label, tuple):
                return tuple(dict.fromkeys(map(rename, label)))
            return names.get(str(label), label)

        other, labels = copy.copy(self), list(map(rename, self.labels))
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        other.labels = list(numbers)
        other.label_ids = np.array([numbers[label] for label in labels], np.int32)[self.label_ids]
        other._content = self._content + ascii(labels).encode()
        return other

    def in_scope(self) -> Self:
        """The rows that are not off-topic."""
        return self.take(self.rows[~self.is_off_topic()]) if self.off_topic else self

    def row_numbers(self) -> np.ndarray:
        """From 1, each row's number in its source, where the rows that were skipped count too."""
        if self.source is None:
            return self.rows + 1
        return np.array([number for number, _ in self.source.places()])[self.rows]

    def fingerprint(self) -> str:
        """Changes with any text, label, weight or choice of rows."""
        return hashlib.sha256(self._content + self.rows.tobytes()).hexdigest()

    def chunks(self, size: int = CHUNK_ROWS) -> Iterator[list[bytes]]:
        for start in range(0, len(self), size):
            yield self.texts.read(self.rows[start : start + size])

    def each_text(self) -> Iterator[str]:
        return (text.decode() for chunk in self.chunks() for text in chunk)

    def class_counts(self) -> Counter[Any]:
        counts: Counter[Any] = Counter()
        uses = np.bincount(self.label_ids[self.rows], minlength=len(self.labels)).tolist()
        for label, count in zip(self.labels, uses, strict=True):
            counts.update(dict.fromkeys(self.classes_in(label), count))
        return +counts

    def class_names(self) -> list[Any]:
        """The declared classes or else these rows', sorted. Raises if they cannot be learned."""
        if (names := self.declared) is None:
            check_classes(counts := self.class_counts(), len(self))
            names = list(counts)
        return sorted(names, key=lambda name: (isinstance(name, str), name))

    def target_table(self, class_names: Sequence[Any]) -> np.ndarray:
        """For each of `labels` and each class, whether the label names that class.

        Labels match by value or else by spelling, since files hold `3` and `True` as text. A
        name that a file gives to a class number also matches a model that learned the numbers.
        """
        index: dict[Any, int] = {str(name): place for place, name in enumerate(class_names)}
        index |= {name: place for place, name in enumerate(class_names)}

        def find(label: Any) -> int | None:
            spelled = str(label).title() if isinstance(class_names[0], bool) else str(label)
            number = self.source and self.source.numbers.get(label)
            return index.get(label, index.get(spelled, index.get(number)))

        if unknown := [label for label in self.class_counts() if find(label) is None]:
            check_known_labels(unknown, class_names)
        if both := [name for name in class_names if is_among(name, self.off_topic)]:
            raise ValueError(
                f"{quoted(both[0])} is one of the model's classes, so it cannot be off-topic too. "
                "To make the model abstain on such texts, train it with off_topic (--off-topic)."
            )
        table = np.zeros((len(self.labels), len(class_names)), bool)
        for row, label in zip(table, self.labels, strict=True):
            row[[place for place in map(find, self.classes_in(label)) if place is not None]] = True
        return table

    def members(self, class_names: Sequence[Any]) -> np.ndarray:
        """For each row and class, whether the row has that class."""
        return self.target_table(class_names)[self.label_ids[self.rows]]

    def targets(self, class_names: Sequence[Any]) -> np.ndarray:
        """Each row's class index, which is `NO_CLASS` if off-topic; multi-label: 0s and 1s."""
        return self.kind.as_targets(self.target_table(class_names))[self.label_ids[self.rows]]

    def target_rows(self, class_names: Sequence[Any]) -> Callable[[np.ndarray], np.ndarray]:
        """A function from some rows to the probabilities that a network learns for them.

        Those of an off-topic row are even, so the network learns to be unsure of such texts.
        """
        table = self.target_table(class_names)
        even = np.zeros((len(table), 1), np.float32)
        even[~table.any(1)] = 0 if self.multi_label else 1 / len(class_names)
        return lambda rows: table[self.label_ids[rows]] + even[self.label_ids[rows]]

    def rows_by_class(self, class_names: Sequence[Any]) -> np.ndarray:
        """How many of the rows that have any weight are in each class."""
        return self.sums_by_class(class_names, self.weights > 0).astype(int)

    def sums_by_class(self, class_names: Sequence[Any], values: np.ndarray) -> np.ndarray:
        """Add up some values, one for each row of the store, over each class's rows."""
        table = self.target_table(class_names)
        sums = np.bincount(self.label_ids[self.rows], values[self.rows], len(table))
        labels, classes = np.nonzero(table)
        return np.bincount(classes, sums[labels], len(class_names))

    def weighted(self, class_weight: ClassWeight, class_names: Sequence[Any]) -> Self:
        """The same rows, each weighted also by its class; with several labels, by their mean."""
        if class_weight is None:
            return self
        weights = self.class_weights(class_weight, class_names)
        by_spelling = {str(label): weight for label, weight in weights.items()}
        factors = [
            np.mean([by_spelling.get(str(each), 1.0) for each in labels] or [1.0])
            for labels in map(self.classes_in, self.labels)
        ]
        weighted = copy.copy(self)
        weighted.weights = self.weights * np.array(factors, np.float32)[self.label_ids]
        weighted._content = self._content + np.array(factors).tobytes()
        return weighted

    def class_weights(self, given: Any, class_names: Sequence[Any]) -> Mapping[Any, float]:
        """The user's `class_weight` as a checked dict."""
        if isinstance(given, str) and given == "balanced":
            counts = self.class_counts()
            return {name: counts.total() / len(counts) / n for name, n in counts.items()}
        if hasattr(given, "items"):  # a dict or a Series
            weights = dict(given.items())
        elif np.shape(given) == (len(class_names),):
            weights = dict(zip(class_names, np.asarray(given).tolist(), strict=True))
        else:
            raise ValueError(
                f'class_weight is {given!r:.60}; give "balanced", a dict from labels to weights, '
                f"or {len(class_names)} weights in the order of the class names."
            )
        if unknown := [label for label in weights if label not in class_names]:
            raise ValueError(
                f"class_weight names {unknown[0]!r}, which is not a class; its keys are labels, "
                f"such as {class_names[0]!r}."
            )
        if not all(
            isinstance(x, numbers.Real) and 0 <= float(x) < np.inf for x in weights.values()
        ):
            raise ValueError(f"class_weight is {weights}; weights are finite and >= 0.")
        return weights


def as_labels(given: Labels | None) -> tuple[Any, ...]:
    """One label, several or none, as plain values that JSON can hold."""
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    values: Any = given if several else [] if given is None else [given]
    labels = tuple(x.item() if isinstance(x, np.generic) else x for x in values)
    if not all(isinstance(label, str | int | float) for label in labels):
        raise ValueError(f'off_topic is {given!r:.60}; give a label such as "other", or a list.')
    return tuple(dict.fromkeys(labels))


def is_among(label: Any, labels: Iterable[Any]) -> bool:
    """By value or else by spelling, since files and commands hold `3` as text."""
    return any(label == each or str(label) == str(each) for each in labels)


def group_of(text: str) -> bytes:
    """Eight bytes that are equal for texts that differ only in case and spacing."""
    plain = " ".join(text.casefold().split()).encode(errors="replace")
    return hashlib.blake2b(plain, digest_size=8).digest()


def chunked(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk
