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
from keras_textcls.data import ReadOptions, open_examples, write_results
from keras_textcls.data.worksheets import open_worksheet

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
    random: Annotated[
        bool, Option("--random", help="Give a random sample, to measure accuracy on.")
    ] = False,
    seed: Annotated[int, Option(min=0, help="For the random sample.")] = 0,
    exclude: Annotated[
        list[Path] | None, Option(help="Leave out this file's texts. Repeat it for several.")
    ] = None,
    output: Results = None,
    as_json: AsJson = False,
    reading: TextFlags,
) -> None:
    """List the unlabelled texts most worth labelling next, in a file to fill in and train on."""
    check_results(output, as_json)
    classifier = open_model(model)
    if output and not random and _is_from_an_earlier_round(output, model):
        say(f"Note: {output} is older than the model, so its texts count as passed over.")
        exclude = [*(exclude or []), output]
    options = {"random": random, "seed": seed, "exclude": exclude or None, **reading.given()}
    _give(classifier.suggest(source(data), top, **options), output, as_json)


def _is_from_an_earlier_round(output: Path, model: Path) -> bool:
    """With the same model, the same command gives the same list again."""
    if not output.is_file() or output.stat().st_mtime >= model.stat().st_mtime:
        return False
    table = open_worksheet(output, ReadOptions())
    return table is not None and table.worksheet == "suggestions"


def _give(listing: "Listing", output: Path | None, as_json: bool) -> None:
    if not (output or as_json):
        show(listing)
        return
    write_results(listing, output, "jsonl" if as_json else None, list(listing.table.columns))
    if output:
        say(f"{listing.headline} Wrote {output}.")
