"""The loop: what it offers, what it learns, and what it says of its accuracy."""

import threading

import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.labelling import inbox, pool
from keras_textcls.labelling.estimating import _interval

QUICK = {"epochs": 2, "augmented": 0, "depth": 1, "attention": False, "verbose": False}


def test_answers_mend_misleading_names(start, town, saved):
    swapped = {"fruit": "sport", "sport": "tool", "tool": "fruit"}
    work = start()

    def right():
        return np.mean([swapped[town.label(x.text)] == x.label for x in work.guesses.itertuples()])

    assert right() < 0.1 and work.estimate is None
    town.answer(work, 60, lambda text: swapped[town.label(text)])
    assert right() > 0.95
    assert list(saved().picked) == ["chosen", "chosen", "random"] * 20
    low, high = work.estimate.interval
    assert work.estimate.rows == 20 and low < work.estimate.accuracy <= high
    assert work.estimate.history[0][1] < 0.2 < 0.9 <= work.estimate.history[-1][1]


def test_the_estimate_never_scores_what_was_learned(start, town):
    """The labels are noise, which the model repeats but cannot foresee."""
    work, random = start(), np.random.default_rng(0)
    town.answer(work, 150, lambda text: random.choice(town.classes))
    low, high = work.estimate.interval
    assert low < 1 / 3 < high < 0.65


def test_the_estimate_leaves_out_the_chosen_texts(start, town):
    work = start()
    for number in range(75):
        (text,) = work.next()
        work.answer(text, "fruit" if number % 15 == 0 else town.label(text))
    assert work.estimate.rows == 25 and work.estimate.accuracy > 0.9


def test_the_random_answers_have_no_say_in_what_is_chosen(start, town, tmp_path):
    def asked(name, to_random):
        work, labels = start(output=tmp_path / name), iter([town.label, town.label, to_random] * 10)
        return town.answer(work, 30, lambda text: next(labels)(text))

    assert asked("right.csv", town.label) == asked("wrong.csv", lambda text: "fruit")


def test_the_interval_is_clopper_and_pearsons():
    assert _interval(15, 20) == pytest.approx((0.5090, 0.9134), abs=1e-4)
    assert _interval(20, 20) == pytest.approx((0.8316, 1), abs=1e-4)
    assert _interval(0, 20)[0] == 0


def test_every_text_is_offered_once_and_no_copy(start, town):
    texts = town.texts(25)
    work, asked = start([*texts, *(f" {x.upper()}" for x in texts), "", " "]), []
    assert work.next(5) == work.next(5)
    while offered := work.next(4):
        for text in offered:
            work.answer(text, town.label(text) if len(asked) % 5 else None)
            asked.append(text)
    assert sorted(asked) == sorted(texts)
    assert len(work.guesses) == 52 and work.guesses.label.isna().sum() == 2


def test_a_rare_class_is_looked_for(start, town):
    work = start(town.texts(600, shares=[0.6, 0.39, 0.01]))
    assert "tool" in map(town.label, town.answer(work, 20))


def test_undo_offers_the_text_again_as_it_was_picked(start, saved):
    work = start()
    assert work.undo() is None
    for text in work.next(3):
        work.answer(text, "fruit")
    work.answer(text, "tool")
    assert saved().values.tolist()[2] == [text, "tool", "random"]
    assert work.undo() == text and saved().label[2] == "fruit"
    assert work.undo() == text and len(saved()) == 2 and work.next() == [text]
    work.answer(text, None)
    assert saved().values.tolist()[2] == [text, "", "random"]


def test_searched_texts_count_as_chosen(start, saved):
    work = start()
    work.wait()
    assert all("tool3" in text for text in work.search("TOOL3", 3))
    alike = work.search("sport99 sport98", 12)  # No text has these words.
    assert len(alike) == 12 and all("sport" in text for text in alike)
    for text in alike:
        work.answer(text, "sport")
    assert set(saved().picked) == {"chosen"} and not set(work.search("sport")) & set(alike)


def test_none_of_these_is_learned(start, town):
    work = start(town.texts(300, classes=[*town.classes, "junk"]))
    town.answer(work, 40)
    guesses = work.guesses
    assert np.mean(guesses.label == guesses.text.map(town.label)) > 0.9
    assert list(work.classes) == list(town.classes)


