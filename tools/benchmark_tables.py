"""The benchmark's results as Markdown tables and a plot."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tools.measuring import machine, markdown

TITLES = {
    "word_svm": "Word SVM",
    "word_char_svm": "Word + char SVM",
    "fasttext": "fastText",
    "ours": "keras-textcls",
    "vectors": "With vectors",
    "minilm": "MiniLM",
}
SPEED_COLUMNS = {
    "seconds": ("Training, s", "{:,.0f}"),
    "texts_per_second": ("Texts per second", "{:,.0f}"),
    "median_ms": ("One text: median, ms", "{:.2f}"),
    "p99_ms": ("99th percentile, ms", "{:.2f}"),
    "peak_gb": ("Training's peak memory, GB", "{:.1f}"),
}


def write(results: dict[str, dict[str, Any]], folder: Path) -> None:
    keys = ["set", "model", "run"]
    named = (dict(zip(keys, name.rsplit(".", 2), strict=True)) | x for name, x in results.items())
    table = pd.DataFrame(named, columns=[*keys, "accuracy", "megabytes", *SPEED_COLUMNS])
    timed = table[table["run"] == "speed"].set_index("model")
    parts = [_accuracy(table[table["run"] != "speed"]), _speed(timed), machine()]
    (folder / "tables.md").write_text("\n\n".join(parts) + "\n")
    print(*parts, sep="\n\n")
    if len(timed):
        _plot(timed).savefig(folder / "speed.png", dpi=110)


def _accuracy(runs: pd.DataFrame) -> str:
    means = 100 * runs.pivot_table("accuracy", "set", "model").reindex(columns=list(TITLES))
    best = means[["word_svm", "word_char_svm", "fasttext"]].max(axis=1)
    leads = means[["ours", "vectors"]].sub(best, axis=0)
    sizes = runs[runs["model"] == "ours"].groupby("set")["megabytes"].max()
    rows = []
    for name, row in means.iterrows():
        cells = {model: _cell(value, "{:.1f}") for model, value in row.items()}
        for model, lead in leads.loc[name].items():
            cells[model] += _cell(lead, " ({:+.1f})")
        rows.append([f"`{name}`", *cells.values(), _cell(sizes.get(name), "{:.0f}")])
    mean_leads = [_cell(leads[m].mean(), "{:+.2f}") if m in leads else "" for m in TITLES]
    rows.append(["Mean lead", *mean_leads, ""])
    return markdown(["Accuracy, %", *TITLES.values(), "Our file, MB"], rows)


def _speed(timed: pd.DataFrame) -> str:
    rows = [
        [TITLES[model], *(_cell(row[name], form) for name, (_, form) in SPEED_COLUMNS.items())]
        for model, row in timed.iterrows()
    ]
    return markdown(["", *(title for title, _ in SPEED_COLUMNS.values())], rows)


def _plot(timed: pd.DataFrame) -> Figure:
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    for model, row in timed.iterrows():
        point = row["texts_per_second"], 100 * row["accuracy"]
        axes.scatter(*point, color="#2f6fdf" if model == "ours" else "#777777")
        title = TITLES[model] + " (on a sample)" * (model == "minilm")
        above = 7 if model == "ours" else -14
        axes.annotate(title, point, (0, above), textcoords="offset points", ha="center", size=9)
    axes.set(xscale="log", xlabel="Texts per second, raw text in", ylabel="Accuracy, %")
    axes.set_title(timed["set"].iloc[0])
    axes.margins(0.2)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _cell(value: Any, form: str) -> str:
    return "" if pd.isna(value) else form.format(value)
