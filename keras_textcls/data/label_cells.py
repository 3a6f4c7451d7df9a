"""Read the label, or the labels, in one cell."""

import re
from typing import Any

from keras_textcls.data.messages import listed, quoted
from keras_textcls.data.table import cell_text

# An item of a list as pandas and NumPy print it into a CSV cell: ['a', 'b'] or [3 7].
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(\d+)""")
_PRINTED_LIST = re.compile(rf"\[(?>{_ITEM.pattern}|[, ])*\]")


def one_label(cell: Any) -> str:
    """The cell's label, or "" if it has none."""
    if not isinstance(cell, list | dict):
        return cell_text(cell)
    labels = all_labels(cell, "")
    if len(labels) > 1:
        raise ValueError(
            f"has several labels ({listed(labels, 5)}), but a row has one unless you pass "
            "--multi-label."
        )
    return labels[0] if labels else ""


def all_labels(cell: Any, separator: str) -> tuple[str, ...]:
    """The cell's distinct labels, in order."""
    if isinstance(cell, list | dict):
        items = list(map(cell_text, cell))
    elif _PRINTED_LIST.fullmatch(text := cell_text(cell)):
        items = ["".join(groups) for groups in _ITEM.findall(text)]
    else:
        items = text.split(separator)
    flags = len(items) > 2 and set(items) <= {"0", "1", "False", "True"}
    if flags or isinstance(cell, dict):
        raise ValueError(
            f"has {quoted(cell)} as its labels, which is a value for each class; list the names "
            "of the classes that apply instead."
        )
    return tuple(dict.fromkeys(filter(None, map(str.strip, items))))