def test_several_labels(start, town, saved, tmp_path):
    pairs = zip(town.texts(300, 1), town.texts(300, 2, classes=["sport", "junk"]), strict=True)
    texts = [*(f"{a} {b}" for a, b in pairs), *town.texts(60, classes=["junk"])]
    work = start(texts, multi_label=True)
    asked = town.answer(work, 70, town.labels)
    assert np.mean([x.label == town.labels(x.text) for x in work.guesses.itertuples()]) > 0.85
    assert work.estimate.accuracy > 0.7 and "[]" in set(saved().label)
    read = ktc.read_examples(tmp_path / "labels.csv", multi_label=True)[1]
    assert list(map(list, read)) == list(map(town.labels, asked))
    assert start(texts).sheet.contents.multi_label


def test_texts_beyond_the_pool_get_guesses(start, town, monkeypatch):
    monkeypatch.setattr(pool, "MOST_TEXTS", 100)
    work = start()
    town.answer(work, 10)
    guesses = work.guesses
    assert len(work.learning.fit.basis.texts) == 100 and len(guesses) == 300
    assert np.mean(guesses.label == guesses.text.map(town.label)) > 0.95


def test_nothing_counts_as_random_until_the_whole_inbox_is_read(start, town, saved, monkeypatch):
    monkeypatch.setattr(inbox, "FIRST_SECONDS", 0)
    monkeypatch.setattr(inbox, "CHUNK", 100)
    go_on, read_more = threading.Event(), inbox.Inbox.read_more

    def slowly(self, *seconds):
        return (threading.current_thread().name != "labelling" or go_on.wait()) and read_more(
            self, *seconds
        )

    monkeypatch.setattr(inbox.Inbox, "read_more", slowly)
    work = start(sorted(town.texts(600)))
    for text in work.next(6, wait=False):
        work.answer(text, "fruit")
    go_on.set()
    assert list(saved().picked) == ["chosen"] * 6
    town.answer(work, 45)
    assert set(saved().query("picked == 'random'").label) == set(town.classes)


def test_a_failing_encoder_is_reported_and_answers_are_still_kept(start, town, saved):
    def encode(texts):
        if any("w1" in text for text in texts):
            raise ConnectionError("The encoder is down.")
        return town.encode([f"{text} w0" for text in texts])

    work = start(town.texts(100, seed=9), backbone=encode)
    with pytest.raises(ConnectionError, match="is down"):
        work.next()
    work.answer(work.next(wait=False)[0], "tool")
    assert list(saved().label) == ["tool"]


def test_it_starts_from_a_model(start, sample, dense_model, town):
    fresh = [f"Hello, {text}" for text in sample[0][:100]]
    work = start([*fresh, *sample[0][100:150]], classes=None, model=dense_model)
    assert list(work.classes) == dense_model.class_names
    assert list(work.guesses.label[:100]) == dense_model.classify(fresh)
    # The model has learned the others' labels, so its guesses would flatter the estimate.
    assert np.mean(work.guesses.label[100:] == sample[1][100:150]) < 0.6
    work.answer(fresh[0], sample[1][0])
    work.answer(fresh[1], "none of these")
    student = work.train(**QUICK)  # Two answers and this encoder could not teach so much.
    assert np.mean(np.array(student.classify(fresh)) == dense_model.classify(fresh)) > 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"classes": None}, "two classes or more"),
        ({"output": "labels.xlsx"}, "must end in .csv"),
        ({"inbox": ["", " "]}, "holds no texts"),
    ],
)
def test_mistakes_are_named(start, arguments, message):
    with pytest.raises(ValueError, match=message):
        start(**arguments)


def test_a_wrong_answer_is_refused(start, tmp_path):
    work = start()
    (text,) = work.next()
    with pytest.raises(ValueError, match='no class "friut"'):
        work.answer(text, "friut")
    with pytest.raises(ValueError, match="one label, not 2"):
        work.answer(text, ["fruit", "tool"])
    assert not (tmp_path / "labels.csv").exists() and work.next() == [text]


@pytest.mark.slow
def test_the_student_learns_what_the_loop_measured(start, town):
    """The names are swapped, so a teacher that trusted them would fail."""
    swapped = {"fruit": "sport", "sport": "fruit", "tool": "tool"}
    work = start()
    town.answer(work, 100, lambda text: swapped[town.label(text)])
    model, fresh = work.train(**QUICK), town.texts(200, seed=5)
    assert ktc.evaluate(model, fresh, [swapped[town.label(x)] for x in fresh]).accuracy > 0.95
    assert model.metadata["validation"]["rows"] == work.estimate.rows == 33
