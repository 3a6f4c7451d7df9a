"""No fold learns, through a teacher, what it is validated on; and a broken teacher is noticed."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import keras_textcls as ktc
from keras_textcls.teachers.frozen import FrozenLabeller
from keras_textcls.text import sketches

WORDS = np.random.default_rng(0).permutation(960).reshape(120, 8).astype(str)
TEXTS, RANDOM = [" ".join(row) for row in WORDS], [row % 2 for row in range(120)]


def by_heart(texts):
    """An encoder under which a head can learn any labels, since every word has its own axis."""
    axes = {word: place for place, word in enumerate(WORDS.ravel())}
    vectors = np.zeros((len(texts), len(axes)))
    for row, text in zip(vectors, texts, strict=True):
        row[[axes[word] for word in text.split() if word in axes]] = 1
    return vectors


def test_each_fold_has_a_teacher_that_never_saw_its_labels(plan_of):
    echoes = [" ".join(row[::-1]) for row in WORDS]  # the same words, and yet no near copies
    plan = plan_of(TEXTS, RANDOM, teacher="auto", backbone=by_heart, unlabelled=echoes, augmented=0)
    truth, known = dict(zip(echoes, RANDOM, strict=True)), {True: [], False: []}
    for training, held in plan.folds:
        for text, answer in zip(training.each_text(), training.targets([0, 1]), strict=True):
            if text in truth:
                known[echoes.index(text) in held.rows].append(answer == truth[text])
    assert np.mean(known[False]) > 0.9 and np.mean(known[True]) < 0.7
    assert plan.facts["teacher"]["validation"]["accuracy"] < 0.7


@pytest.mark.parametrize("folds", [0, 3])
def test_no_fold_learns_copies_or_pieces_of_its_held_out_texts(folds, plan_of):
    def teacher(texts):
        return [[0.4, 0.6] if len(text) % 2 else [0.6, 0.4] for text in texts]

    inbox = [*(f"Re: {text}" for text in TEXTS), *(text.upper() for text in TEXTS)]
    plan = plan_of(TEXTS, RANDOM, teacher=teacher, unlabelled=inbox, folds=folds, augmented=300)
    assert plan.taught and len(plan.everything.natural()) == 240  # the last round learns them all
    for training, held in plan.folds:
        learned = {word for text in training.each_text() for word in text.split()}
        assert len(training) > 200 and not learned & set(WORDS[held.rows].ravel())


def test_the_answers_that_measure_agreement_teach_only_the_last_round(plan_of, llm, monkeypatch):
    known, label = [], FrozenLabeller.label

    def noting(labeller, labelled, answers):
        known.append({entry.text for entry in answers.values()})
        return label(labeller, labelled, answers)

    monkeypatch.setattr(FrozenLabeller, "label", noting)
    llm.answer[0] = lambda text: RANDOM[TEXTS.index(text)]
    plan = plan_of(teacher=llm, classes={0: "no", 1: "yes"}, unlabelled=TEXTS, backbone=by_heart)
    training, held = (list(part.each_text()) for part in plan.folds[0])
    assert len(held) == 24 and known == [set(TEXTS) - set(held), set(TEXTS)]
    assert not set(" ".join(training).split()) & set(" ".join(held).split())


def test_a_fine_tuned_teacher_never_sees_the_validation_rows(plan_of, backbone, tiny, tmp_path):
    path = tmp_path / "teacher.keras"
    plan = plan_of(*tiny, teacher="auto", backbone=backbone, validation=0.25, keep_teacher=path)
    parts = plan.training.labelled(), plan.validation
    assert [sketches.share_seen(ktc.load_model(path).seen, part) for part in parts] == [1, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "wrap", [lambda x: x, lambda x: x.predict, lambda x: lambda y: x.predict(y)]
)
def test_a_model_that_saw_the_validation_rows_is_named(wrap, plan_of, sample, dense_model):
    plan = plan_of(*sample, teacher=wrap(dense_model), augmented=0, folds=0)
    assert "was trained on rows that its student is validated on" in plan.warnings[0]


def test_another_teacher_that_knows_the_rows_by_heart_is_suspected(plan_of):
    teacher = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100)).fit(TEXTS, RANDOM)
    assert "If it was trained on these rows" in plan_of(TEXTS, RANDOM, teacher=teacher).warnings[0]


def test_a_good_teacher_is_not_suspected(plan_of, world):
    rows = world.rows(120)
    teacher = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(*world.rows(200, seed=5))
    plan = plan_of(*rows, teacher=teacher)
    assert plan.taught and not plan.warnings


def test_a_teacher_that_turns_constant_after_its_validation_is_dropped(plan_of, world):
    (texts, labels), calls = world.rows(90), []

    def teacher(asked):
        calls.append(asked)
        broken = len(calls) > 3  # two calls examine it, and one validates it
        return np.eye(3)[[0 if broken else world.classes.index(world.label(x)) for x in asked]]

    with pytest.warns(UserWarning, match="one and the same answer, fruit.*trained without it"):
        plan = plan_of(texts, labels, teacher=teacher, unlabelled=world.texts(300), augmented=0)
    assert not plan.taught and plan.facts["teacher"]["validation"]["accuracy"] == 1


def test_a_teacher_of_a_skewed_inbox_is_not_taken_for_constant(plan_of, world):
    def teacher(asked):
        return np.eye(3)[[world.classes.index(world.label(x)) for x in asked]]

    inbox = world.texts(1500, shares=[0.96, 0.02, 0.02])
    assert plan_of(*world.rows(60), teacher=teacher, unlabelled=inbox, augmented=0).taught


def test_reversed_columns_are_noticed_with_no_validation(plan_of, world):
    def teacher(asked):
        return np.eye(3)[::-1][[world.classes.index(world.label(x)) for x in asked]]

    with pytest.warns(UserWarning, match="clearly worse .* order of its columns"):
        assert not plan_of(*world.rows(90), teacher=teacher, validation=0).taught
