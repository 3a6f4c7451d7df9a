"""Each kind of the learner's evidence works alone, and misleading ones stop counting."""

import numpy as np
import pytest

from keras_textcls.teachers.learner import Learner
from keras_textcls.teachers.matching import Matcher, matcher_for

ANSWERS = np.arange(60)


def right(learner, labels, rows=ANSWERS):
    probabilities = learner(rows, np.eye(3)[labels[rows]]).probabilities
    return np.mean(np.delete(probabilities.argmax(1) == labels, rows))


@pytest.fixture
def inbox(world):
    texts = world.texts(400)
    labels = np.array([world.classes.index(world.label(text)) for text in texts])
    return texts, np.array(world.encode(texts)), labels


def named(world, vectors):
    return matcher_for(vectors, world.encode, dict.fromkeys(world.classes, ""), False)


def unnamed(vectors):
    return Matcher(vectors, [vectors[:0]] * 3)


def test_the_names_alone(world, inbox):
    texts, vectors, labels = inbox
    assert right(Learner([""] * len(texts), named(world, vectors)), labels, ANSWERS[:0]) > 0.95


def test_the_vectors_alone(inbox):
    texts, vectors, labels = inbox
    assert right(Learner([""] * len(texts), unnamed(vectors)), labels) > 0.95


@pytest.mark.parametrize("words", [("alpha", "omega", "zed"), ("包裹", "退款", "密码")])
def test_the_words_alone_where_names_and_vectors_mislead(world, inbox, words):
    _, vectors, _ = inbox
    labels = np.random.default_rng(1).integers(3, size=len(vectors))
    joint = " " if words[0].isascii() else ""
    texts = [joint.join([words[label], chr(0x4E00 + n)]) for n, label in enumerate(labels)]
    assert right(Learner(texts, named(world, vectors)), labels) > 0.95


def test_a_good_model_outlasts_a_few_answers(inbox):
    texts, vectors, _ = inbox
    labels = np.random.default_rng(1).integers(3, size=len(texts))
    learner = Learner(texts, unnamed(vectors), guesses=0.05 + 0.85 * np.eye(3)[labels])
    assert min(right(learner, labels, ANSWERS[:count]) for count in (0, 3, 20, 60)) > 0.97


def test_other_texts_are_judged_as_its_own_are(world, inbox):
    texts, vectors, labels = inbox
    labels = (labels + 1) % 3  # The names now mislead.
    learner = Learner(texts[:300], named(world, vectors[:300]))
    learned = learner(ANSWERS, np.eye(3)[labels[ANSWERS]])
    guessed = learned.predict(learner.features(texts[300:], vectors[300:]))
    assert np.mean(guessed.argmax(1) == labels[300:]) > 0.95
    assert guessed.sum(1) == pytest.approx(1, abs=1e-4)


def test_it_teaches_several_labels(world, plan_of):
    def mixed(count, seed):
        pairs = zip(world.texts(count, seed), world.texts(count, seed + 1), strict=True)
        return [" ".join(pair) for pair in pairs]

    def labels(text):
        return [name for name in world.classes if name in text]

    texts = mixed(80, 1)
    arguments = {"classes": world.classes, "unlabelled": mixed(200, 3), "backbone": world.encode}
    plan = plan_of(texts, list(map(labels, texts)), multi_label=True, **arguments)
    wanted = [[name in text for name in world.classes] for text in plan.inbox.each_text()]
    assert np.mean(plan.inbox.targets(list(world.classes)) == wanted) > 0.95
