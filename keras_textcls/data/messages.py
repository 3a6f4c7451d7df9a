"""Put users' values into one-line messages."""

from collections.abc import Iterable
from dataclasses import dataclass, field

INBOX_HINT = " For an inbox, use --unlabelled: inspect --unlabelled shows how it is read."


def printable(value: object, width: int = 60) -> str:
    """`value` on one short line, with terminal escapes and line breaks spelled out."""
    text = str(value)
    if len(text) > width:
        text = text[: width - 3] + "..."
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(value: object) -> str:
    return f'"{printable(value)}"'


def listed(values: Iterable[object], most: int = 12) -> str:
    values = list(values)
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(printable, values[:most])) + more


def example_line(text: str, label: object = None) -> str:
    """Show a text with any label as they were read, so that the user sees a misread file."""
    if label is None:
        return printable(text, 110)
    name = (listed(label, 4) or "(none)") if isinstance(label, tuple) else printable(label, 40)
    return f"{name}: {printable(text, 90)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass
class Tally:
    """Counts rows of one kind, and remembers where the first ten are."""

    count: int = 0
    places: list[object] = field(default_factory=list)

    def add(self, place: object) -> None:
        self.count += 1
        if self.count <= 10:
            self.places.append(place)

    def where(self, unit: str) -> str:
        more = ", ..." if self.count > len(self.places) else ""
        return f"{unit}{'' if self.count == 1 else 's'} {listed(self.places)}{more}"
