"""Whether the texts that a model gets have changed. It needs no labels."""

import itertools
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import Example
from keras_textcls.data.overwriting import check_report, files_in
from keras_textcls.models.scoring import check_top
from keras_textcls.reports.drift import Drift, Traffic
from keras_textcls.reports.drift_checks import Checks
from keras_textcls.reports.listing import Listing
from keras_textcls.reports.novelty import find_novelty, new_phrases, words_of
from keras_textcls.reports.page import name_of, write_drift_report
from keras_textcls.reports.suggesting import Rows, to_label
from keras_textcls.text import sketches
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.reader import Reader
from keras_textcls.text.sampling import Sample, without_copies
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
    set, 2,000 texts are drawn at random as it streams. Copies of a text count once.

    Args:
        model: A classifier or its `.keras` file.
        texts: The new texts: a list, a table, or files.
        reference: Texts from a time when the model did well, in any of the same forms.
        report: Also write an HTML page here.
        top: How many texts to list: those least like the reference, and some at random.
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
    inputs = files_in(model, texts, reference)
    if report is not None:
        check_report(report, inputs)
    classifier = opened(model)
    reader = Reader.for_model(classifier, **options)
    streams = {"reference": reader.unlabelled(reference), "new": reader.unlabelled(texts)}
    samples = [Sample(SAMPLE_ROWS, f"{x} {seed}").add(enumerate(streams[x], 1)) for x in streams]
    for which, sample in zip(streams, samples, strict=True):
        if not sample.read:
            raise ValueError(f"There are no {which} texts to compare: every row is empty.")
    old, new = (without_copies(sorted(sample.rows())) for sample in samples)
    both = [text for _, text in old + new]
    is_new = np.arange(len(both)) >= len(old)
    counted = _counted(samples[0], samples[1], sketches.groups_of(both), is_new, seed)

    answers = classifier.decision.answers(classifier.predict(both))
    confidence, abstained = np.asarray(answers["confidence"]), ~np.asarray(answers["accepted"])
    members = classifier.targets.indicators(answers, classifier.num_classes)
    checks = Checks(is_new, counted, false_alarms, tolerance)
    words = words_of(list(itertools.compress(both, counted)))
    novelty = find_novelty(words, is_new[counted], checks.level, seed)
    of_classes, shares = checks.classes(members, classifier.class_names)
    found, notes = [checks.wording(novelty), of_classes], _too_few(len(old), len(new))
    if seen := _trained_on(classifier, old, new):
        notes.append(seen)
    else:
        found.append(checks.abstentions(abstained))

    def traffic(source: Any, rows: int, side: np.ndarray) -> Traffic:
        name = name_of(files_in(source))
        return Traffic(name, rows, confidence[side], float(abstained[side].mean()))

    candidates = list(itertools.compress(new, counted[is_new]))
    unusual = [candidates[x] for x in np.argsort(-novelty.scores[is_new[counted]], kind="stable")]
    listed = to_label(classifier, unusual, [], top).drop(columns="picked")
    phrases = new_phrases(words, is_new[counted])
    drift = Drift(
        traffic(reference, samples[0].read, ~is_new),
        traffic(texts, samples[1].read, is_new),
        found,
        false_alarms,
        Listing("Each class's share of the texts, the largest moves first.", shares, SHOWN, inputs),
        Listing("Phrases that rose, by their share of the texts.", phrases, None, inputs),
        Listing("The new texts that are least like the reference.", listed, SHOWN, inputs),
        to_label(classifier, unusual, samples[1].rows(), top),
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


def _counted(
    old: Sample, new: Sample, groups: np.ndarray, is_new: np.ndarray, seed: int
) -> np.ndarray:
    """Which of the two sets' distinct texts, given by `group_of`, are evidence for the tests.

    A text that is in both sets counts for the set of one of its rows, drawn at random. To count it
    for both would make a common text look commoner in the smaller set.
    """
    rows = sketches.groups_of(text for _, text in old.rows() + new.rows())
    order = np.random.default_rng(seed).permutation(len(rows))
    distinct, first = np.unique(rows[order], return_index=True)
    counts_as_new = order[first] >= len(old.rows())
    counted = counts_as_new[np.searchsorted(distinct, groups)] == is_new
    return counted if 0 < counts_as_new.sum() < len(distinct) else np.ones_like(counted)


def _too_few(*counts: int) -> list[str]:
    if min(counts) >= FEW_ROWS:
        return []
    return [
        f"With only {min(counts):,} distinct texts in one set, only a large change can show. "
        "Gather several hundred for each."
    ]


def _trained_on(model: TextClassifier, old: Rows, new: Rows) -> str | None:
    """Short texts repeat by chance in both sets alike, so it is the difference that counts."""
    before, now = (
        sketches.share_seen(model.seen, Corpus(Example(text, "", 1.0) for _, text in each))
        for each in (old, new)
    )
    if before - now < MANY_SEEN:
        return None
    return (
        f"The model was trained on about {before:.0%} of the reference, and is surer of those "
        "texts than of any new ones, so abstentions are not compared. A reference of real "
        "traffic that it has not seen is better."
    )
