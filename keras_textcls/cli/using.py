"""The commands that score, compare and explain models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_textcls.cli.flags import (
    RENAMING,
    AsJson,
    Data,
    LabelledFlags,
    ModelFile,
    OffTopic,
    Report,
    TableFlags,
    TextFlags,
    Threshold,
    pairs_of,
    source,
)
from keras_textcls.cli.terminal import library, open_known_texts, open_model, say, show
from keras_textcls.data import read_model_config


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
    scores = library().evaluate(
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
    table: TableFlags,
    as_json: AsJson = False,
    reading: LabelledFlags,
) -> None:
    """Test whether a new model beats an old one. --output writes the texts that changed."""
    table.checked_format()
    mapping, models = pairs_of(relabel, RENAMING), (open_model(old), open_model(new))
    comparison = library().compare(
        *models, source(data), relabel=mapping, off_topic=off_topic or None, **reading.given()
    )
    show(comparison, as_json)
    if table.output:
        comparison.save(table.output, overwrite=table.overwrite)
        say(f"Wrote {table.output}.")


def explain(
    model: ModelFile,
    text: Annotated[str, Argument(help="The text to explain.")],
    label: Annotated[str | None, Option(help="A class other than the model's answer.")] = None,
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
    rows = open_known_texts(
        source(data), read_model_config(model).get("metadata", {}), reading.given()
    )
    show(open_model(model).phrases((row.text for row in rows), top), as_json)
