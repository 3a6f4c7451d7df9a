"""The command that exports a model, for TF Serving or for ONNX Runtime."""

import json
import re
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_textcls.cli.flags import ModelFile
from keras_textcls.cli.terminal import library, open_model
from keras_textcls.data import check_writable, import_extra, read_export_description
from keras_textcls.data.formulas import without_controls
from keras_textcls.data.model_files import is_onnx_name


def export(
    model: ModelFile,
    directory: Annotated[
        Path,
        Argument(
            metavar="TARGET",
            help="A file such as tickets.onnx, or a folder of versions such as serving/tickets.",
        ),
    ],
    quantize: Annotated[
        bool, Option("--quantize", help="Store the large tables in 8 bits.")
    ] = False,
    no_early_exit: Annotated[
        bool, Option("--no-early-exit", help="Run the network on every text.")
    ] = False,
) -> None:
    """Write an ONNX file or the next version for TF Serving, and print how to run it."""
    if is_onnx_name(directory):
        import_extra("onnx", "onnx")
    check_writable(directory if is_onnx_name(directory) else directory / "version")
    classifier = open_model(model)
    if no_early_exit:
        classifier.early_exit = False
    if is_onnx_name(directory):
        classifier.export(directory, quantize=quantize)
        wrote, how = directory, "To try it"
        lines = [
            f"echo 'Some text to classify' | keras-textcls predict {shlex.quote(str(wrote))} -"
        ]
    else:
        wrote = library().publish(classifier, directory, quantize=quantize)
        how = "To serve it (the image is amd64 only) and call it"
        lines = list(map(shlex.join, commands(directory, read_export_description(wrote)["image"])))
    comment = f"# Wrote {shlex.quote(' '.join(str(wrote).splitlines()))}. {how}:"
    print(without_controls("\n".join([comment, *lines])))


def commands(directory: Path, image: str) -> list[list[str]]:
    directory = directory.resolve()
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", directory.name).strip("_") or "model"
    source = f"source={directory}"
    if "," in source or '"' in source:  # Docker reads a mount as a row of CSV
        source = '"' + source.replace('"', '""') + '"'
    mount = f"type=bind,{source},target=/models/{name},readonly"
    # The image starts the server from a shell script, so Ctrl-C reaches it only through a terminal.
    serve = ["docker", "run", "--rm", "-it", "-p", "127.0.0.1:8501:8501", "--mount", mount]
    request = json.dumps({"instances": ["Some text to classify"]})
    return [
        [*serve, "-e", f"MODEL_NAME={name}", image],
        ["curl", "-d", request, f"http://localhost:8501/v1/models/{name}:predict"],
    ]
