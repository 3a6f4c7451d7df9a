"""What a model or an export holds, for `inspect`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rich.table import Table

from keras_textcls.data.messages import listed, quoted
from keras_textcls.reports.display import plain


@dataclass(frozen=True)
class Summary:
    """Draws an export's description, or a model's. An older one lacks some of the keys."""

    description: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.description

    def __rich__(self) -> Table:
        about, table = self.description, Table.grid(padding=(0, 2))
        table.add_column(style="bold")
        table.add_column(overflow="fold")
        threshold, label = about["threshold"], about.get("label_column")
        if isinstance(threshold, dict):
            threshold = listed((f"{name} {value:.2f}" for name, value in threshold.items()), 200)
        elif threshold is not None:
            threshold = f"{threshold:.3f}" if threshold else "0, so it always answers"
        settings = (
            f"{x}={value!r:.40}" for x, value in about["settings"].items() if value is not None
        )
        teacher = about.get("teacher") or {}
        for name, value in {
            "Architecture": about["architecture"] + ", multi-label" * about["multi_label"],
            "Classes": f"{len(about['classes']):,}: {listed(about['classes'], 200)}",
            "Text columns": " + ".join(about["input"]["columns"]),
            "Label column": listed(label) if isinstance(label, list) else label,
            "Validation": _scores(about["validation"]),
            "Agreement": _agreement(about.get("agreement")),
            "Teacher": teacher.get("used")
            and f"{teacher['name']}; {_scores(teacher.get('validation'))}",
            "Threshold": threshold,
            "Promises": "\n".join(_promises(about)),
            "Off-topic": _off_topic(about.get("off_topic")),
            "Early exit": "on" if about.get("early_exit") else "off",
            "Warnings": "\n".join(about.get("warnings", ())),
            "Exported": about.get("created"),
            "Server image": about.get("image"),
            "Settings": ", ".join(settings),
        }.items():
            if value:
                table.add_row(name, plain(value))
        return table


def _scores(scores: dict[str, Any] | None) -> str:
    if not scores:
        return "not validated"
    low, high = scores["accuracy_interval"]
    return (
        f"accuracy {scores['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}), macro-F1 "
        f"{scores['macro_f1']:.1%}, on {scores['rows']:,} rows"
    )


def _agreement(found: dict[str, Any] | None) -> str:
    """How often the model gives the teacher's answer, which says nothing of who is right."""
    if not found:
        return ""
    low, high = found["interval"]
    line = (
        f"gives the teacher's answer for {found['agreement']:.1%} (95% interval {low:.1%} to "
        f"{high:.1%}) of {found['rows']:,} held-out texts"
    )
    coverage, answered = found.get("coverage"), found.get("answered_agreement")
    if coverage is not None and coverage < 1:
        line += f"; it answers {coverage:.1%} of them"
        line += (
            f", and agrees on {answered:.1%} of those" if coverage and answered is not None else ""
        )
    return line


def _promises(about: dict[str, Any]) -> Iterator[str]:
    """What the rows showed, which may be less than was asked for."""
    for each in filter(None, [about.get("promise"), *about.get("class_promises", ())]):
        if "label" in each:
            line = f"a {each['measure']} of {each['shown']:.1%} for {quoted(each['label'])}"
            line += f", which flags {each['flagged']:.1%} of all texts"
        else:
            line = f"a precision of {each['precision']:.1%}"
        labelled = " that a teacher labelled" * each.get("agreement", False)
        yield f"{line}, on {each['rows']:,} rows{labelled}"


def _off_topic(found: dict[str, Any] | None) -> str:
    if not found:
        return ""
    return f"{listed(found['labels'])}: {found['share']:.1%} of the rows that it was calibrated on"
