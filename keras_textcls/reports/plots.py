"""Matplotlib figures. They need no display, and users' text in them is never read as TeX."""

import base64
import io
import textwrap
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from keras_textcls.data.formulas import without_controls

if TYPE_CHECKING:
    import pandas as pd

    from keras_textcls.models.facts import ClassPromise
    from keras_textcls.reports.drift import Drift
    from keras_textcls.reports.scores import Scores

FOR, AGAINST, GUIDE = "#2f6fdf", "#e8811a", "#999999"
MAX_COLUMNS = 40
MAX_BARS = 12


class Picture(Figure):
    """A figure that a notebook shows whether or not pyplot was imported."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()

    def data_url(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self._repr_png_()).decode()


def reliability(scores: "Scores") -> Picture:
    figure, axes = _shares("Reliability", "Confidence", "Share that is right")
    bins = scores.reliability()
    axes.plot([0, 1], [0, 1], color=GUIDE, linestyle="--", linewidth=1)
    sizes = 12 + 150 * np.sqrt(bins["count"] / bins["count"].max())
    axes.scatter(bins["confidence"], bins["right"], sizes, FOR, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    return figure


def precision_against_coverage(scores: "Scores") -> Picture:
    given = "Share of the true labels found" if scores.multi_label else "Share of texts answered"
    figure, axes = _shares("Precision against coverage", given, "Share of answers that are right")
    confidence, right = scores.claims()
    hits = np.cumsum(right[np.argsort(-confidence, kind="stable")])
    answers = np.arange(1, len(hits) + 1)
    coverage = hits / max(hits[-1], 1) if scores.multi_label else answers / len(hits)
    shown = coverage >= 0.02  # the first few answers are noise
    axes.plot(coverage[shown], (hits / answers)[shown], color=FOR)
    axes.set(xlim=(0, 1))
    if scores.precision is not None:
        reached = scores.coverage
        if scores.multi_label:
            reached = (scores.targets & scores.predictions).sum() / max(hits[-1], 1)
        title = f"This model: {scores.precision:.1%} right, at {reached:.1%}"
        axes.plot(reached, scores.precision, "o", color=AGAINST, clip_on=False, label=title)
        axes.legend(loc="lower left")
    axes.set_ylim(min(axes.get_ylim()[0], 0.9), 1.003)
    return figure


def class_curves(scores: "Scores", promise: "ClassPromise") -> Picture:
    """One class's recall and precision as ever more texts are flagged, with the model's point."""
    figure, axes = _shares(_shortened(promise["label"]), "Share of all texts flagged", "")
    index = scores.class_names.index(promise["label"])
    members, given = scores.members[:, index], scores.marks[:, index] & scores.accepted
    hits = np.cumsum(members[np.argsort(-scores.probabilities[:, index], kind="stable")])
    flagged, right = np.arange(1, scores.rows + 1), np.sum(members & given)
    for measure, curve, reached in [
        ("recall", hits / hits[-1], right / hits[-1]),
        ("precision", hits / flagged, right / max(given.sum(), 1)),
    ]:
        color = FOR if measure == promise["measure"] else GUIDE
        name = f"{measure.capitalize()}: {reached:.1%} at {given.mean():.1%}"
        axes.plot(flagged / scores.rows, curve, color=color, label=name)
        axes.plot(given.mean(), reached, "o", color=AGAINST, clip_on=False, zorder=3)
    name = f"Promised {promise['measure']}: {promise['shown']:.1%}"
    axes.axhline(promise["shown"], color=FOR, linestyle="--", linewidth=1, label=name)
    axes.set(xlim=(0, min(1, 2 * max(given.mean(), members.mean()))), ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def class_shares(table: "pd.DataFrame") -> Picture:
    """The first classes of `Drift.classes`, before and now."""
    shown = table.head(MAX_BARS)
    figure = Picture((4.4, 3.6), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(shown))
    axes.barh(places - 0.2, shown["reference"], 0.4, color=GUIDE, label="Reference")
    axes.barh(places + 0.2, shown["new"], 0.4, color=FOR, label="New texts")
    names = [_shortened(name) for name in shown["class"]]
    axes.set_yticks(places, names, parse_math=False, size=8)
    axes.set(xlabel="Share of the texts", ylim=(len(shown) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle("The classes that moved most" if len(table) > len(shown) else "The classes")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def confidences(drift: "Drift", threshold: float) -> Picture:
    """For each confidence, the share of the texts below it, before and now."""
    figure, axes = _shares("Confidence", "Confidence", "Share of the texts below it")
    axes.ecdf(drift.reference.confidence, color=GUIDE, label="Reference")
    axes.ecdf(drift.new.confidence, color=FOR, label="New texts")
    if 0 < threshold <= 1:
        axes.axvline(threshold, color=AGAINST, linestyle="--", linewidth=1, label="Threshold")
    axes.set(xlim=(0, 1))
    axes.legend(loc="upper left", frameon=False)
    return figure


def explanation(
    title: str, words: list[Any], positions: list[Any], scales: list[int], note: str
) -> Picture:
    """The words' contributions, above the positions' attention over the scales."""
    words, positions = words[:MAX_COLUMNS], positions[:MAX_COLUMNS]
    size = (max(5, 1.5 + 0.5 * len(words)), 5 if positions else 2.8)
    figure = Picture(size, layout="constrained")
    top, *below = figure.subplots(1 + bool(positions), squeeze=False)[:, 0]
    values = [word.contribution for word in words]
    top.bar(range(len(words)), values, color=[FOR if value > 0 else AGAINST for value in values])
    top.axhline(0, color=GUIDE, linewidth=0.8)
    top.set(ylabel="Contribution\n(log-odds)", xlim=(-0.5, max(len(words), 1) - 0.5))
    top.set_title(without_controls(title), parse_math=False)
    top.spines[["top", "right"]].set_visible(False)
    _label_columns(top, words)
    for axes in below:
        weights = np.array([position.weights for position in positions]).T
        axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), weight in np.ndenumerate(weights):
            color = "white" if weight > 0.6 else "black"
            axes.text(column, row, f"{weight:.2f}", ha="center", va="center", size=7, color=color)
        axes.set_yticks(range(len(scales)), [f"{n}-gram" for n in scales])
        axes.set_ylabel("Attention")
        axes.set_xlabel(textwrap.fill(note, int(15 * size[0])), size=8, color="#555555")
        _label_columns(axes, positions)
    return figure


def training_curves(history: dict[str, list[float]]) -> Picture:
    """The first round's loss and accuracy, epoch by epoch."""
    figure = Picture((8.8, 3.2), layout="constrained")
    for name, axes in zip(("loss", "accuracy"), figure.subplots(1, 2), strict=True):
        for key, color, title in [
            (name, GUIDE, "Training rows (the network alone)"),
            (f"val_{name}", FOR, "Validation rows (the whole model)"),
        ]:
            if values := history.get(key):
                axes.plot(range(1, len(values) + 1), values, ".-", color=color, label=title)
        axes.set(title=name.capitalize(), xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=2, frameon=False)
    return figure


