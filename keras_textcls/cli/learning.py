"""The commands that go from data to a model."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import keras_textcls as ktc
from keras_textcls.cli.flags import Output, TrainingFlags, WeightedFlags, chat_teacher, source
from keras_textcls.cli.terminal import say, start_tensorflow
from keras_textcls.data import (
    KnownColumns,
    atomic_path,
    check_model_path,
    check_writable,
    inbox_options,
    open_examples,
    open_inbox,
    read_classes,
    read_model_config,
)

OptionalData = Annotated[
    list[str] | None,
    Argument(help="Labelled files, a folder, a glob or a name. With --classes there need be none."),
]


def train(
    data: OptionalData = None,
    *,
    output: Output,
    training: TrainingFlags,
    checkpoint: Annotated[
        Path | None, Option(help="The file to go on from. By default OUTPUT.checkpoint.")
    ] = None,
    keep_teacher: Annotated[
        Path | None, Option(help="A .keras file for the transformer that is trained to teach.")
    ] = None,
    reading: WeightedFlags,
) -> None:
    """Train a classifier. After an interruption, the same command goes on."""
    arguments = _prepare(data, output, training, reading)
    arguments |= {"output": output, "checkpoint": checkpoint or f"{output}.checkpoint"}
    ktc.train(source(data) if data else None, keep_teacher=keep_teacher, **arguments)


def tune(
    data: OptionalData = None,
    *,
    output: Output,
    max_trials: Annotated[int | None, Option(help="8, unless --max-seconds is given.")] = None,
    max_seconds: Annotated[float | None, Option(help="Start no trial after this long.")] = None,
    directory: Annotated[
        Path | None, Option(help="Where trials are kept. By default OUTPUT.sweeps.")
    ] = None,
    objective: Annotated[
        str, Option(help="Whose score picks the winner: model or network.")
    ] = "model",
    plot: Annotated[Path | None, Option(help="A PNG file for the scores by setting.")] = None,
    training: TrainingFlags,
    reading: WeightedFlags,
) -> None:
    """Search for better settings with KerasTuner; those that you give stay fixed."""
    if plot:
        check_writable(plot)
    arguments = _prepare(data, output, training, reading)
    arguments |= {"max_trials": max_trials, "max_seconds": max_seconds, "objective": objective}
    arguments["directory"] = directory or f"{output}.sweeps"
    search = ktc.tune(source(data) if data else None, **arguments)
    if search.best_model is None:
        return
    formats = {x: "{:.2%}".format for x in search.trials if x.endswith(("score", "noise"))}
    formats["seconds"] = "{:.0f}".format
    print(search.trials.to_string(index=False, formatters=formats))
    search.best_model.save(output)
    say(f"Saved {output}.")
    if plot:
        with atomic_path(plot) as partial:
            search.plot().savefig(partial, dpi=110)


def _prepare(
    data: list[str] | None, output: Path, training: TrainingFlags, reading: WeightedFlags
) -> dict[str, Any]:
    """Find the mistakes that need no TensorFlow, then start it."""
    check_model_path(output)
    arguments = training.given() | reading.given()
    if not (data or training.unlabelled):
        raise ValueError("Name the labelled data, or give --classes and --unlabelled.")
    if training.classes is not None:
        read_classes(training.classes)
    examples = None
    if data:
        old = read_model_config(training.like) if training.like else {"metadata": {}}
        known = {
            "multi_label": old.get("multi_label", False),
            "known": KnownColumns.of(old["metadata"]),
        }
        examples = open_examples(source(data), **known | reading.given())
    if training.unlabelled not in (None, "-"):
        columns = KnownColumns(examples.text_columns) if examples else KnownColumns()
        open_inbox(training.unlabelled, known=columns, **inbox_options(reading.given(), examples))
    instructions = arguments.pop("instructions", "")
    if chat := chat_teacher(training.teacher, instructions):
        arguments["teacher"] = chat
        arguments.setdefault("answers", f"{output}.answers.jsonl")
    elif instructions:
        raise ValueError("--instructions is for a chat teacher; add --teacher chat:MODEL.")
    elif training.teacher == "none":
        arguments["teacher"] = None
    start_tensorflow()
    return arguments
