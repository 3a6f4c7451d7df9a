"""Turn whatever the user gave (lists, datasets, tables or files) into a corpus or into texts."""

import dataclasses
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from keras_textcls.data import (
    Example,
    ExampleFiles,
    KnownColumns,
    ReadOptions,
    Role,
    TextFiles,
    inbox_options,
    is_frame,
    is_source,
    open_examples,
    open_inbox,
    open_texts,
)
from keras_textcls.data.messages import Tally, counted
from keras_textcls.data.options import LABEL_OPTIONS
from keras_textcls.forks import check_process
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.inputs import each_example, each_text

if TYPE_CHECKING:
    from keras_textcls.models.text_model import TextModel

READ_OPTIONS = [
    each.name
    for each in dataclasses.fields(ReadOptions)
    if each.name not in ("multi_label", "role", "known")
]


def pop_read_options(settings: dict[str, Any]) -> dict[str, Any]:
    """Take the arguments that say how to read a file out of `settings`."""
    return {name: settings.pop(name) for name in READ_OPTIONS if name in settings}


@dataclass(frozen=True)
class Reader:
    """Reads sequences, datasets, tables and files. What it guesses or skips becomes a warning.

    Attributes:
        multi_label: Whether a row has any number of labels.
        options: The user's choices about how files and tables are read.
        known: The columns of the model that the rows are for.
        skip_blanks: Whether to leave out blank texts in lists and datasets too, as in files.
    """

    multi_label: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    known: KnownColumns = field(default_factory=KnownColumns)
    skip_blanks: bool = False

    @classmethod
    def for_model(cls, model: "TextModel", **options: Any) -> Self:
        return cls(model.multi_label, options, KnownColumns.of(model.metadata))

    def corpus(
        self, texts: Any, labels: Any = None, weights: Any = None, role: Role = "training"
    ) -> Corpus:
        """Labelled rows, read once. Of a folder or name with parts, the role's part is read."""
        check_process()
        if isinstance(texts, Corpus):
            return texts
        columns = KnownColumns()
        if labels is None and is_source(texts):
            context = {"multi_label": self.multi_label, "role": role, "known": self.known}
            texts = open_examples(texts, **self.options, **context)
        elif is_frame(texts) and (self.options or texts.shape[1] > 1):
            files = open_texts(texts, **self.options, known=self.known)
            texts, columns = (row.text for row in files), KnownColumns(files.text_columns)
            _warn(files.notes)
        elif self.options:
            first = next(iter(self.options))
            raise ValueError(f"{first} says how to read a file, but no path was given.")
        many = texts.options.multi_label if isinstance(texts, ExampleFiles) else self.multi_label
        if many != self.multi_label and (role != "training" or self.known != KnownColumns()):
            raise ValueError(
                "These rows mark any number of classes, and the model gives one label."
            )
        examples = each_example(texts, labels, weights, many)
        corpus = Corpus(_without_blanks(examples) if self.skip_blanks else examples, many)
        if not len(corpus):
            raise ValueError("There are no examples: the texts and labels are empty.")
        if role == "training" and not corpus.weights.any():
            raise ValueError("Every row has the weight 0, and with zero weight nothing is learned.")
        if isinstance(texts, ExampleFiles):
            columns = KnownColumns(texts.text_columns, texts.label_column)
            corpus.source, corpus.chosen = texts, np.array(texts.chosen, bool)
            _warn(texts.notes)
        corpus.columns = columns
        return corpus

    def validation(self, rows: Any) -> Corpus:
        """The user's own validation rows: `(texts, labels)`, a dataset of pairs, or a source."""
        parts = rows if isinstance(rows, tuple | list) and not is_source(rows) else [rows]
        if not 1 <= len(parts) <= 3:
            raise ValueError(
                "Validation rows are (texts, labels), a dataset of pairs, a table or a file's path."
            )
        texts, labels, weights = (*parts, None, None)[:3]
        reader = self._without("split", "weight_column")
        if labels is not None or not is_source(texts):
            reader = dataclasses.replace(self, options={})
        return reader.corpus(texts, labels, weights, "validation")

    def texts(self, texts: Any) -> Iterator[str]:
        """Texts to classify, one for each row. A string is a text here, and a `Path` a file."""
        check_process()
        first = texts[0] if isinstance(texts, list | tuple) and texts else texts
        if isinstance(first, os.PathLike) or (is_frame(texts) and texts.shape[1] > 1):
            options = self._without(*LABEL_OPTIONS).options
            return _texts_in(open_texts(texts, **options, known=self.known))
        return each_text(texts)

    def unlabelled(self, source: Any) -> Iterator[str]:
        """Texts to learn from, streamed. A string names a file here, as it does for `corpus`."""
        if not is_source(source):
            return each_text(source)
        return _texts_in(open_inbox(source, **self.options, known=self.known))

    def for_other_files(self, labelled: Corpus | None = None) -> Self:
        """Return the reader for an inbox that is given beside the `labelled` rows."""
        if labelled is None or labelled.source is None:
            return dataclasses.replace(self, options={"encoding": self.options.get("encoding")})
        return dataclasses.replace(self, options=inbox_options(self.options, labelled.source))

    def _without(self, *names: str) -> Self:
        options = {name: value for name, value in self.options.items() if name not in names}
        return dataclasses.replace(self, options=options)


def _without_blanks(examples: Iterator[Example]) -> Iterator[Example]:
    blanks = Tally()
    for index, example in enumerate(examples):
        if example.text.strip():
            yield example
        else:
            blanks.add(index)
    if blanks.count:
        _warn([f"Skipped {counted(blanks.count, 'row')} without text ({blanks.where('row')})."])


def _texts_in(files: TextFiles) -> Iterator[str]:
    """Warn of what was guessed at once, and of what was left out after the last text."""
    _warn(files.notes)
    given = len(files.notes)

    def texts() -> Iterator[str]:
        yield from (row.text for row in files)
        _warn(files.notes[given:])

    return texts()


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)
