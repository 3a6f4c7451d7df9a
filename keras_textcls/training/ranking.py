"""The figures that a sweep compares its trials by."""

import dataclasses

import numpy as np

from keras_textcls.models.text_model import TextModel
from keras_textcls.reports.scores import Scores, plain_scores
from keras_textcls.text.corpus import Corpus

FIGURES = ("score", "noise", "network_score", "network_noise")


def trial_figures(
    model: TextModel, held: Corpus, logits: np.ndarray, whole: Scores
) -> dict[str, float]:
    """The whole model's score and its network's, each with half the width of its 95% interval.

    The linear branch hides most of what a setting does to the network, so both are kept.
    """
    probabilities = model.targets.probabilities(model.decision.pooled(logits))
    network = plain_scores(np.asarray(probabilities), held, model.class_names)
    network = dataclasses.replace(network, folds=whole.folds, copies=whole.copies)
    figures = [x for each in (whole, network) for x in (each.ranking_score, each.ranking_noise)]
    return dict(zip(FIGURES, figures, strict=True))
