"""What can be said of a student when there are no true labels to judge it by."""

from typing import Any

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.data.messages import listed, printable
from keras_textcls.reports.scores import Scores
from keras_textcls.text.corpus import Corpus

SHARES_FROM_ROWS = 5000
EXAMPLES, EXAMPLES_OF_MANY, MANY_CLASSES = 3, 2, 20

ACCURACY_IS_UNKNOWN = (
    "The accuracy is unknown: the model was compared only with its teacher, which may itself be "
    "wrong. Ten minutes of labelling measure it and improve it: keras-textcls label INBOX "
    "--classes CLASSES -o labels.csv"
)


def summary(scores: Scores) -> dict[str, Any]:
    """Of scores against a teacher's answers. None of its names says accuracy."""
    return {
        "rows": scores.rows,
        "agreement": scores.accuracy,
        "interval": list(scores.accuracy_interval),
        "macro_f1": scores.macro_f1,
        "coverage": scores.coverage,
        "answered_agreement": scores.precision,
        "off_topic_share": scores.off_topic_share,
    }


def headline(found: dict[str, Any], precision: float | None) -> str:
    low, high = found["interval"]
    line = (
        f"Agreement with the teacher: {found['agreement']:.1%} (95% interval {low:.1%} to "
        f"{high:.1%}), on {found['rows']:,} held-out texts."
    )
    if share := found["off_topic_share"]:
        line += f" The teacher finds {share:.1%} of them off-topic; the threshold allows for that."
    if precision is not None and found["answered_agreement"] is not None:
        line += (
            f" The model answers {found['coverage']:.1%} of them, and agrees on "
            f"{found['answered_agreement']:.1%} of those. With the teacher as its fallback, that "
            f"saves {found['coverage']:.0%} of the calls."
        )
    return line


def survey_classes(
    model: TextClassifier, texts: Corpus
) -> tuple[dict[str, float], list[str], list[str]]:
    """Each class's share of the texts, lines that show a few texts of each, and any warning."""
    sample = np.random.default_rng(0).permutation(texts.rows)[:SHARES_FROM_ROWS]
    read = list(texts.take(sample).each_text())
    probabilities = model.predict(read)
    kind = model.targets.given if texts.off_topic else model.targets.indicators
    chosen = kind(model.decision.answers(probabilities), model.num_classes)
    shares = dict(zip(map(str, model.class_names), chosen.mean(0).tolist(), strict=True))
    count = EXAMPLES if len(shares) <= MANY_CLASSES else EXAMPLES_OF_MANY
    lines = ["The model's classes, each with its share of the texts, and a few of them at random:"]
    for index in np.argsort(-chosen.sum(0), kind="stable"):
        name = str(model.class_names[index])
        lines.append(f"  {shares[name]:6.1%}  {printable(name)}")
        shown = np.flatnonzero(chosen[:, index])[:count]
        lines += [f"            {printable(read[row], 88)}" for row in shown]
    empty = [name for name, share in shares.items() if not share]
    warning = (
        f"No text was given to {listed(empty, 5)}. If such texts exist, describe those classes in "
        "the texts' own words, or label an example of each."
    )
    return shares, lines, [warning] if empty else []
