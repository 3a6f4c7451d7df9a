"""Find the option that would read a file that was refused. Each is tried before it is advised."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from keras_textcls.data.messages import printable, quoted

_SEPARATOR = re.compile(r"[:|;#~^*=>$%&@+-]{2,}|[\^~#¦§\x01-\x08\x1c-\x1f]|: | - ")


def separator_remedy(lines: list[str], used: str) -> str:
    """Advise an unusual separator, if one uncovers a column of labels."""
    found = Counter(x for line in lines for x in set(_SEPARATOR.findall(line)) if x.strip(used))
    for separator, count in found.most_common(3):
        rows = [line.split(separator) for line in lines]
        width = Counter(map(len, rows)).most_common(1)[0][0]
        columns = zip(*(cells for cells in rows if len(cells) == width), strict=True)
        if count >= 0.9 * len(lines) and any(map(_are_labels, columns)):
            flag = f"--separator '{printable(separator)}'"
            return f" If {quoted(separator)} separates its columns, pass {flag}."
    return ""


def no_columns_remedy(lines: list[str]) -> str:
    """A sentence on how to read the labels of a file that parts into no columns."""
    return separator_remedy(lines, "") or (
        " If it has labels, name what stands between its columns with --separator; or, if each "
        "line starts with its label, pass --format first-word."
    )


def quote_remedy(lines: list[str], delimiter: str) -> str:
    """A sentence that names another quote, or none, if all the rows then have the same width."""
    enclosed = re.compile(rf"(^|{re.escape(delimiter)})'.*'({re.escape(delimiter)}|$)")
    single = any(map(enclosed.search, lines))
    quoting: Any = csv.QUOTE_MINIMAL if single else csv.QUOTE_NONE
    with suppress(csv.Error):
        rows = csv.reader(lines, delimiter=delimiter, quotechar="'", quoting=quoting, strict=True)
        if len({len(cells) for cells in rows}) == 1:
            if single:
                return ' If single quotes enclose its cells, pass --quote "\'".'
            return " If its quotes are all part of the texts, pass --quote none."
    return ""


def _are_labels(cells: Iterable[str]) -> bool:
    counts = Counter(cell.strip() for cell in cells)
    return 1 < len(counts) <= 0.6 * counts.total() and max(map(len, counts)) <= 60