def sweep(trials: "pd.DataFrame", names: list[str]) -> Picture:
    """Both validation scores against each setting: every trial, and a line through the best."""
    figure = Picture((3.6 * max(len(names), 1), 3.2), layout="constrained")
    panels = figure.subplots(1, max(len(names), 1), sharey=True, squeeze=False)[0]
    lines = ("score", "Whole model", FOR), ("network_score", "Network", GUIDE)
    for name, axes in zip(names, panels, strict=False):
        for score, label, color in lines:
            tried = trials.dropna(subset=[name, score])
            best = tried.groupby(name)[score].max()
            axes.scatter(tried[name], tried[score], 14, color, alpha=0.4)
            axes.plot(best.index, best, color=color, marker="o", label=label)
        axes.set_xticks(trials[name].dropna().unique())
        axes.set_xlabel(name.replace("_", " ").capitalize(), parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Validation score")
    if names:
        panels[0].legend(frameon=False)
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _shares(title: str, across: str, up: str) -> tuple[Picture, Axes]:
    figure = Picture((4.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, parse_math=False)
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _label_columns(axes: Axes, pieces: list[Any]) -> None:
    texts = [_shortened(piece.text) for piece in pieces]
    axes.set_xticks(range(len(texts)), texts, rotation=40, ha="right", parse_math=False)


def _shortened(value: Any) -> str:
    text = " ".join(without_controls(value).split())
    return text if len(text) <= 24 else text[:23] + "…"
