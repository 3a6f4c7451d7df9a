"""The command that serves the labelling page."""

import contextlib
import socket
from pathlib import Path
from typing import Annotated

from typer import Option

from keras_textcls.cli.flags import Data, TextFlags, source
from keras_textcls.cli.terminal import library, say
from keras_textcls.data.extras import import_extra


def label(
    inbox: Data,
    *,
    classes: Annotated[
        str | None, Option(help="A file of names and descriptions, or names such as a,b,c.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", help="The CSV file of answers, to start or to go on with.")
    ] = Path("labels.csv"),
    model: Annotated[Path | None, Option(help="A .keras file to start from.")] = None,
    off_topic: Annotated[
        list[str] | None, Option(help='The label that means "none of these".')
    ] = None,
    multi_label: Annotated[
        bool, Option("--multi-label", help="A text has any number of labels.")
    ] = False,
    backbone: Annotated[
        str | None, Option(help="The transformer: auto, a hub name or a folder.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="By default, any free one.")] = 0,
    reading: TextFlags,
) -> None:
    """Label an inbox in your browser, with a model that learns from each answer."""
    import_extra("flask", "label")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise OSError(f"Cannot listen on port {port}; choose another, or leave it out.") from error
    with listener:
        say("Reading the inbox and loading the encoder.")
        work = library().Labelling(
            source(inbox),
            classes=classes,
            output=output,
            model=model,
            off_topic=off_topic,
            multi_label=multi_label,
            backbone=backbone,
            **reading.given(),
        )
        from keras_textcls.labelling.server import page_server

        server, address = page_server(work, listener)
        say(f"Open this address. Every answer is saved in {output} at once; Ctrl-C ends.")
        print(address, flush=True)
        with contextlib.closing(work):
            server.serve_forever()  # It returns at Ctrl-C.
    say(f"Stopped, with {len(work.sheet.contents.answers):,} texts answered in {output}.")
