"""Why a model gave a label: the result of `explain`."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.console import Group
from rich.table import Table
from rich.text import Text

from keras_textcls.data.messages import quoted
from keras_textcls.reports.display import Shown, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


ATTENTION_NOTE = (
    "Attention is how the network mixes phrase lengths at each word. It varies little, and does "
    "not show which words decided."
)
WORTH_NAMING = 0.25
"""Of the largest contribution. A word with less is not named as a reason."""


class Word(NamedTuple):
    """A word, or a passage of a long text, and how far the label's log-odds fall without it."""

    text: str
    start: int
    end: int
    contribution: float


class Position(NamedTuple):
    """A word, or with pooling a span of words, and the attention that it gives each scale."""

    text: str
    start: int
    end: int
    weights: list[float]


@dataclass(frozen=True, repr=False)
class Explanation(Shown):
    """Draws itself in a notebook; `rich.print` shows it in colour in a terminal.

    Attributes:
        text: The text, unchanged.
        label: The class that is explained.
        confidence: Its probability.
        words: The words that were examined, in order.
        scales: The words that each scale of a dense network reads; otherwise empty.
        attention: Each position's weights over those scales.
        exited: Whether the linear branch was sure, and answered without the network.
        abstains: Whether the model gives this text no answer.
        shows_attention: Whether the attention is drawn too.
    """

    text: str
    label: Any
    confidence: float
    words: list[Word]
    scales: list[int]
    attention: list[Position]
    exited: bool = False
    abstains: bool = False
    shows_attention: bool = False
    macro = "explanation"

    @property
    def attention_note(self) -> str:
        """What the attention shows, for whoever sees it."""
        if self.exited:
            return f"The linear branch answered this text alone. {ATTENTION_NOTE}"
        return ATTENTION_NOTE

    def top_words(self, count: int = 3) -> list[Word]:
        """The words that speak most for the label."""
        return sorted(self.words, key=lambda word: -word.contribution)[:count]

    def reasons(self) -> str:
        """The words that decided, in a sentence or two."""
        least = WORTH_NAMING * self._full_scale()
        reasons = [quoted(word.text) for word in self.top_words(3) if word.contribution >= least]
        line = "No single word decided."
        if reasons:
            named = " and ".join(filter(None, [", ".join(reasons[:-1]), reasons[-1]]))
            line = f"{named} speak{'s' * (len(reasons) == 1)} most for it."
        worst = min(self.words, key=lambda word: word.contribution, default=None)
        if worst and worst.contribution <= -least:
            line += f" {quoted(worst.text)} speaks against it."
        return line + " The model is too unsure to answer." * self.abstains

    def to_dict(self) -> dict[str, Any]:
        lists = {
            name: [x._asdict() for x in getattr(self, name)] for name in ("words", "attention")
        }
        return dataclasses.asdict(self) | lists

    def plot(self) -> "Figure":
        """The contributions, and if it was asked for, the attention as in the paper's Figure 4."""
        from keras_textcls.reports import plots

        title = f"{self.label} ({self.confidence:.1%})"
        attention = self.attention if self.shows_attention else []
        return plots.explanation(title, self.words, attention, self.scales, self.attention_note)

    def pieces(self) -> list[tuple[str, float]]:
        """The text in pieces, each with its contribution on a scale from -1 to 1."""
        largest = self._full_scale()
        pieces, done = [], 0
        for word in self.words:
            pieces += [
                (self.text[done : word.start], 0.0),
                (word.text, word.contribution / largest),
            ]
            done = word.end
        rest = self.text[done:]
        return [*pieces, (rest if len(rest) <= 200 else rest[:200] + "…", 0.0)]

    def _full_scale(self) -> float:
        """The largest contribution, with a floor, so that slight ones do not look decisive."""
        return max([0.5, *(abs(word.contribution) for word in self.words)])

    def __rich__(self) -> Group:
        marked = Text.assemble(*(plain(text, _style(share)) for text, share in self.pieces()))
        ranked = Table("word", "contribution", box=None, pad_edge=False)
        for word in sorted(self.words, key=lambda word: -abs(word.contribution))[:5]:
            ranked.add_row(plain(word.text), f"{word.contribution:+.2f}")
        title = Text.assemble(plain(self.label, "bold"), f" ({self.confidence:.1%}). ")
        parts: list[Any] = [title + plain(self.reasons()), marked, "", ranked]
        if self.attention and self.shows_attention:
            grid = Table("attention", *(f"{n}-gram" for n in self.scales), box=None, pad_edge=False)
            for position in self.attention[:40]:
                cells = (Text(f"{weight:.2f}", _style(weight)) for weight in position.weights)
                grid.add_row(plain(position.text), *cells)
            parts += ["", grid, Text(self.attention_note, "dim")]
        return Group(*parts)


def _style(share: float) -> str:
    """Blue for, orange against: a pair that colour-blind readers can tell apart."""
    if abs(share) < 0.1:
        return ""
    full = (70, 140, 255) if share > 0 else (255, 140, 40)
    red, green, blue = (round(255 - (255 - part) * abs(share)) for part in full)
    return f"black on rgb({red},{green},{blue})"
