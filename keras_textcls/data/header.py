"""Find the header in a grid of cells, as CSV files and sheets are."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import dropwhile, takewhile
from statistics import median
from typing import Any

from keras_textcls.data import limits
from keras_textcls.data.columns import LABEL_NAMES, TEXT_NAMES, simplified
from keras_textcls.data.messages import counted, listed, quoted
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.table import Row, Table, cell_text, first_rows, is_blank

_MOST_TITLE_ROWS = 20
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ -]*")

Mend = Callable[[list[Any], int, bool], list[Any] | None]
"""Repairs a row, given the table's width and whether its last column is the text."""


def known_roles(cells: list[str], options: ReadOptions) -> int:
    """Count whether `cells` name a text column, and whether they name a label column: 0 to 2."""
    names = {simplified(cell[:200]) for cell in cells}
    asked = (
        options.text_columns or options.known.texts,
        options.label_columns or options.known.labels,
    )
    return sum(
        not names.isdisjoint(
            set().union(*usual, (simplified(name) for name in given if name and not name.isdigit()))
        )
        for usual, given in zip((TEXT_NAMES, LABEL_NAMES), asked, strict=True)
    )


def is_header_line(line: str, options: ReadOptions) -> bool:
    """Whether the first line of a text file shows that the file is really a table."""
    tabbed = line.split("\t")
    if len(tabbed) > 1 and known_roles(tabbed, options) and _are_names(tabbed):
        return True
    return known_roles(re.split("[\t,;]", line), options) == 2


def grid_table(
    name: str,
    format: str,
    grid: Callable[[], Iterator[Row]],
    options: ReadOptions,
    unit: str,
    mend: Mend | None = None,
    remedy: str = "",
) -> Table:
    """The table in `grid`, below any title. Without a header, columns are named 1, 2, 3...

    Args:
        mend: Called for a row with too many cells, which is refused if it returns `None`.
        remedy: A sentence for the refusal of such a row.
    """
    sample = first_rows(_within_limit(grid(), f"{name}, {unit}"))
    if not sample:
        raise ValueError(f"{name} is empty.")
    texts = [[cell_text(cell) for cell in cells] for _, cells in sample]
    top = 0 if options.header is False else _first_table_row(texts, options)
    has_header = options.header
    if has_header is None:
        if more := _more_header_rows(texts[top:]):
            first, last = sample[top + 1][0], int(sample[top + more + 1][0]) - 1
            raise ValueError(
                f"{name} seems to have {more + 1} header rows: {unit} {first} has "
                f"{listed(filter(None, texts[top + 1]), 3)}. If those are data, pass --header. "
                f"Otherwise pass --skip-rows {first}-{last}."
            )
        has_header = _is_header(texts[top], texts[top + 1 :], options)
        if format in ("json", "jsonl") and not known_roles(texts[top], options):
            has_header = has_header and _are_names(texts[top])  # lists of values rarely have one
    if has_header:
        columns = texts[top][: _width(texts[top])]
    else:
        top = top if _width(texts[0]) == 1 else 0
        width = Counter(len(cells) for cells in texts).most_common(1)[0][0]
        columns = [str(number + 1) for number in range(width)]
    # A sheet's cells cannot slip sideways, so there a cell past the header is only a remark.
    if format == "excel":
        columns += [""] * (max(map(_width, texts[top:])) - len(columns))
    start = int(sample[top][0]) + has_header if has_header or top else 0

    sizes = [
        sum(len(cells[i]) for cells in texts[top + has_header :] if i < len(cells))
        for i in range(len(columns))
    ]
    ends_in_text = bool(sizes) and sizes[-1] > 2 * max(sizes[:-1], default=0)

    def rows() -> Iterator[Row]:
        width = len(columns)
        for place, cells in dropwhile(lambda row: int(row[0]) < start, grid()):
            if len(cells) != width:
                if (
                    mend
                    and not is_blank(cells[width:])
                    and (mended := mend(cells, width, ends_in_text))
                ):
                    table.tallies["a separator inside the text was kept as text in {}"].add(place)
                    cells = mended
                elif format != "excel" and not is_blank(cells[width:]):
                    raise ValueError(
                        f"{name}, {unit} {place}, has {len(cells)} cells where the table has "
                        f"{counted(width, 'column')}; put double quotes around a text that holds "
                        f"the separator.{remedy}"
                    )
                cells = cells[:width] + [""] * (width - len(cells))
            yield place, cells

    table = Table(name, format, columns, rows, unit=unit, has_header=has_header)
    if top:
        title = quoted(next(filter(None, texts[0])))
        table.notes.append(f"{name}: skipped {counted(top, unit)} above the table, from {title}.")
    if has_header and options.header is None and not known_roles(columns, options):
        table.notes.append(
            f"{name}: took {unit} {sample[top][0]} as the header; pass --no-header if it is data."
        )
    return table


