"""Check that labels make sense as classes, before any long work."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

from keras_textcls.data import limits
from keras_textcls.data.messages import listed, quoted

_FEWEST_ROWS_FOR_AN_ID = 10
_MOST_CLASSES_OF_ONE_ROW = 1000


def _essence(label: Hashable) -> str:
    """The label without case, spare spaces, Unicode variants and a final `.` or `.0`."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text).removesuffix(".")


def _could_be_names(labels: Collection[Any]) -> bool:
    """Whether labels that hardly repeat are still classes, with about one example each.

    Names are a few words. Ids, dates and addresses have digits or an @, and texts are longer.
    Libraries number their classes from 0, but so do row numbers, so numbers count as ids.
    """
    names = [str(x) for x in labels if not re.search(r"[\d@]", str(x)) and len(str(x).split()) <= 6]
    return len(labels) <= _MOST_CLASSES_OF_ONE_ROW and len(names) >= 0.8 * len(labels)


def check_classes(counts: Mapping[Any, int], rows: int) -> None:
    """Raise a `ValueError` that names the cause if these labels cannot be learned.

    Args:
        counts: How many rows have each label.
        rows: The number of rows, which in multi-label data is not the sum of `counts`.
    """
    if not rows or not counts:
        raise ValueError(
            "There are no rows with both a text and a label; check the data, or choose the "
            "columns with --text-column and --label-column."
        )
    if len(counts) == 1:
        raise ValueError(
            f"There is only one class, {quoted(next(iter(counts)))}, and a classifier needs at "
            "least two; add examples of another, or choose the labels with --label-column."
        )
    lone = sum(count == 1 for count in counts.values())
    mostly_lone = lone > 0.8 * max(rows, sum(counts.values()))
    if rows >= _FEWEST_ROWS_FOR_AN_ID and mostly_lone and not _could_be_names(counts):
        raise ValueError(
            f"The labels look like an id, not classes: {len(counts):,} different values in "
            f"{rows:,} rows ({listed(counts, 3)}); choose the labels with --label-column, or if "
            "they are classes, give each a second example or a name without digits."
        )
    if len(counts) > limits.CLASSES:
        raise ValueError(
            f"There are {len(counts):,} classes, over the limit of {limits.CLASSES:,}; merge the "
            "rare ones, or choose the labels with --label-column."
        )
    spellings: dict[str, Any] = {}
    for label in counts:
        first = spellings.setdefault(_essence(label), label)
        if first is not label:
            raise ValueError(
                f"The labels {first!r:.60} and {label!r:.60} differ only in case, outer spaces or "
                "notation, and would become two classes; spell them one way."
            )


def check_known_labels(labels: Iterable[Any], class_names: Iterable[Any]) -> None:
    """Raise a `ValueError` for labels that are not among `class_names`.

    A tuple, list or set in `labels` is one row of multi-label data.
    """
    names = list(class_names)
    known = set(names)
    rows = (row if isinstance(row, tuple | list | set | frozenset) else (row,) for row in labels)
    unknown = list(dict.fromkeys(label for row in rows for label in row if label not in known))
    if not unknown:
        return
    more = f" (nor were {listed(unknown[1:], 5)})" if len(unknown) > 1 else ""
    problem = f"The label {quoted(unknown[0])} was not seen in training{more}"
    for name in names:
        if _essence(name) == _essence(unknown[0]):
            raise ValueError(
                f"{problem}; it differs from the class {name!r:.60} only in case, outer spaces "
                "or notation, so spell it that way."
            )
    raise ValueError(
        f"{problem}. The classes are {listed(names)}. If a class was renamed or merged, use its "
        "new name; if the label means none of these, name it with off_topic= (--off-topic); "
        "otherwise correct it, or train with examples of it."
    )
