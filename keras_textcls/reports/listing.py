"""A table of texts for a person to go through: the result of `review` and `suggest`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Group
from rich.table import Table

from keras_textcls.data import check_output, check_writable, write_results
from keras_textcls.reports.display import as_string, plain, render

LONGEST_CELL = 300


@dataclass(frozen=True, repr=False, eq=False)
class Listing:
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
    source: Any = None

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.table.to_dict("records"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.csv`, `.tsv` or `.jsonl` file, in which a spreadsheet finds no formula.

        A file that holds labels, such as an earlier list that was filled in, is never replaced.
        """
        check_writable(path)
        check_output(path, self.source, columns=self.table.columns)
        write_results(iter(self), Path(path), columns=list(self.table.columns))

    def to_dict(self) -> dict[str, Any]:
        return {"rows": list(self)}

    def shown_columns(self) -> list[str]:
        """All but the empty ones, and `original`, which repeats `label` until a file is edited."""
        table = self.table.drop(columns="original", errors="ignore")
        return [name for name, cells in table.items() if any(x != "" for x in cells)]

    def shown_rows(self) -> Iterator[dict[str, str]]:
        for row in self.table[self.shown_columns()].iloc[: self.shown].to_dict("records"):
            yield {name: _cell(value) for name, value in row.items()}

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
        return Group(plain(self.headline), "", table) if len(self) else Group(plain(self.headline))

    def __repr__(self) -> str:
        return as_string(self)

    def _repr_html_(self) -> str:
        return render("notebook.html", macro="listing", value=self)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…"
