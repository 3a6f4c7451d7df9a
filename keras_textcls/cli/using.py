"""The commands that score, compare and explain models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import keras_textcls as ktc
from keras_textcls.cli.flags import (
    AsJson,
    Data,
    LabelledFlags,
    ModelFile,
    Results,
    TextFlags,
    Threshold,
    source,
)
from keras_textcls.cli.terminal import check_results, open_model, open_model_texts, say, show


def evaluate(
    model: ModelFile,
    data: Data,
    *,
    report: Annotated[Path | None, Option(help="Also write an HTML page here.")] = None,
    threshold: Threshold = None,
    as_json: AsJson = False,
    reading: LabelledFlags,
) -> None:
    """Score a model on labelled texts: in all, by class, and its confusions."""
    classifier = open_model(model, threshold)
    show(ktc.evaluate(classifier, source(data), report=report, **reading.given()), as_json)
    if report:
        say(f"Wrote {report}.")


def compare(
    old: Annotated[Path, Argument(help="The .keras file of the model that you have.")],
    new: Annotated[Path, Argument(help="The .keras file of the model that would replace it.")],
    data: Data,
    *,
    output: Results = None,
    as_json: AsJson = False,
    reading: LabelledFlags,
) -> None:
    """Test whether a new model beats an old one. --output writes the texts that changed."""
    check_results(output)
    models = open_model(old), open_model(new)
    comparison = ktc.compare(*models, source(data), **reading.given())
    show(comparison, as_json)
    if output:
        comparison.save(output)
        say(f"Wrote {output}.")


def explain(
    model: ModelFile,
    text: Annotated[str, Argument(help="The text to explain.")],
    label: Annotated[str | None, Option(help="A class other than the likeliest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how much each word counted, and the dense network's attention."""
    show(open_model(model).explain(text, label), as_json)


def phrases(
    model: ModelFile,
    data: Data,
    *,
    top: Annotated[int, Option(min=1, help="Phrases for each class and scale.")] = 5,
    as_json: AsJson = False,
    reading: TextFlags,
) -> None:
    """Rank each class's telling phrases in some texts, at each scale of the dense network."""
    rows = open_model_texts(source(data), model, reading.given())
    show(open_model(model).phrases((row.text for row in rows), top), as_json)
