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

OffTopic = Annotated[
    list[str] | None, Option(help='A label that means "none of these". Repeat it for several.')
]
Report = Annotated[Path | None, Option(help="Also write an HTML page here.")]


def evaluate(
    model: ModelFile,
    data: Data,
    *,
    report: Report = None,
    threshold: Threshold = None,
    off_topic: OffTopic = None,
    as_json: AsJson = False,
    reading: LabelledFlags,
) -> None:
    """Score a model on labelled texts: in all, by class, and its confusions."""
    classifier = open_model(model, threshold)
    scores = ktc.evaluate(
        classifier, source(data), report=report, off_topic=off_topic or None, **reading.given()
    )
    show(scores, as_json)
    if report:
        say(f"Wrote {report}.")


def compare(
    old: Annotated[Path, Argument(help="The .keras file of the model that you have.")],
    new: Annotated[Path, Argument(help="The .keras file of the model that would replace it.")],
    data: Data,
    *,
    relabel: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="A class that was renamed or merged. Repeat it."),
    ] = None,
    off_topic: OffTopic = None,
    output: Results = None,
    as_json: AsJson = False,
    reading: LabelledFlags,
) -> None:
    """Test whether a new model beats an old one. --output writes the texts that changed."""
    check_results(output)
    mapping, models = mapping_of(relabel), (open_model(old), open_model(new))
    comparison = ktc.compare(
        *models, source(data), relabel=mapping, off_topic=off_topic or None, **reading.given()
    )
    show(comparison, as_json)
    if output:
        comparison.save(output)
        say(f"Wrote {output}.")


def explain(
    model: ModelFile,
    text: Annotated[str, Argument(help="The text to explain.")],
    label: Annotated[str | None, Option(help="A class other than the likeliest.")] = None,
    attention: Annotated[
        bool, Option("--attention", help="Also show the dense network's attention.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show which words decided, and how much each counted."""
    show(open_model(model).explain(text, label, attention=attention), as_json)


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


def mapping_of(changes: list[str] | None) -> dict[str, str]:
    """From arguments such as `refunds=billing`. The last `=` divides one, as in `<=5=cheap`."""
    mapping: dict[str, str] = {}
    for change in changes or ():
        old, _, new = change.rpartition("=")
        if not (old and new):
            raise ValueError(f"A change of class is OLD=NEW, such as tech=technical, not {change}.")
        if mapping.setdefault(old, new) != new:
            raise ValueError(f"{old} is given two new names, {mapping[old]} and {new}; keep one.")
    return mapping