def _within_limit(rows: Iterator[Row], where: str) -> Iterator[Row]:
    for place, cells in rows:
        if len(cells) > limits.COLUMNS:
            raise ValueError(
                f"{where} {place}, has {len(cells):,} cells, over the limit of "
                f"{limits.COLUMNS:,} columns; keep only those that you need."
            )
        yield place, cells


def _width(cells: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if cell), default=0)


def _first_table_row(rows: list[list[str]], options: ReadOptions) -> int:
    """Find where the table starts: at a header, or else at the first row that is no title."""
    top = rows[:_MOST_TITLE_ROWS]
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = Counter(filled).most_common(1)[0][0]
    roles = [known_roles(cells, options) for cells in top]
    for i, count in enumerate(roles):
        if count == 2 and filled[i] > 1 and _is_unique(rows[i], rows[:i]):
            return i
    wide = [i for i, count in enumerate(filled[: len(top)]) if count > usual / 2]
    if roles[0] and _are_names(rows[0]):
        return 0
    for i in wide:
        if roles[i] and _are_names(rows[i]) and _is_unique(rows[i], rows):
            return i
    return wide[0] if wide else 0


def _more_header_rows(rows: list[list[str]]) -> int:
    """How many rows below the first are no data either, as in the exports of surveys.

    Such a row has words in a column of numbers or dates, and none of its cells comes again below.
    """
    data = rows[5:]
    columns = zip(*(cells for cells in data if len(cells) == len(rows[0])), strict=True)
    numeric = [i for i, cells in enumerate(columns) if all(map(_NUMBER_OR_DATE.fullmatch, cells))]

    def is_heading(row: list[str]) -> bool:
        words = all(i < len(row) and re.search(r"[^\W\d]", row[i]) for i in numeric)
        return words and _is_unique(row, data) and (row is rows[0] or row != rows[0])

    if len(data) < 3 or not numeric:
        return 0
    return max(len(list(takewhile(is_heading, rows[:5]))) - 1, 0)


def _are_names(row: list[str]) -> bool:
    return all(len(cell.split()) <= 2 for cell in row)


def _is_unique(row: list[str], others: list[list[str]]) -> bool:
    """Whether no cell of `row` comes again in its column, as a label would."""
    return not any(
        cell and cell == other
        for cells in others
        if cells != row
        for cell, other in zip(row, cells, strict=False)
    )


def _is_header(row: list[str], below: list[list[str]], options: ReadOptions) -> bool:
    names = [cell for cell in row if cell]
    roles = known_roles(row, options)
    if roles == 2 or names == [str(number) for number in range(max(len(names), 2))]:
        return True  # The second is what pandas writes for columns without names.
    if roles and _are_names(row):
        return True
    if not _is_unique(row, below):
        return False
    if roles:
        return True
    if len(names) == 1:
        longer = median([len(" ".join(cells)) for cells in below] or [0]) > 1.5 * len(names[0])
        return longer and bool(re.fullmatch(r"[\w-]{1,30}( [A-Z]\w+)?", names[0], re.ASCII))
    if options.role == "unlabelled" and any(
        len(name.split()) > 3 or len(name) > 30 for name in names
    ):
        return False  # With no label to show that the row is data, only names pass for a header.
    return not any(len(name) > 150 or re.fullmatch(r"-?[\d.]+", name) for name in names)
