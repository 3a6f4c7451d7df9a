"""What a good-looking accuracy can hide. Each finding is a sentence with its remedy."""

import itertools

import numpy as np
import scipy

from keras_textcls.data.messages import listed
from keras_textcls.models.text_model import TextModel
from keras_textcls.reports.scores import Scores
from keras_textcls.text import sketches
from keras_textcls.text.corpus import Corpus
from keras_textcls.transformer.network import most_pieces

MANY_CUT = 0.1
MANY_SEEN = 0.03
"""Short texts repeat by chance, so a smaller share is no sign of a leak."""
FEW_CHOSEN = 0.01
"""A smaller share of hard rows moves no score by a point."""
SAMPLE_ROWS = 2000


def diagnose(model: TextModel, corpus: Corpus, scores: Scores) -> list[str]:
    found = _never_predicted(scores), _no_better_than_guessing(scores), _cut_short(model, corpus)
    return [line for line in found if line]


def typical_rows(corpus: Corpus) -> tuple[Corpus, list[str]]:
    """The corpus without the rows that were picked for being hard, and a warning if it has some."""
    chosen = corpus.is_chosen()
    if chosen.mean() < FEW_CHOSEN:
        return corpus, []
    if chosen.all():
        return corpus, [
            "All these rows were picked for being hard, so the scores say little of other texts. "
            "For a true figure, label a random sample (suggest --random)."
        ]
    return corpus.take(corpus.rows[~chosen]), [
        f"{chosen.sum():,} rows were picked for being hard, so only the other {sum(~chosen):,} "
        "are scored."
    ]


def trained_on(model: TextModel, corpus: Corpus) -> list[str]:
    if (share := sketches.share_seen(model.seen, corpus)) < MANY_SEEN:
        return []
    return [
        f"The model was trained on about {share:.0%} of these rows, so its scores on them are too "
        "high. Evaluate on rows that it has not seen, or read its own validation scores."
    ]


def more_off_topic(model: TextModel, scores: Scores) -> list[str]:
    """A warning if the rows hold clearly more off-topic texts than the threshold allows for."""
    share, allowed = scores.off_topic_share, model.facts.off_topic_share
    if share <= 1.5 * allowed or scores.off_topic_abstained == 1:
        return []
    asked = model.facts.promise and model.facts.promise["precision"]
    if asked is not None and (scores.precision or 1) >= asked:
        return []
    return [
        f"{share:.1%} of these rows are off-topic, and the model's threshold allows for "
        f"{f'{allowed:.1%}' if allowed else 'none'}. Calibrate it on rows with their real share "
        "of off-topic texts."
    ]


def _never_predicted(scores: Scores) -> str | None:
    """One or two rows of a class can all be missed by chance, unless the class is a rare one."""
    _, picks, support = scores.counts
    enough = support >= (1 if scores.rows >= 20 * len(support) else 3)
    if not (names := list(itertools.compress(scores.class_names, enough & (picks == 0)))):
        return None
    who = f"The class {listed(names)} is" if len(names) == 1 else f"{listed(names, 5)} are"
    return (
        f"{who} never predicted on these {scores.rows:,} rows. Label more such examples, "
        "or ask calibrate for a recall of that class (--recall CLASS=0.9)."
    )


def _no_better_than_guessing(scores: Scores) -> str | None:
    """A model that finds the rare classes is of use even at a lower accuracy."""
    if scores.multi_label or scores.accuracy == 1:
        return None
    counts, rows = scores.counts.support, round(scores.distinct_rows)
    share, present = counts.max() / counts.sum(), np.flatnonzero(counts)
    by_chance = scipy.special.bdtrc(round(scores.accuracy * rows) - 1, rows, share)
    recall = scores.counts.recall[present].mean()
    if len(present) < 2 or by_chance < 0.025 or recall > 1 / len(present) + 0.2:
        return None
    return (
        f"The model is no better than guessing the commonest class: it gets {scores.accuracy:.1%} "
        f"right, and always answering {listed([scores.class_names[counts.argmax()]])} gets "
        f"{share:.1%}. Check the columns with inspect and the labels with review, or add rows."
    )


def _cut_short(model: TextModel, corpus: Corpus) -> str | None:
    if model.linear is not None and model.encoder.max_bytes > model.encoder.network_bytes:
        return None  # The linear branch reads the rest.
    name = "word_ids" if "word_ids" in model.id_names else "char_ids"
    unit = "words" if name == "word_ids" else "characters"
    most = getattr(model.encoder, f"max_{unit}")
    texts = corpus.texts.read(np.random.default_rng(0).permutation(corpus.rows)[:SAMPLE_ROWS])
    lengths = model.encoder.encode(texts, [name])[0][name].row_lengths().numpy()
    if (share := np.mean(lengths >= most)) <= MANY_CUT:
        return None
    limit = most_pieces(model.network)
    cut = (
        f"{share:.0%} of the texts are cut short: the network reads their first {most:,} "
        f"{'pieces' if limit else unit}."
    )
    if limit and most >= limit:
        return f"{cut} Its backbone can read no more; if the rest matters, split the texts."
    more = min(4 * most, limit or 4 * most)
    return f"{cut} If the rest matters, train with a larger max_{unit} (--set max_{unit}={more})."
