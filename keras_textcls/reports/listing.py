"""A table of texts for a person to go through: the result of `review` and `suggest`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Group
from rich.table import Table

from keras_textcls.data import check_output, write_results
from keras_textcls.reports.display import Shown, plain

LONGEST_TEXT = 300


@dataclass(frozen=True, repr=False, eq=False)
class Listing(Shown):
    """Draws itself in a notebook, and prints as a table. Iterating gives a dict for each row.

    Attributes:
        headline: What the rows are.
        table: All of them, as a DataFrame.
        shown: How many are drawn; by default all.
        source: The files that the rows came from, which `save` will not write over.
    """

    headline: str
    table: pd.DataFrame
    shown: int | None = None
    source: Sequence[Any] = ()
    macro = "listing"

    def __post_init__(self) -> None:
        # The program may be in another folder by the time that it saves the table.
        paths = [Path(name).absolute() for name in self.source]
        object.__setattr__(self, "source", [*self.source, *paths])

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.table.astype(object).where(self.table.notna(), None).to_dict("records"))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a `.csv`, `.tsv` or `.jsonl` file, in which a spreadsheet finds no formula.

        A file that exists is replaced only with `overwrite`, and never if the rows came from it.
        """
        check_output(path, self.source)
        write_results(self, Path(path), columns=list(self.table.columns), overwrite=overwrite)

    def to_dict(self) -> dict[str, Any]:
        return {"rows": list(self)}

    def caption(self) -> str:
        if self.shown is None or len(self) <= self.shown:
            return self.headline
        return f"{self.headline} The first {self.shown:,} of {len(self):,} are shown."

    def shown_columns(self) -> list[str]:
        """All but the empty ones, and `original`, which repeats `label` until a file is edited."""
        table = self.table.drop(columns="original", errors="ignore")
        return [name for name, cells in table.items() if any(map(_cell, cells))]

    def shown_rows(self) -> Iterator[dict[str, str]]:
        for row in self.table[self.shown_columns()].iloc[: self.shown].to_dict("records"):
            cells = {name: _cell(value) for name, value in row.items()}
            if len(cells.get("text", "")) > LONGEST_TEXT:
                cells["text"] = cells["text"][:LONGEST_TEXT] + "…"
            yield cells

    def style(self, column: str) -> str:
        if pd.api.types.is_numeric_dtype(self.table[column]):
            return "number"
        return "name" if column == "text" else "word"

    def __rich__(self) -> Group:
        table = Table(box=None, pad_edge=False)
        for name in self.shown_columns():
            side: Any = "right" if self.style(name) == "number" else "left"
            table.add_column(plain(name), justify=side, overflow="fold")
        for row in self.shown_rows():
            table.add_row(*map(plain, row.values()))
        lines = [plain(self.caption()), plain("")] if self.headline else []
        return Group(*lines, table) if len(self) else Group(plain(self.headline))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.2f}"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
