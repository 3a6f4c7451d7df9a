"""Whether the texts that a model gets have changed. It needs no labels."""

import dataclasses
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import Example, check_output, check_writable
from keras_textcls.models.scoring import check_top
from keras_textcls.reports.drift import Drift, Traffic
from keras_textcls.reports.drift_checks import Checks
from keras_textcls.reports.listing import Listing
from keras_textcls.reports.novelty import find_novelty, new_phrases, words_of
from keras_textcls.reports.page import files_in, name_of, write_drift_report
from keras_textcls.text import sketches
from keras_textcls.text.corpus import Corpus, chunked, group_of
from keras_textcls.text.reader import Reader
from keras_textcls.workflows.opening import Model, opened

SAMPLE_ROWS = 2000
"""Of each set. That shows a change of a few percent, and the time grows with its cube."""
FEW_ROWS = 100
MANY_SEEN = 0.2
"""Above this share of training texts, a set makes the model look surer than it is."""
LOWEST_RATE = 1e-4
SHOWN = 10


def monitor(
    model: Model,
    texts: Any,
    *,
    reference: Any,
    report: str | os.PathLike[str] | None = None,
    top: int = 50,
    false_alarms: float = 0.01,
    tolerance: float = 0.03,
    seed: int = 0,
    **options: Any,
) -> Drift:
    """Say, with no labels, whether new texts differ from earlier ones, and how.

    It tests their wording, the classes' shares, and how often the model abstains. Of a large
    set, 2,000 texts are drawn at random as it streams.

    Args:
        model: A classifier or its `.keras` file.
        texts: The new texts: a list, a table, or files.
        reference: Texts from a time when the model did well, in any of the same forms.
        report: Also write an HTML page here.
        top: How many of the texts that are least like the reference to list.
        false_alarms: With no change, at most this share of calls raises the alarm.
        tolerance: A change that touches a smaller share of the texts raises no alarm.
        seed: For the samples and the test.
        **options: Those of `read_examples`, for both sets.

    Returns:
        A result whose `changed` is the verdict, and whose `table` holds the texts to label.

    Example:
        >>> may = [f"Where is parcel {number}?" for number in range(200)]
        >>> june = [*may[:150], *(f"Do you sell gift card {number}?" for number in range(50))]
        >>> found = ktc.monitor(model, june, reference=may)
        >>> found.changed, "gift card" in found.table["text"][0]
        (True, True)
    """
    _check_settings(top, false_alarms, tolerance)
    files = [*files_in(texts), *files_in(reference)]
    if report is not None:
        check_writable(report)
        check_output(report, model, files)
    classifier, random = opened(model), np.random.default_rng(seed)
    reader = Reader.for_model(classifier, **options)
    streams = reader.unlabelled(reference), reader.unlabelled(texts)  # both open before any is read
    old, old_rows = _sample(streams[0], random, "reference")
    new, new_rows = _sample(streams[1], random, "new")
    both = [*old["text"], *new["text"]]
    is_new = np.arange(len(both)) >= len(old)

    probabilities = classifier.predict(both)
    answers = classifier.decision.answers(probabilities)
    confidence, abstained = np.asarray(answers["confidence"]), ~np.asarray(answers["accepted"])
    members = classifier.targets.indicators(answers, classifier.num_classes)
    checks, words = Checks(is_new, false_alarms, tolerance), words_of(both)
    novelty = find_novelty(words, is_new, checks.level, seed)
    of_classes, shares = checks.classes(members, classifier.class_names)
    found, notes = [checks.wording(novelty), of_classes], _too_few(len(old), len(new))
    if seen := _trained_on(classifier, old, new):
        notes.append(seen)
    else:
        found.append(checks.abstentions(abstained))

    def traffic(source: Any, rows: int, side: np.ndarray) -> Traffic:
        name = name_of(files_in(source))
        return Traffic(name, rows, confidence[side], float(abstained[side].mean()))

    unusual = _to_label(classifier, new, novelty.scores[is_new], probabilities[is_new], top)
    more = f" The {SHOWN} that moved most are shown." * (len(shares) > SHOWN)
    drift = Drift(
        traffic(reference, old_rows, ~is_new),
        traffic(texts, new_rows, is_new),
        found,
        false_alarms,
        Listing(f"Each class's share of the texts.{more}", shares, SHOWN),
        Listing("Phrases that rose, by their share of the texts.", new_phrases(words, is_new)),
        dataclasses.replace(unusual, source=files),
        notes,
    )
    for line in notes:
        warnings.warn(line, stacklevel=2)
    if report is not None:
        write_drift_report(Path(report), classifier, drift)
    return drift


