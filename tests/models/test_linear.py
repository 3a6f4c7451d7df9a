import numpy as np
import pytest
import scipy
from sklearn.svm import LinearSVC

from keras_textcls import TextEncoder
from keras_textcls.models import linear_counts as ngram_counts
from keras_textcls.models import linear_fitting as linear
from keras_textcls.models.linear_branch import NO_KEY, TABLE_BYTES, LinearBranch, table_capacity
from keras_textcls.models.recipe import Recipe
from keras_textcls.models.svm import solve_svms
from keras_textcls.text.reader import Reader

ENCODER = TextEncoder()


def fitted(texts, labels, capacity=5000, weights=None):
    """A branch, and a function from texts to the labels that it alone would give."""
    names = sorted(set(labels))
    branch = LinearBranch(capacity, len(names))
    linear.fit_linear(branch, Reader().corpus(texts, labels, weights), ENCODER, names, seed=0)

    def classify(texts):
        margins = branch.margins(ENCODER.tokenize(texts))
        return [names[index] for index in np.argmax(margins, 1)]

    return branch, classify


def test_character_ngrams_carry_over_to_other_forms_of_a_word(tiny):
    assert fitted(*tiny)[1](["greatest", "awfully"]) == ["pos", "neg"]


def test_a_full_table_keeps_the_telling_ngrams(tiny):
    branch, classify = fitted(*tiny, capacity=40)
    assert NO_KEY not in branch.keys.numpy()
    assert classify(tiny[0]) == tiny[1]


def test_too_many_rows_are_sampled_from_the_whole_of_a_sorted_file(monkeypatch):
    for name in ("MAX_BYTES", "MIN_BYTES"):
        monkeypatch.setattr(ngram_counts, name, 100)
    branch, classify = fitted(["early"] * 2000 + ["late"] * 2000, [0] * 2000 + [1] * 2000)
    assert classify(["early", "late"]) == [0, 1]
    assert branch.trained_rows.numpy() == 4000


def test_weights_settle_a_conflict():
    texts, labels = ["same"] * 6, ["a"] * 4 + ["b"] * 2
    assert fitted(texts, labels)[1](["same"]) == ["a"]
    assert fitted(texts, labels, weights=[1] * 4 + [9] * 2)[1](["same"]) == ["b"]


@pytest.mark.parametrize(("recipe", "answer"), [(Recipe(), 0), (linear.USUAL, 1)])
def test_a_rare_class_wins_a_close_conflict_unless_the_recipe_is_an_old_one(recipe, answer):
    corpus = Reader().corpus(["usual"] * 200 + ["doubtful"] * 30, [0] * 220 + [1] * 10)
    branch = LinearBranch(500, 2)
    linear.fit_linear(branch, corpus, ENCODER, [0, 1], 0, recipe=recipe)
    assert np.argmax(branch.margins(ENCODER.tokenize(["usual", "doubtful"])), 1).tolist() == [
        0,
        answer,
    ]


def test_adjusting_learns_corrections_and_keeps_the_other_answers(sample):
    texts, labels = sample
    branch, classify = fitted(texts[100:], labels[100:], 20_000)
    names, before = sorted(set(labels)), np.array(classify(texts[:100]))
    changed = [names[names.index(label) - 1] for label in labels[100:105]]
    corrections = Reader().corpus(texts[100:140], changed + labels[105:140])
    linear.adjust_linear(branch, corrections, ENCODER, names, 0)
    assert classify(texts[100:140]) == changed + labels[105:140]
    assert np.mean(classify(texts[:100]) == before) >= 0.93


def test_the_table_stays_bounded_with_many_classes():
    branch = LinearBranch(table_capacity(2000), 2000)
    assert sum(weight.numpy().nbytes for weight in branch.weights) < 1.01 * TABLE_BYTES


@pytest.mark.parametrize("by_word", [True, False])
def test_training_sees_the_features_that_the_graph_computes(by_word, sample):
    corpus = Reader().corpus([*sample[0][:200], "", "so so so"], sample[1][:202])
    names, training = corpus.class_names(), corpus.take(corpus.rows[:100])
    branch = LinearBranch(900, len(names), by_word=by_word)
    linear.fit_linear(branch, training, ENCODER, names, 0)
    solved = linear.solution_for(branch, training, ENCODER, names, 0)
    expected = solved.margins(ngram_counts.counts_of(corpus, ENCODER, by_word))
    found = branch.margins(ENCODER.tokenize(list(corpus.each_text())))
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_the_solver_agrees_with_liblinear():
    random = np.random.default_rng(0)
    left, right = (scipy.sparse.csr_array(random.normal(0, 0.3, x)) for x in [(200, 8), (8, 12)])
    features, weights = (left @ right).toarray(), random.uniform(0.5, 1.5, 200)
    labels = (features[:, :3] + random.normal(0, 0.1, (200, 3))).argmax(1)
    table, bias = solve_svms(left, right, scipy.sparse.csr_array(np.eye(3)[labels]), weights / 3)
    peers = [LinearSVC(C=1 / 3).fit(features, labels == n, weights) for n in range(3)]
    expected = np.stack([peer.decision_function(features) for peer in peers], 1)
    np.testing.assert_allclose(features @ table + bias, expected, rtol=0.02, atol=0.03)
