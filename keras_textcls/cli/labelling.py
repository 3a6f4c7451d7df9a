"""The commands of the labelling loop: mend the labels, and add more."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import keras_textcls as ktc
from keras_textcls.cli.flags import (
    AsJson,
    Data,
    LabelledFlags,
    ModelFile,
    Results,
    TextFlags,
    source,
)
from keras_textcls.cli.terminal import check_results, open_model, say, show, start_tensorflow
from keras_textcls.data import open_examples, write_results

if TYPE_CHECKING:
    from keras_textcls.reports.listing import Listing

Top = Annotated[int, Option(min=1, help="How many to give.")]


def review(
    data: Data,
    *,
    top: Top = 50,
    output: Results = None,
    as_json: AsJson = False,
    reading: LabelledFlags,
) -> None:
    """List the rows whose labels are likeliest wrong."""
    check_results(output, as_json)
    open_examples(source(data), **reading.given())
    start_tensorflow()
    _give(ktc.review(source(data), top=top, **reading.given()), output, as_json)


def suggest(
    model: ModelFile,
    data: Data,
    *,
    top: Top = 100,
    output: Results = None,
    as_json: AsJson = False,
    reading: TextFlags,
) -> None:
    """List the unlabelled texts most worth labelling next, in a file to fill in and train on."""
    check_results(output, as_json)
    _give(open_model(model).suggest(source(data), top, **reading.given()), output, as_json)


def _give(listing: "Listing", output: Path | None, as_json: bool) -> None:
    if not (output or as_json):
        show(listing)
        return
    write_results(listing, output, "jsonl" if as_json else None, list(listing.table.columns))
    if output:
        say(f"{listing.headline} Wrote {output}.")
