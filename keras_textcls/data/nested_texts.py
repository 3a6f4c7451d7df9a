"""Cells that hold several texts: a list of texts is many rows, and a chat is a text and a label."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from keras_textcls.data.columns import LABEL_NAMES, TEXT_NAMES, Columns, simplified
from keras_textcls.data.messages import quoted
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.table import Row, Table, extended, first_rows, prose

_ASKING, _REPLYING = {"user", "human"}, {"assistant", "gpt", "model"}
_SPEAKER_KEYS, _CONTENT_KEYS = ("role", "from"), ("content", "value", "text", "parts")


def are_texts(items: list[Any]) -> bool:
    """Whether these are whole texts, as opposed to the words of one text or to labels."""
    if not items or not all(isinstance(item, str) for item in items):
        return False
    return 3 * sum(bool(re.search(r"\S\s+\S|[\u0e00-\u9fff]{5}", x)) for x in items) >= len(items)


def a_row_for_each_text(table: Table, options: ReadOptions, labelled: bool) -> Table:
    """If the text column holds lists of texts, each text gets a row with its record's other cells.

    A list of as many labels as texts gives each text its own, unless the data is multi-label.
    """
    sample = [cells for _, cells in first_rows(table.rows(), 100)]
    if not any(isinstance(cell, list) and are_texts(cell) for cells in sample for cell in cells):
        return table
    columns: list[int] = []
    with suppress(ValueError):  # A text column that is unclear is refused later.
        columns = Columns(table, options, labelled=False).texts
    lists = [cells[i] for cells in sample for i in columns if isinstance(cells[i], list)]
    if len(columns) != 1 or not are_texts([item for each in lists for item in each if item]):
        return table
    paired = set(columns)
    if labelled and not options.multi_label:
        names = {simplified(name) for name in options.label_columns} or set().union(*LABEL_NAMES)
        paired |= {i for i, name in enumerate(table.columns) if simplified(name) in names}

    def rows() -> Iterator[Row]:
        for place, cells in table.rows():
            texts = cells[columns[0]]
            size = len(texts) if isinstance(texts, list) else 0
            split = {i for i in paired if isinstance(cells[i], list) and len(cells[i]) == size > 0}
            for n in range(size or 1):
                yield place, [cell[n] if i in split else cell for i, cell in enumerate(cells)]

    name = table.columns[columns[0]]
    table.notes.append(
        f"{table.name}: each text in the lists of {quoted(name)} is a row of its own; to join "
        f'them instead, pass --text-column "{name}.*".'
    )
    return replace(table, rows=rows)


def with_chat(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """A column of chat transcripts as a text, and as a label if the table has no other."""
    sample = [cells for _, cells in first_rows(table.rows(), 20)]
    chats = (i for cells in sample for i, cell in enumerate(cells) if _is_chat(cell))
    if (column := next(chats, None)) is None:
        return table, options
    name = table.columns[column]
    turn = next(cells[column][0] for cells in sample if _is_chat(cells[column]))
    text = f"{name}.{next((key for key in _CONTENT_KEYS if key in turn), 'content')}"
    usual = set(map(simplified, table.columns))
    texts = () if usual & TEXT_NAMES[0] else (text,)
    options = replace(options, text_column=[text if x == name else x for x in options.text_columns])
    labels = options.label_columns or options.known.labels or usual & set().union(*LABEL_NAMES)
    if any(label != name and not label.startswith(f"{name}.") for label in labels):
        whole = extended(table, text, lambda row: " ".join(x for _, x in _turns(row[column])))
        return replace(whole, text_columns=texts), options
    if not any(re.search(r"\.\d", label) for label in options.label_columns):  # A turn by number.
        options = replace(options, label_column=None)
    table = extended(table, text, lambda cells: _last_exchange(cells[column])[0])
    table = extended(table, f"{name}.reply", lambda cells: _last_exchange(cells[column])[1])
    if texts and not options.text_columns:
        table.notes.append(
            f"{table.name}: the text is the user's last message, and the label is the reply to it."
        )
    return replace(table, text_columns=texts, label_column=table.columns[-1]), options


def _is_chat(cell: Any) -> bool:
    return any(speaker in _ASKING for speaker, _ in _turns(cell))


def _turns(cell: Any) -> list[tuple[str, str]]:
    turns = [turn for turn in cell if isinstance(turn, dict)] if isinstance(cell, list) else []
    return [(_under(x, _SPEAKER_KEYS).lower(), _under(x, _CONTENT_KEYS)) for x in turns]


def _under(turn: dict[str, Any], keys: tuple[str, ...]) -> str:
    """Return the text under the first of `keys` that the turn has."""
    return prose(next((turn[key] for key in keys if turn.get(key) is not None), None))


def _last_exchange(cell: Any) -> tuple[str, str]:
    """What the user said last, and the reply. Earlier exchanges are examples, with their labels."""
    asked: list[str] = []
    reply = None
    for speaker, content in _turns(cell):
        if speaker in _ASKING:
            asked, reply = [*asked, content] if reply is None else [content], None
        elif speaker in _REPLYING:
            reply = content
    return " ".join(asked), reply or ""
