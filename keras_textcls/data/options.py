"""The choices that a user can make about how files are read."""

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

PLAIN_FORMATS = ("lines", "documents", "mail")
"""The formats whose files hold texts and nothing else."""
FORMATS = (
    "csv",
    "tsv",
    "jsonl",
    "json",
    "parquet",
    "excel",
    "fasttext",
    "zhang",
    "first-word",
    *PLAIN_FORMATS,
)
LABEL_OPTIONS = ("label_column", "weight_column", "label_separator")

Role = Literal["training", "validation", "test", "unlabelled"]
_PARTS = {"validation": ("validation", "test"), "test": ("test", "validation")}


class KnownColumns(NamedTuple):
    """The columns that a model was trained on, which a table is searched for first."""

    texts: tuple[str, ...] = ()
    label: str | tuple[str, ...] | None = None

    @classmethod
    def of(cls, metadata: dict[str, Any]) -> Self:
        label = metadata.get("label_column")
        texts = tuple(metadata.get("text_columns") or ())
        return cls(texts, tuple(label) if isinstance(label, list) else label)

    @property
    def labels(self) -> tuple[str, ...]:
        return _several(self.label)


@dataclass(frozen=True)
class ReadOptions:
    """How to read a source. Whatever is left as `None` is found from the file.

    Args:
        text_column: The column with the text, or several to join with one space.
        label_column: The column with the label, or several that each mark one class.
        weight_column: A column of sample weights. Never guessed.
        multi_label: Whether a row has any number of labels. Never guessed.
        label_separator: What parts the labels in one cell of multi-label data.
        encoding: Any Python codec. UTF-8, UTF-16 and Windows-1252 need not be named.
        format: One of `FORMATS`, for a file whose suffix does not tell.
        header: Whether a CSV file or a sheet has a row of column names.
        sheet: The sheet to read, in a workbook with several.
        split: The part to read where a folder or a name has several. By default, the role's.
        separator: What stands between a table's cells: one character or several.
        quote: The character that encloses cells, or "none" if quotes are part of the texts.
        skip_rows: How many lines to leave out at the top; or which, counted from 1, as a list or
            as in "2-3,7".
        role: What the rows are for. The reader sets this and `known`; users set the rest.
        known: The model's own columns.
    """

    text_column: str | Sequence[str] | None = None
    label_column: str | Sequence[str] | None = None
    weight_column: str | None = None
    multi_label: bool = False
    label_separator: str | None = "|"
    encoding: str | None = None
    format: str | None = None
    header: bool | None = None
    sheet: str | None = None
    split: str | None = None
    role: Role = "training"
    known: KnownColumns = KnownColumns()  # noqa: RUF009 (immutable)
    separator: str | None = None
    quote: str | None = None
    skip_rows: int | str | Sequence[int] | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise ValueError(
                f'There is no format "{self.format}"; give --format one of {", ".join(FORMATS)}.'
            )
        if self.label_separator == "":
            raise ValueError('--label-separator cannot be empty; give a character such as "|".')
        if self.separator == "" or set(self.separator or "") & {"\n", "\r", self.quote or '"'}:
            raise ValueError(
                "--separator cannot be empty, a line break or the quote; give ; or so."
            )
        if len(self.quote or "") > 1 and self.quote != "none":
            raise ValueError(f"--quote is {self.quote}; give one character, or none.")
        self.skips(0)  # A bad value is refused now.
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f'There is no encoding "{self.encoding}"; give --encoding a name such as utf-8, '
                "cp1251 or shift_jis."
            ) from None

    def skips(self, place: int | str) -> bool:
        """Whether `skip_rows` leaves out this line or row."""
        return any(place in rows for rows in self._skipped)

    @cached_property
    def _skipped(self) -> list[range]:
        given = self.skip_rows
        if given is None or str(given).isdecimal():
            return [range(1, int(str(given or 0)) + 1)]
        items = given if isinstance(given, Iterable) and not isinstance(given, str) else None
        spans = [
            re.fullmatch(r"\s*([1-9]\d*)(?:-(\d+))?\s*", str(item))
            for item in (str(given).split(",") if items is None else items)
        ]
        ranges = [range(int(x[1]), int(x[2] or x[1]) + 1) if x else range(0) for x in spans]
        if not all(ranges):
            raise ValueError(
                f"--skip-rows is {given}; give a number of lines at the top, such as 2, or line "
                "numbers from 1, such as 2-3,7."
            )
        return ranges

    @property
    def parts(self) -> tuple[str, ...]:
        """The parts that may be read, best first. Held-out roles never take the training part."""
        return (self.split,) if self.split else _PARTS.get(self.role, ("train",))

    @property
    def text_columns(self) -> tuple[str, ...]:
        """`text_column` as a tuple, empty where none was given."""
        return _several(self.text_column)

    @property
    def label_columns(self) -> tuple[str, ...]:
        return _several(self.label_column)


def _several(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return (str(names),) if isinstance(names, str | int) else tuple(map(str, names or ()))
