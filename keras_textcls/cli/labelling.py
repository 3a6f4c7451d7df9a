"""The commands of the labelling loop: mend the labels, and add more."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from keras_textcls.cli.flags import (
    AsJson,
    Data,
    LabelledFlags,
    ModelFile,
    TableFlags,
    TextFlags,
    source,
)
from keras_textcls.cli.terminal import library, open_model, say, show
from keras_textcls.data import open_examples, write_results

if TYPE_CHECKING:
    from keras_textcls.reports.listing import Listing

Top = Annotated[int, Option(min=1, help="How many to give.")]


def review(
    data: Data,
    *,
    top: Top = 50,
    table: TableFlags,
    as_json: AsJson = False,
    reading: LabelledFlags,
) -> None:
    """List the rows whose labels are likeliest wrong."""
    table.checked_format(as_json)
    open_examples(source(data), **reading.given())
    _give(library().review(source(data), top=top, **reading.given()), table, as_json)


def suggest(
    model: ModelFile,
    data: Data,
    *,
    top: Top = 100,
    random: Annotated[
        bool, Option("--random", help="Give only random texts, to measure accuracy on.")
    ] = False,
    seed: Annotated[int, Option(min=0, help="For the random texts.")] = 0,
    exclude: Annotated[
        list[Path] | None, Option(help="Leave out this file's texts. Repeat it for several.")
    ] = None,
    table: TableFlags,
    as_json: AsJson = False,
    reading: TextFlags,
) -> None:
    """List the unlabelled texts most worth labelling next, in a file to fill in and train on."""
    table.checked_format(as_json)
    options = {"random": random, "seed": seed, "exclude": exclude or None, **reading.given()}
    _give(open_model(model).suggest(source(data), top, **options), table, as_json)


def _give(listing: "Listing", table: TableFlags, as_json: bool) -> None:
    if not (table.output or as_json):
        show(listing)
        return
    format, columns = "jsonl" if as_json else None, list(listing.table.columns)
    write_results(listing, table.output, format, columns, overwrite=table.overwrite)
    if table.output:
        say(f"{listing.headline} Wrote {table.output}.")
