"""The command that exports a model, for TF Serving or for ONNX Runtime."""

import json
import re
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import keras_textcls as ktc
from keras_textcls.cli.flags import ModelFile
from keras_textcls.cli.terminal import open_model
from keras_textcls.data import check_writable, read_export_description
from keras_textcls.data.model_files import check_onnx_extra, is_onnx_name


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
        check_onnx_extra("onnx", "onnxruntime")
    check_writable(directory if is_onnx_name(directory) else directory / "version")
    classifier = open_model(model)  # first: naming `ktc.publish` would start TensorFlow aloud
    if no_early_exit:
        classifier.early_exit = False
    if is_onnx_name(directory):
        classifier.export(directory, quantize=quantize)
        quoted = shlex.quote(str(directory))
        print(f"# Wrote {_on_one_line(directory)}. To try it:")
        print(f"echo 'Some text to classify' | keras-textcls predict {quoted} -")
        return
    version = ktc.publish(classifier, directory, quantize=quantize)
    assert version is not None
    print(f"# Wrote {_on_one_line(version)}. To serve it (the image is amd64 only) and call it:")
    for command in commands(directory, read_export_description(version)["image"]):
        print(shlex.join(command))


def _on_one_line(path: Path) -> str:
    return shlex.quote(" ".join(str(path).splitlines()))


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
