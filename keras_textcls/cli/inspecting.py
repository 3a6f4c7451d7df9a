"""The command that shows how a file is read, or what a model holds."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from keras_textcls.cli.flags import AsJson, WeightedFlags, source
from keras_textcls.cli.terminal import open_model, show
from keras_textcls.data import (
    Inspection,
    find_export,
    inspect_examples,
    inspect_inbox,
    read_classes,
    read_export_description,
)
from keras_textcls.data.messages import printable
from keras_textcls.data.model_files import is_onnx_name

if TYPE_CHECKING:
    from rich.console import RenderableType


def inspect(
    data: Annotated[
        list[str] | None, Argument(help="Data as for train, a .keras file, or an export.")
    ] = None,
    *,
    unlabelled: Annotated[
        bool, Option("--unlabelled", help="Read the data as an inbox, which has no labels.")
    ] = False,
    classes: Annotated[str | None, Option(help="A list of classes, as for train.")] = None,
    as_json: AsJson = False,
    reading: WeightedFlags,
) -> None:
    """Show how data, an inbox or a list of classes is read, or what a model or an export holds."""
    if not data and (unlabelled or classes is None):
        raise ValueError("Name the data, a model or an export to inspect, or give --classes.")
    if data and classes is not None and not unlabelled:
        raise ValueError("Inspect labelled data and --classes one at a time.")
    inbox = inspect_inbox(source(data), **reading.given()) if data and unlabelled else None
    if classes is not None:
        show(_ClassList(read_classes(classes), inbox), as_json)
    elif data:
        show(
            inbox or _model_summary(data) or inspect_examples(source(data), **reading.given()),
            as_json,
        )


def _model_summary(data: list[str]) -> Any:
    """Describe the model or the export that `data` names, if it names one."""
    name = data[0] if len(data) == 1 else ""
    export = os.path.isdir(name) and find_export(Path(name))  # noqa: PTH112 (never raises)
    if not (export or is_onnx_name(Path(name)) or name.endswith(".keras")):
        return None
    from keras_textcls.reports.summary import Summary

    if export or is_onnx_name(Path(name)):
        return Summary(read_export_description(export or Path(name)))
    model = open_model(Path(name))
    from keras_textcls.serving.description import describe

    return Summary(describe(model))


@dataclass(frozen=True)
class _ClassList:
    """Each class with its description, below the inbox if one was given too."""

    classes: dict[Any, str]
    inbox: Inspection | None

    def to_dict(self) -> dict[str, Any]:
        return (self.inbox.to_dict() if self.inbox else {}) | {"classes": self.classes}

    def __rich__(self) -> "RenderableType":
        from rich.console import Group
        from rich.table import Table
        from rich.text import Text

        table = Table(f"{len(self.classes):,} classes", "Description", box=None, pad_edge=False)
        for row in self.classes.items():
            table.add_row(*(Text(printable(cell, 1000), overflow="fold") for cell in row))
        return Group(self.inbox, "", table) if self.inbox else table
