"""Show how a source was read, and what may be wrong with it."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from keras_textcls.data.classes import check_classes
from keras_textcls.data.examples import ExampleFiles, open_examples
from keras_textcls.data.messages import counted, example_line, listed, printable, quoted
from keras_textcls.data.sources import Source
from keras_textcls.data.texts import TextFiles, open_inbox

if TYPE_CHECKING:
    from rich.console import RenderableType

_CLASSES_SHOWN = 20
_FEW_ROWS = 5


@dataclass
class Inspection:
    """What was read. Rich draws it, and `to_dict` gives it for JSON.

    Attributes:
        characters: The shortest, median, 95th percentile and longest text; `words` likewise.
        duplicates: The number of rows whose text repeats an earlier row's.
        examples: A few `text`s as they were read, each with its `label` if it has one.
        label_column: It is `None` for an inbox, which has no `classes` or `conflicts` either.
        classes: The number of rows of each class, largest first.
        conflicts: The number of texts that appear with different labels.
    """

    files: list[str]
    format: str
    encoding: str | None
    columns: list[str]
    text_columns: list[str]
    rows: int
    characters: dict[str, int]
    words: dict[str, int]
    duplicates: int
    doubts: list[str]
    examples: list[dict[str, Any]]
    label_column: str | None = None
    classes: dict[str, int] = field(default_factory=dict)
    conflicts: int = 0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __rich__(self) -> "RenderableType":
        from rich.console import Group
        from rich.table import Table
        from rich.text import Text

        facts = Table.grid(padding=(0, 2))
        facts.add_column(style="bold")
        facts.add_column(overflow="fold")
        for name, value in {
            "Read": ", ".join(self.files[:3]) + (", ..." if len(self.files) > 3 else ""),
            "Format": ", ".join(filter(None, [self.format, self.encoding])),
            "Columns": listed(self.columns, 30),
            "Text": " + ".join(self.text_columns),
            "Label": self.label_column,
            "Rows": f"{self.rows:,}",
            "Classes": self.label_column and f"{len(self.classes):,}",
            "Characters": ", ".join(f"{key} {n:,}" for key, n in self.characters.items()),
            "Words": ", ".join(f"{key} {n:,}" for key, n in self.words.items()),
            "Duplicates": counted(self.duplicates, "row"),
            "Conflicting labels": self.label_column and counted(self.conflicts, "text"),
        }.items():
            if value:
                facts.add_row(name, Text(printable(value, 1000)))

        balance = Table("Class", "Rows", "Share", "", box=None, pad_edge=False)
        balance.columns[1].justify = balance.columns[2].justify = "right"
        largest, half = max(self.classes.values(), default=1), _CLASSES_SHOWN // 2
        for rank, (label, rows) in enumerate(self.classes.items()):
            if rank < half or rank >= len(self.classes) - half:
                cells = (printable(label, 40), f"{rows:,}", f"{rows / self.rows:.1%}")
                balance.add_row(*map(Text, cells), Text("#" * round(20 * rows / largest), "cyan"))
            elif rank == half:
                balance.add_row(Text(f"({len(self.classes) - 2 * half:,} more)", "dim"))
        doubts = [Text(f"! {printable(doubt, 1000)}", "yellow") for doubt in self.doubts]
        shown = [Text(f"  {example_line(**example)}") for example in self.examples]
        parts: list[list[Any]] = [
            [Text("Examples", "bold"), *shown],
            [balance] * bool(self.classes),
            doubts,
        ]
        return Group(facts, *(line for part in parts if part for line in ["", *part]))


def inspect_inbox(source: Source, **options: Any) -> Inspection:
    """Describe the texts of an inbox, as `train` would read them."""
    files = open_inbox(source, **options)
    found, _ = _describe(files, ((row.text, None) for row in files if row.text))
    if not found.rows:
        found.doubts.append("There are no texts.")
    return found


def inspect_examples(source: Source, **options: Any) -> Inspection:
    """Describe labelled data, as `train` would read it."""
    examples = open_examples(source, **options)
    found, conflicts = _describe(examples, (example[:2] for example in examples))
    column = examples.label_column
    found.label_column = column if isinstance(column, str) else " + ".join(column)
    found.doubts += _class_doubts(found.classes, found.rows)
    # This doubt comes last, since it explains the rare classes above it.
    found.doubts.sort(key=lambda doubt: "--multi-label" in doubt)
    if conflicts:
        first = next(example.text for example in examples if hash(example.text) in conflicts)
        found.doubts.append(
            f"Conflicting labels on {counted(len(conflicts), 'text')}, such as {quoted(first)}."
        )
    return found


def _describe(
    files: ExampleFiles | TextFiles, rows: Iterable[tuple[str, Any]]
) -> tuple[Inspection, set[int]]:
    """Read the rows, keeping 24 bytes of each. Also return the hashes of conflicting texts."""
    import numpy as np

    counts: Counter[str] = Counter()
    text_hashes, label_hashes, characters, words = array("q"), array("q"), array("I"), array("I")
    firsts: dict[Any, dict[str, Any]] = {}
    for text, label in rows:
        if len(firsts) < _FEW_ROWS and label is None:
            firsts[text] = {"text": text[:500]}
        elif len(firsts) < _FEW_ROWS:
            firsts.setdefault(label, {"text": text[:500], "label": label})
        labels = () if label is None else label if isinstance(label, tuple) else (label,)
        counts.update(labels)
        text_hashes.append(hash(text))
        label_hashes.append(hash(frozenset(labels)))
        characters.append(len(text))
        words.append(len(text.split()))
    order = np.lexsort((label_hashes, text_hashes))
    texts, labelled = np.asarray(text_hashes)[order], np.asarray(label_hashes)[order]
    repeats = texts[1:] == texts[:-1]
    conflicts = set(texts[1:][repeats & (labelled[1:] != labelled[:-1])].tolist())

    def spread(lengths: "array[int]") -> dict[str, int]:
        values = np.percentile(lengths or [0], [0, 50, 95, 100]).round().astype(int).tolist()
        return dict(zip(("min", "median", "p95", "max"), values, strict=True))

    tables = files.tables
    found = Inspection(
        files=[table.name for table in tables],
        format=", ".join(dict.fromkeys(table.format for table in tables)),
        encoding=", ".join(dict.fromkeys(t.encoding for t in tables if t.encoding)) or None,
        columns=list(tables[0].columns),
        text_columns=list(files.text_columns),
        rows=len(texts),
        characters=spread(characters),
        words=spread(words),
        duplicates=int(repeats.sum()),
        doubts=list(files.notes),
        examples=list(firsts.values()),
        classes=dict(counts.most_common()),
        conflicts=len(conflicts),
    )
    return found, conflicts


def _class_doubts(counts: dict[str, int], rows: int) -> list[str]:
    try:
        check_classes(counts, rows)
    except ValueError as error:
        return [str(error)]
    doubts = []
    if rare := [label for label, count in counts.items() if count < _FEW_ROWS]:
        doubts.append(f"Classes with fewer than {_FEW_ROWS} rows: {listed(rare)}.")
    if max(counts.values()) >= 10 * min(counts.values()):
        ratio = max(counts.values()) // min(counts.values())
        doubts.append(f"The largest class has {ratio:,} times the rows of the smallest.")
    return doubts
