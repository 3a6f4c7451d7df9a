import numpy as np

from keras_textcls.classifier import feeding
from keras_textcls.text.reader import Reader

FILLER = " ".join(f"w{n}" for n in range(100))
TEXTS = [f"{FILLER} {word}" for word in ("good", "great", "bad", "awful")] * 30
LABELS = ["pos", "pos", "neg", "neg"] * 30


def test_words_of_one_class_start_near_each_other_and_only_once(untrained):
    model, corpus = untrained(TEXTS, LABELS, class_evidence=5.0), Reader().corpus(TEXTS, LABELS)
    table = model.network.get_layer("embedding").tables["learned"]
    feeding.prepare_parts(model, corpus, False, False)
    started = table.numpy()
    ids = model.encoder.encode(["good great bad w5"], ["word_ids"])[0]["word_ids"].flat_values
    good, great, bad, filler = started[ids]
    assert np.linalg.norm(good - great) < 0.3 * np.linalg.norm(good - bad)
    assert np.linalg.norm(filler) < 1 < np.linalg.norm(good)
    model.facts.learned_rows = [60, 60]
    feeding.prepare_parts(model, corpus, False, False)
    np.testing.assert_array_equal(table.numpy(), started)


def test_crops_are_runs_that_reach_every_word_and_repeat_with_the_epoch(untrained):
    texts, labels = [*TEXTS[:3], "w1 w2"], LABELS[:4]
    model, corpus = untrained(TEXTS, LABELS), Reader().corpus(texts, labels)
    whole = feeding.one_batch(model, corpus)[0]["word_ids"]
    batches = feeding.training_batches(model, corpus, 4, 0)
    crops = [batches.batch(corpus.rows, epoch=n)[0]["word_ids"] for n in [*range(20), 0]]
    assert {each.shape for each in crops} == {(4, 64)}
    assert all(each[0].tobytes() in whole[0].tobytes() for each in crops)
    assert all((each[3] == whole[3, :64]).all() for each in crops)
    assert {word for each in crops for word in each[0]} == set(whole[0])
    np.testing.assert_array_equal(crops[0], crops[-1])
