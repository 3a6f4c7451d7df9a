"""Whether some new texts are worded like a reference, and which of them are not.

A ridge regression learns to tell the two sets apart. Its leave-one-out scores are a fixed matrix
times the labels, so one more product gives the scores for any shuffling of the labels. That makes
an exact permutation test cheap. A rank test on cross-validated scores would not be exact, because
the folds share their training texts.
"""

import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from keras_textcls.text.corpus import chunked
from keras_textcls.text.encoder import TextEncoder

MAX_WORDS = 200
STEM = 4
"""A word's first letters are a feature too, so that its other forms count as alike."""
RIDGE = 8.0
FEWEST_SHUFFLES = 1000
CUTS = (0.99, 0.95, 0.8, 0.5)
"""Quantiles of the reference's scores, above which the surplus of new texts is counted."""
PHRASE_CHANCE = 1e-3
"""A phrase is listed if so large a rise would come by chance less often than this."""
PHRASES = 15


@dataclass(frozen=True)
class Novelty:
    """What `find_novelty` found.

    Attributes:
        scores: For each text, how much more its wording is like the new set than the reference.
        p_value: The chance of so clear a difference, if both sets come from the same traffic.
        share: About what share of the new texts stand out from the reference. It errs low.
    """

    scores: np.ndarray
    p_value: float
    share: float


def words_of(texts: list[str]) -> list[list[str]]:
    """Split alike for every model, since a transformer's word pieces make unreadable phrases."""
    encoder, found = TextEncoder(max_words=MAX_WORDS), []
    for chunk in chunked(texts, 1024):
        raw = [text[: encoder.max_bytes].encode(errors="replace") for text in chunk]
        found += encoder.tokenize(raw)[:, :MAX_WORDS].to_list()
    return [[word.decode(errors="replace") for word in words] for words in found]


def find_novelty(words: list[list[str]], is_new: np.ndarray, level: float, seed: int) -> Novelty:
    """Compare the texts that `is_new` marks with the others.

    Args:
        words: Of each text.
        level: The p-value that will count as significant. A lower one takes more shuffles.
    """
    smoother = _leave_one_out(words)
    sides = np.where(is_new, 1 / is_new.mean(), -1 / (1 - is_new.mean())).astype(np.float32)

    def separation(labels: np.ndarray) -> np.ndarray:
        """The square favours a few texts that stand far out, as those on a new subject do."""
        return np.asarray((labels * np.maximum(smoother @ labels, 0) ** 2).sum(0))

    random, found = np.random.default_rng(seed), separation(sides[:, None])[0]
    rounds = int(np.ceil(4 / level / FEWEST_SHUFFLES))
    reached = 0
    for _ in range(rounds):
        shuffled = random.permuted(np.tile(sides, (FEWEST_SHUFFLES, 1)), axis=1).T
        reached += int((separation(shuffled) >= found - 1e-4 * abs(found) - 1e-6).sum())
    surplus = smoother @ sides
    p_value = (reached + 1) / (rounds * FEWEST_SHUFFLES + 1)
    return Novelty(surplus, p_value, _surplus_share(surplus, is_new))


def new_phrases(words: list[list[str]], is_new: np.ndarray) -> pd.DataFrame:
    """The words and pairs that rose most surely, with the share of each set's texts that has them.

    A phrase is left out if a phrase above it has one of its words and most of its texts.
    """
    held = [set(_phrases(each)) for each in words]
    recent = list(itertools.compress(held, is_new))
    new, everywhere = (Counter(itertools.chain(*x)) for x in (recent, held))
    phrases = sorted(x for x in new if new[x] > 2 and all(map(str.isalnum, (x[0], x[-1]))))
    now, total = (np.array([x[phrase] for phrase in phrases], int) for x in (new, everywhere))
    likely = np.flatnonzero(now / len(recent) > total / len(held))
    chance = np.ones(len(phrases))
    chance[likely] = scipy.stats.hypergeom.sf(
        now[likely] - 1, len(held), total[likely], len(recent)
    )
    chosen: dict[int, np.ndarray] = {}
    for index in np.argsort(chance, kind="stable")[: (chance < PHRASE_CHANCE).sum()]:
        holders = np.array([phrases[index] in each for each in recent])
        own = set(phrases[index].split())
        related = (x for other, x in chosen.items() if own & set(phrases[other].split()))
        if not any(theirs[holders].mean() > 0.8 for theirs in related):
            chosen[index] = holders
        if len(chosen) == PHRASES:
            break
    places = list(chosen)
    return pd.DataFrame(
        {
            "phrase": [phrases[index] for index in places],
            "reference": (total - now)[places] / (len(held) - len(recent)),
            "new": now[places] / len(recent),
        }
    )


def _phrases(words: list[str]) -> list[str]:
    return [*words, *map(" ".join, itertools.pairwise(words))]


def _features(words: list[str]) -> list[str]:
    """The first entry gives an empty text a feature too."""
    return ["", *words, *(f" {word[:STEM]}" for word in words if len(word) >= STEM)]


def _leave_one_out(words: list[list[str]]) -> np.ndarray:
    """The matrix that turns the texts' labels into what the other texts predict for each.

    Two texts are alike if they share words, and also if they share words with the same other
    texts. The second part joins the different ways of wording one subject.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    reader = TfidfVectorizer(analyzer=_features, sublinear_tf=True, dtype=np.float32)
    vectors = reader.fit_transform(words)
    kernel = (vectors @ vectors.T).toarray()
    neighbours = kernel / np.linalg.norm(kernel, axis=1, keepdims=True)
    kernel += np.square(np.square(neighbours @ neighbours.T))
    kernel -= kernel.mean(0)
    kernel -= kernel.mean(1, keepdims=True)
    kernel[np.diag_indices_from(kernel)] += RIDGE
    inverse = scipy.linalg.inv(kernel, overwrite_a=True, check_finite=False)
    inverse /= -np.diag(inverse)[:, None]
    np.fill_diagonal(inverse, 0)
    return np.asarray(inverse)


def _surplus_share(scores: np.ndarray, is_new: np.ndarray) -> float:
    """The largest share of the new texts above a cut, less the reference's and less its error.

    It takes off three standard errors, since the scores are not independent and the cuts are many.
    """
    cuts = np.quantile(scores[~is_new], CUTS)
    new, old = ((scores[side, None] > cuts).mean(0) for side in (is_new, ~is_new))
    error = np.sqrt(old * (1 - old) * (1 / is_new.sum() + 1 / (~is_new).sum()))
    return float(np.clip(((new - old - 3 * error) / (1 - old)).max(), 0, 1))
