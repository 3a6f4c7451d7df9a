"""Arguments and flags that several commands share."""

import ast
import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from keras_textcls.cli.terminal import library
from keras_textcls.data import check_output, check_writable, results_format
from keras_textcls.data.overwriting import check_report

Data = Annotated[list[str], Argument(help="Files, a folder, a glob, or a name such as sample.")]
ModelFile = Annotated[Path, Argument(help="A .keras file from train or tune.")]
Output = Annotated[Path, Option("--output", "-o", help="The .keras file to write.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Threshold = Annotated[float | None, Option(min=0, max=1, help="Abstain below this confidence.")]
OffTopic = Annotated[
    list[str] | None, Option(help='A label that means "none of these". It can be repeated.')
]
Report = Annotated[Path | None, Option(help="Also write an HTML page here.")]
RENAMING = "A change of class is OLD=NEW, such as tech=technical"
_WRITTEN = ("output", "report", "plot", "checkpoint", "directory", "keep_teacher")
"""The parameters that name what a command writes. Any other may name something that it reads."""
_NOT_SETTINGS = (
    "texts",
    "labels",
    "output",
    "checkpoint",
    "directory",
    "max_trials",
    "max_seconds",
)


@dataclasses.dataclass
class FlagGroup:
    """A command's parameter of such a type becomes one flag for each field."""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclasses.dataclass
class TableFlags(FlagGroup):
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .csv, .tsv or .jsonl file to write.")
    ] = None
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file.")] = False

    def checked_format(self, as_json: bool = False) -> str:
        """Refuse, before any long work, a table that cannot be written."""
        if self.output:
            check_writable(self.output)
            check_output(self.output, overwrite=self.overwrite)
        return results_format(self.output, "jsonl" if as_json else None)


@dataclasses.dataclass
class TextFlags(FlagGroup):
    text_column: Annotated[list[str] | None, Option(help="Repeat it to join several.")] = None
    encoding: Annotated[str | None, Option(help="Unless UTF-8, UTF-16 or Windows-1252.")] = None
    format: Annotated[str | None, Option(help="Such as csv or lines, if the name hides it.")] = None
    header: Annotated[bool | None, Option(help="Whether the first row names the columns.")] = None
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None
    split: Annotated[str | None, Option(help="The part of a folder or name, such as test.")] = None
    separator: Annotated[str | None, Option(help="Between the cells, such as ::: or tab.")] = None
    quote: Annotated[str | None, Option(help="What encloses cells, such as ' or none.")] = None
    skip_rows: Annotated[str | None, Option(help="How many lines at the top, or which: 2-3,7.")] = (
        None
    )


@dataclasses.dataclass
class LabelledFlags(TextFlags):
    label_column: Annotated[
        list[str] | None, Option(help="Repeat it for columns that each mark a class.")
    ] = None
    multi_label: Annotated[
        bool | None, Option("--multi-label", help="A row has any number of labels.")
    ] = None
    label_separator: Annotated[str | None, Option(help="Between a row's labels: | or so.")] = None


@dataclasses.dataclass
class WeightedFlags(LabelledFlags):
    weight_column: Annotated[str | None, Option(help="A column of sample weights.")] = None


@dataclasses.dataclass
class PromiseFlags(FlagGroup):
    precision: Annotated[
        list[str] | None,
        Option(metavar="[CLASS=]0.95", help="Abstain so that this share of the answers is right."),
    ] = None
    recall: Annotated[
        list[str] | None,
        Option(metavar="CLASS=0.95", help="Find this share of a class. Both can be repeated."),
    ] = None

    def given(self) -> dict[str, Any]:
        given = super().given()
        for name in given.keys() & {"precision", "recall"}:
            rule = f"--{name} takes CLASS=SHARE for each class, such as complaint=0.95"
            first, *others = given[name]
            if name == "precision" and not others and isinstance(_literal(first), int | float):
                given[name] = float(first)
            else:
                pairs = pairs_of([] if given[name] == ["none"] else given[name], rule)
                given[name] = {label: _literal(share) for label, share in pairs.items()}
        return given


@dataclasses.dataclass
class TrainingFlags(PromiseFlags):
    classes: Annotated[
        str | None, Option(help="A file of names and descriptions, or names such as a,b,c.")
    ] = None
    off_topic: OffTopic = None
    like: Annotated[Path | None, Option(help="Train as this .keras file was trained.")] = None
    architecture: Annotated[
        str | None, Option(help="dense_cnn, which is the default, wide or pretrained.")
    ] = None
    recipe: Annotated[str | None, Option(help="auto, which is the default, or paper.")] = None
    vectors: Annotated[
        str | None, Option(help="A file of word vectors, glove, word2vec or pretrained.")
    ] = None
    teacher: Annotated[
        str | None, Option(help="auto, a .keras file, chat:MODEL at OPENAI_BASE_URL, or none.")
    ] = None
    instructions: Annotated[str | None, Option(help="What a chat teacher should know.")] = None
    budget: Annotated[int | None, Option(min=1, help="The most texts to ask it about.")] = None
    answers: Annotated[
        Path | None, Option(help="Keeps its answers. By default OUTPUT.answers.jsonl.")
    ] = None
    unlabelled: Annotated[str | None, Option(help="Texts for the teacher to label.")] = None
    backbone: Annotated[
        str | None, Option(help="The transformer: auto, a hub name or a folder.")
    ] = None
    validation: Annotated[str | None, Option(help="A share such as 0.1, or a file.")] = None
    epochs: Annotated[int | None, Option(help="At most this many.")] = None
    batch_size: Annotated[int | None, Option(help="Over all devices.")] = None
    learning_rate: Annotated[float | None, Option(help="At its peak.")] = None
    window_size: Annotated[int | None, Option(help="Of the dense network's blocks.")] = None
    depth: Annotated[int | None, Option(help="The dense network's number of blocks.")] = None
    class_weight: Annotated[str | None, Option(help="balanced, or {'rare': 3}.")] = None
    mixed_precision: Annotated[
        bool | None, Option("--mixed-precision", help="Compute in 16 bits, for a GPU.")
    ] = None
    seed: Annotated[int | None, Option(min=0, help="The same seed gives the same model.")] = None
    strategy: Annotated[str, Option(help="auto, single, mirrored or multi-worker.")] = "auto"
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Any other setting of the recipe."),
    ] = None

    def given(self) -> dict[str, Any]:
        given = super().given()
        if self.class_weight is not None:
            given["class_weight"] = _literal(self.class_weight)
        if self.validation is not None and isinstance(_literal(self.validation), int | float):
            given["validation"] = _literal(self.validation)
        for setting in given.pop("settings", ()):
            name, equals, value = setting.partition("=")
            if not equals:
                raise ValueError(f"--set takes NAME=VALUE, such as dropout=0.5, not {setting}.")
            if name in _NOT_SETTINGS:
                raise ValueError(f"{name} is no setting of the recipe; see the command's --help.")
            given[name.replace("-", "_")] = value if name == "alphabet" else _literal(value)
        return given


