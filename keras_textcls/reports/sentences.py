"""A model and its scores in plain sentences, for readers who did not train it."""

from typing import Any

from keras_textcls.data.messages import counted, quoted
from keras_textcls.models.text_model import TextModel
from keras_textcls.reports.scores import Scores

_KINDS = {
    "dense_cnn": "a dense convolutional network",
    "wide": "a wide network over words and characters",
    "pretrained": "a pretrained transformer",
}
FEWEST_ROWS = 10
"""A class with fewer rows is not named as the weakest, since chance decides that."""


def about_model(model: Any) -> str:
    """Name a `TextClassifier`'s file, its kind and its classes."""
    kind = _KINDS.get(model.network.name, "a custom network")
    kind += " with a linear branch" * (model.linear is not None)
    if (teacher := model.facts.teacher or {}).get("used"):
        kind += f", taught by {teacher['name']}"
    line = f"{kind}. It gives a text {'any' if model.multi_label else 'one'} of "
    line += f"{model.num_classes:,} classes."
    return f"{model.file_name}, {line}" if model.file_name else line[0].upper() + line[1:]


def about_threshold(model: TextModel) -> str:
    if model.multi_label:
        each = model.decision.bars()
        span = " to ".join(dict.fromkeys(f"{x:.3f}" for x in (each.min(), each.max())))
        line = f"{span}. A class is selected when its probability reaches its threshold."
    elif threshold := float(model.decision.threshold.numpy()):
        line = f"{threshold:.3f}. Below that confidence, the model abstains."
    else:
        promised = model.decision.bars().any()
        line = "None, but for the promises." if promised else "None. The model answers every text."
    return line


def about_scores(scores: Scores) -> list[str]:
    lines = [*_accuracy(scores), *_abstaining(scores), *_classes(scores)]
    if scores.by_teacher:
        lines.insert(0, "The labels are a teacher's answers, so every figure is agreement with it.")
    gap = 100 * scores.calibration_error
    return [*lines, f"Its confidence is off by {gap:.1f} points on average (calibration error)."]


def _accuracy(scores: Scores) -> list[str]:
    low, high = scores.accuracy_interval
    texts = counted(int(scores.in_scope.sum()), "text")
    if scores.multi_label:
        line = f"The model selects exactly the right labels for {scores.accuracy:.1%} of {texts}."
    else:
        line = f"The model's class is right for {scores.accuracy:.1%} of {texts}"
        line += " that have a class." if scores.off_topic_share else "."
    line += f" On more texts like these, expect {low:.1%} to {high:.1%} (95% interval)."
    return [f"{line} {scores.missed()}".strip()]


def _abstaining(scores: Scores) -> list[str]:
    if scores.precision is None:
        return ["It answers none of the texts."]
    lines = []
    if scores.multi_label:
        lines.append(
            f"Of the labels that it selects, {scores.precision:.1%} are right. It selects none for "
            f"{1 - scores.coverage:.1%} of the texts."
        )
    elif scores.coverage < 1 or scores.off_topic_share:
        lines.append(
            f"It answers {scores.coverage:.1%} of all the texts, and {scores.precision:.1%} of "
            "those answers are right."
        )
    if scores.off_topic_share:
        lines.append(
            f"{scores.off_topic_share:.1%} of the texts are off-topic, so any answer to them is "
            f"wrong. It abstains on {scores.off_topic_abstained:.1%} of those, and answers "
            f"{scores.in_scope_coverage:.1%} of the others."
        )
    return lines


def _classes(scores: Scores) -> list[str]:
    line = f"With every class counted equally, however rare, it scores {scores.macro_f1:.1%}"
    line += " (macro-F1)."
    judged = scores.per_class.query(f"support >= {FEWEST_ROWS} and f1 < 1")
    for name, precision, recall, *_ in judged.nsmallest(1, "f1").itertuples():
        line += (
            f" It is weakest on {quoted(name)}: it finds {recall:.0%} of those texts, and is "
            f"right {precision:.0%} of the times that it picks that class."
        )
    return [line]
