"""The command that shows how a file is read, or what a model holds."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument

from keras_textcls.cli.flags import AsJson, WeightedFlags, source
from keras_textcls.cli.terminal import open_model, show
from keras_textcls.data import (
    find_export,
    inspect_examples,
    read_export_description,
)
from keras_textcls.data.model_files import is_onnx_name


def inspect(
    data: Annotated[list[str], Argument(help="Data as for train, a .keras file, or an export.")],
    *,
    as_json: AsJson = False,
    reading: WeightedFlags,
) -> None:
    """Show how a file is read, or what a model or an export holds."""
    from keras_textcls.reports.summary import Summary

    name = data[0] if len(data) == 1 else ""
    if export := os.path.isdir(name) and find_export(Path(name)):  # noqa: PTH112 (never raises)
        show(Summary(read_export_description(export)), as_json)
    elif is_onnx_name(Path(name)):
        show(Summary(read_export_description(Path(name))), as_json)
    elif name.endswith(".keras"):
        model = open_model(Path(name))
        from keras_textcls.serving.description import describe

        show(Summary(describe(model)), as_json)
    else:
        show(inspect_examples(source(data), **reading.given()), as_json)
