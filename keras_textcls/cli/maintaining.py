"""The commands that keep a model healthy in production."""

import dataclasses
import json
from typing import Annotated

from typer import Argument, Exit, Option

from keras_textcls.cli.flags import (
    RENAMING,
    AsJson,
    Data,
    LabelledFlags,
    ModelFile,
    OffTopic,
    Output,
    PromiseFlags,
    Report,
    TableFlags,
    TextFlags,
    pairs_of,
    source,
)
from keras_textcls.cli.terminal import library, open_model, say, show
from keras_textcls.data import check_model_path
from keras_textcls.data.formulas import without_controls
from keras_textcls.data.messages import listed

CHANGED = 3
"""The exit status of `monitor`'s alarm. An error gives 1, and a wrong flag 2."""


def calibrate(
    model: ModelFile,
    data: Data,
    *,
    output: Output,
    promises: PromiseFlags,
    off_topic: OffTopic = None,
    as_json: AsJson = False,
    reading: LabelledFlags,
) -> None:
    """Set a model's confidence and thresholds again, on labelled texts that it has not seen.

    A promise that you leave out stays as it was, and --precision none or --recall none ends it.
    """
    check_model_path(output)
    arguments, classifier = promises.given() | reading.given(), open_model(model)
    found = classifier.calibrate(source(data), off_topic=off_topic or None, **arguments)
    classifier.save(output)
    print(json.dumps(dataclasses.asdict(found)) if as_json else without_controls(found.headline()))
    say(f"Wrote {output}.")


def monitor(
    model: ModelFile,
    data: Data,
    *,
    reference: Annotated[
        list[str], Option(help="Texts from when the model did well. Repeat it for several files.")
    ],
    report: Report = None,
    table: TableFlags,
    top: Annotated[int, Option(min=1, help="How many texts to list for labelling.")] = 50,
    false_alarms: Annotated[float, Option(help="The rate of alarms if nothing changed.")] = 0.01,
    tolerance: Annotated[float, Option(help="A change in a smaller share is no alarm.")] = 0.03,
    seed: Annotated[int, Option(min=0, help="For the samples and the test.")] = 0,
    as_json: AsJson = False,
    reading: TextFlags,
) -> None:
    """Say whether new texts differ from earlier ones, and how. The exit status is 3 if they do.

    It needs no labels. --output writes the most unusual texts and some random ones, to label.
    """
    table.checked_format()
    classifier = open_model(model)
    found = library().monitor(
        classifier,
        source(data),
        reference=source(reference),
        report=report,
        top=top,
        false_alarms=false_alarms,
        tolerance=tolerance,
        seed=seed,
        **reading.given(),
    )
    show(found, as_json)
    if table.output:
        found.save(table.output, overwrite=table.overwrite)
    for path in filter(None, (report, table.output)):
        say(f"Wrote {path}.")
    if found.changed:
        raise Exit(CHANGED)


def relabel(
    model: ModelFile,
    changes: Annotated[
        list[str], Argument(metavar="OLD=NEW...", help="Classes that get one name are merged.")
    ],
    *,
    output: Output,
) -> None:
    """Rename or merge a model's classes, with no training."""
    mapping = pairs_of(changes, RENAMING)
    check_model_path(output)
    renamed = open_model(model).relabel(mapping)
    renamed.save(output)
    say(f"Wrote {output}, with {renamed.num_classes:,} classes: {listed(renamed.class_names)}.")