def chat_teacher(name: str | None, instructions: str = "") -> Any:
    """The `ChatTeacher` that a name such as chat:MODEL stands for; otherwise `None`."""
    if not (name and name.startswith("chat:")):
        return None
    return library().ChatTeacher(name.removeprefix("chat:"), instructions=instructions)


def pairs_of(arguments: list[str] | None, rule: str) -> dict[str, str]:
    """Split arguments such as `refunds=billing` at their last `=`, or else raise with `rule`."""
    pairs: dict[str, str] = {}
    for argument in arguments or ():
        name, _, value = argument.rpartition("=")
        if not (name and value):
            raise ValueError(f"{rule}, not {argument}.")
        if pairs.setdefault(name, value) != value:
            raise ValueError(f"{name} is given both {pairs[name]} and {value}; keep one.")
    return pairs


def source(data: list[str]) -> str | list[Path]:
    """The data to read. Several names become paths, since strings could also be texts."""
    if "" in data:
        raise ValueError("A name of the data is empty; name a file, a folder or a data set.")
    return data[0] if len(data) == 1 else [Path(name) for name in data]


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spell out the command's `FlagGroup` parameters for Typer, and gather them again.

    Every command passes through here, so this is also where its outputs are checked.
    """
    parameters: list[inspect.Parameter] = []
    groups = {}
    for each in inspect.signature(command).parameters.values():
        if isinstance(each.annotation, type) and issubclass(each.annotation, FlagGroup):
            groups[each.name] = each.annotation
            parameters += inspect.signature(each.annotation).parameters.values()
        else:
            parameters.append(each)

    @functools.wraps(command)
    def run(**values: Any) -> None:
        _check_outputs(values)
        for name, group in groups.items():
            values[name] = group(*(values.pop(field.name) for field in dataclasses.fields(group)))
        command(**values)

    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in keywords}
    return run


def _check_outputs(values: dict[str, Any]) -> None:
    """Refuse an output that is one of the command's inputs."""
    no_inputs = {*_WRITTEN, *(field.name for field in dataclasses.fields(WeightedFlags))}
    inputs = [value for name, value in values.items() if name not in no_inputs]
    for output in filter(None, map(values.get, _WRITTEN)):
        check_output(output, *inputs)
    if values.get("report"):
        check_report(values["report"])


def _literal(text: str) -> Any:
    """A number, truth value, list or dict as Python spells it; otherwise the text itself."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        return text
