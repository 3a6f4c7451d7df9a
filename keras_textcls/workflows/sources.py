"""From what a user hands to a workflow, to a corpus."""

import dataclasses
import os
import warnings
from typing import Any

from keras_textcls.data import ExampleFiles, ReadOptions, open_examples
from keras_textcls.fitting.corpus import Corpus

_READING = [field.name for field in dataclasses.fields(ReadOptions) if field.name != "multi_label"]


def pop_read_options(settings: dict[str, Any]) -> dict[str, Any]:
    """Take the arguments that say how to read a file out of `settings`."""
    return {name: settings.pop(name) for name in _READING if name in settings}


def read_corpus(
    texts: Any, labels: Any, weights: Any, multi_label: bool, options: dict[str, Any]
) -> Corpus:
    """Read the examples once. What the reader guessed or skipped becomes warnings."""
    if labels is None and _names_files(texts):
        texts = open_examples(texts, multi_label=multi_label, **options)
    elif options:
        raise ValueError(f"{next(iter(options))} says how to read a file, but no path was given.")
    corpus = Corpus.of(texts, labels, weights, multi_label)
    for note in texts.notes if isinstance(texts, ExampleFiles) else ():
        warnings.warn(note, stacklevel=3)
    return corpus


def read_validation(validation: Any, multi_label: bool, options: dict[str, Any]) -> Corpus:
    """The user's own validation rows: `(texts, labels)`, a dataset of pairs, or files."""
    if isinstance(validation, tuple | list) and not _names_files(validation):
        if len(validation) not in (2, 3):
            raise ValueError("validation is a share, (texts, labels), a dataset or a file's path.")
        texts, labels, weights = (*validation, None)[:3]
        return read_corpus(texts, labels, weights, multi_label, {})
    options = options | {"split": "validation", "weight_column": None}
    return read_corpus(
        validation, None, None, multi_label, options if _names_files(validation) else {}
    )


def _names_files(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and all(
            isinstance(each, str | os.PathLike) and os.path.exists(each)  # noqa: PTH110 (never raises)
            for each in source
        )
    return isinstance(source, str | os.PathLike)