def _check_settings(top: int, false_alarms: float, tolerance: float) -> None:
    check_top(top)
    if not LOWEST_RATE <= false_alarms < 1:
        raise ValueError(
            f"false_alarms is {false_alarms}, but must be a fraction such as 0.01, and at least "
            f"{LOWEST_RATE}."
        )
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance is {tolerance}, but must be a fraction such as 0.03.")


def _sample(
    texts: Iterable[str], random: np.random.Generator, which: str
) -> tuple[pd.DataFrame, int]:
    """The `row` and `text` of an even sample, and how many texts there are. Blanks do not count."""
    kept: list[tuple[float, int, str]] = []
    count = 0
    filled = ((row, text) for row, text in enumerate(texts, 1) if text.strip())
    for chunk in chunked(filled, SAMPLE_ROWS):
        keys = random.random(len(chunk))
        bound = kept[-1][0] if len(kept) == SAMPLE_ROWS else 1
        kept = sorted(kept + [(keys[x], *chunk[x]) for x in np.flatnonzero(keys < bound)])
        kept, count = kept[:SAMPLE_ROWS], count + len(chunk)
    if not count:
        raise ValueError(f"There are no {which} texts to compare: every row is empty.")
    rows = sorted(each[1:] for each in kept)
    return pd.DataFrame(rows, columns=["row", "text"], dtype=object), count


def _too_few(*counts: int) -> list[str]:
    if min(counts) >= FEW_ROWS:
        return []
    return [
        f"With only {min(counts):,} texts in one set, only a large change can show. Gather "
        "several hundred for each."
    ]


def _trained_on(model: TextClassifier, old: pd.DataFrame, new: pd.DataFrame) -> str | None:
    """Short texts repeat by chance in both sets alike, so it is the difference that counts."""
    before, now = (
        sketches.share_seen(model.seen, Corpus(Example(text, "", 1.0) for text in each["text"]))
        for each in (old, new)
    )
    if before - now < MANY_SEEN:
        return None
    return (
        f"The model was trained on about {before:.0%} of the reference, and is surer of those "
        "texts than of any new ones, so abstentions are not compared. A reference of real "
        "traffic that it has not seen is better."
    )


def _to_label(
    model: TextClassifier,
    new: pd.DataFrame,
    scores: np.ndarray,
    probabilities: np.ndarray,
    top: int,
) -> Listing:
    """The texts with the highest scores, without copies, in the columns that `suggest` writes."""
    order = np.argsort(-scores, kind="stable")
    order = order[~new["text"].iloc[order].map(group_of).duplicated().to_numpy()][:top]
    chosen, probabilities = new.iloc[order], probabilities[order]
    likeliest = [model.class_names[index] for index in probabilities.argmax(1)]
    table = {
        "text": pd.Series(list(chosen["text"]), dtype=object),
        "label": "",
        "suggested": model.labels_for(probabilities) if model.multi_label else likeliest,
        "confidence": probabilities.max(1).astype(float).round(4),
        "row": list(chosen["row"]),
    }
    more = f" The first {SHOWN} of {len(order):,} are shown." * (len(order) > SHOWN)
    headline = f"The new texts that are least like the reference.{more}"
    return Listing(headline, pd.DataFrame(table), SHOWN)
