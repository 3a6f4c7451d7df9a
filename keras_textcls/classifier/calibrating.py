"""`TextClassifier.calibrate`: which rows count, and which promises the model is held to."""

import dataclasses
from collections.abc import Callable, Iterable

from keras_textcls.models.blending import Parts
from keras_textcls.models.calibration import Calibration, calibrate
from keras_textcls.models.promise import Asked, ByClass, last_asked
from keras_textcls.models.text_model import TextModel
from keras_textcls.text import sketches
from keras_textcls.text.corpus import Corpus
from keras_textcls.text.near_copies import copy_groups


def recalibrate(
    model: TextModel,
    corpus: Corpus,
    parts_of: Callable[[Iterable[str]], Parts],
    precision: float | ByClass | None,
    recall: ByClass | None,
) -> Calibration:
    """A promise that is left out stays as it was asked for, and so does the model's threshold."""
    facts, earlier = model.facts, last_asked(model.facts)
    asked = Asked.of(
        earlier["precision"] if precision is None else precision,
        earlier["recall"] if recall is None else recall,
        model.class_names,
    )
    corpus.target_table(model.class_names)  # It refuses an unknown label, also in a trained row.
    fresh = corpus.take(corpus.rows[~sketches.has_learned(model.seen, corpus.groups[corpus.rows])])
    if not fresh.in_scope() or len(fresh) < 0.05 * len(corpus):
        raise ValueError(
            "The model was trained on these rows, so they cannot show how it does on new texts. "
            "Calibrate it on other rows, or give your promises to train, which holds rows out."
        )
    share = float(fresh.is_off_topic().mean())
    # A threshold that only off-topic rows had set can be set anew by other such rows.
    replaced = share and facts.off_topic_share and not facts.promise
    if precision is None and not replaced:
        asked = dataclasses.replace(asked, least_threshold=float(model.decision.threshold.numpy()))
    targets, groups = fresh.targets(model.class_names), copy_groups(fresh)[fresh.rows]
    found = calibrate(model.decision, *parts_of(fresh.each_text()), targets, asked, groups=groups)
    facts.thresholds_set(fresh.off_topic, share, found.promise, found.class_promises)
    return dataclasses.replace(found, left_out=len(corpus) - len(fresh))
