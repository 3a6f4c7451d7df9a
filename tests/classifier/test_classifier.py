import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import keras_textcls as ktc

AWKWARD = ["", " ", "refund", "parcel " * 100_000, "東京 🙂 \x00", "Where is my parcel?", "\ud800"]


def own_network(encoder, num_classes):
    ids = keras.Input((12,), dtype="int32")
    vectors = keras.layers.Embedding(encoder.vocabulary_size, 8, mask_zero=True)(ids)
    pooled = keras.layers.Flatten()(vectors)
    return keras.Model(ids, keras.layers.Dense(num_classes, "softmax")(pooled))


@pytest.fixture
def fresh(untrained):
    return untrained()


@pytest.mark.parametrize(
    "convert", [list, np.array, lambda x: pd.Series(x, index=range(9, 41)), tf.constant]
)
def test_texts_in_any_container(convert, fresh, tiny):
    texts, labels = map(convert, tiny)
    fresh.fit(texts, labels, epochs=0)
    assert fresh.classify(texts) == tiny[1]
    assert ktc.evaluate(fresh, texts, labels).accuracy == 1


@pytest.mark.parametrize("batched", [False, True])
def test_datasets(batched, fresh, tiny):
    pairs = tf.data.Dataset.from_tensor_slices(tiny)
    pairs = pairs.batch(5) if batched else pairs
    history = fresh.fit(pairs, validation_data=pairs, epochs=2, verbose=0).history
    assert history["val_accuracy"] == [1, 1]
    assert fresh.classify(pairs.map(lambda text, _: text)) == tiny[1]


def test_one_batch_at_a_time(fresh, tiny):
    losses = [fresh.train_on_batch(*tiny, return_dict=True)["loss"] for _ in range(2)]
    assert np.isfinite(losses).all()
    expected = fresh.evaluate(*tiny, verbose=0)
    assert fresh.test_on_batch(*tiny) == pytest.approx(expected)
    np.testing.assert_allclose(fresh.predict_on_batch(tiny[0]), fresh.predict(tiny[0]), atol=1e-6)


@pytest.mark.parametrize("names", [(10, 3), (True, False), ("007", "é\n")])
def test_labels_come_back_unchanged_also_from_a_file(names, tiny, tmp_path, untrained):
    labels = [names[label == "neg"] for label in tiny[1]]
    model = untrained(tiny[0], np.array(labels))
    model.fit(tiny[0], labels, epochs=0)
    model.save(tmp_path / "model.keras")
    answers = ktc.load_model(tmp_path / "model.keras").classify(tiny[0])
    assert answers == labels and type(answers[0]) is type(names[0])


@pytest.mark.parametrize("name", ["dense_model", "wide_model"])
def test_any_text_gets_scores_that_do_not_depend_on_its_batch(name, request):
    model = request.getfixturevalue(name)
    together = model.predict(AWKWARD)
    np.testing.assert_allclose(together.sum(1), 1, atol=1e-5)
    np.testing.assert_allclose(together, [model.predict([x])[0] for x in AWKWARD], atol=1e-5)
    assert model.predict([]).shape == (0, 5)
    assert model.classify([]) == []


def test_the_schedule_starts_from_a_rate_that_the_user_set(fresh, tiny):
    rates = []
    spy = keras.callbacks.LambdaCallback(
        on_train_batch_begin=lambda *_, **__: rates.append(fresh.optimizer.learning_rate.numpy())
    )
    fresh.optimizer.learning_rate = 1e-4
    fresh.fit(*tiny, epochs=5, callbacks=[spy], verbose=0)
    assert max(rates) == pytest.approx(1e-4, rel=0.01) and rates[-1] < 1e-6
    assert fresh.optimizer.learning_rate.numpy() == pytest.approx(1e-4)


def test_standard_callbacks(tiny, tmp_path, untrained):
    model = untrained(*tiny)
    callbacks = [
        keras.callbacks.EarlyStopping(min_delta=10, restore_best_weights=True),
        keras.callbacks.ModelCheckpoint(tmp_path / "best.keras", save_best_only=True),
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
        keras.callbacks.LearningRateScheduler(lambda epoch, rate: 0.25),
        keras.callbacks.TensorBoard(tmp_path / "board"),
        keras.callbacks.BackupAndRestore(tmp_path / "backup"),
    ]
    history = model.fit(*tiny, epochs=9, validation_split=0.25, callbacks=callbacks, verbose=0)
    assert history.history["learning_rate"] == [0.25, 0.25]
    assert len(pd.read_csv(tmp_path / "log.csv")) == 2
    assert ktc.load_model(tmp_path / "best.keras").classify(["good", "bad"]) == ["pos", "neg"]


@pytest.mark.parametrize("loss", ["sparse_categorical_crossentropy", "categorical_crossentropy"])
def test_the_users_own_compile_survives_saving_and_more_training(loss, tiny, tmp_path, untrained):
    model = untrained(*tiny, linear_branch=False)
    model.compile(keras.optimizers.RMSprop(0.02), loss, metrics=["accuracy"])
    model.fit(*tiny, epochs=1, verbose=0)
    model.save(tmp_path / "model.keras")
    loaded = ktc.load_model(tmp_path / "model.keras")
    loaded.fit(*tiny, epochs=20, verbose=0)
    assert isinstance(loaded.optimizer, keras.optimizers.RMSprop)
    assert int(loaded.optimizer.iterations) == 21 * int(model.optimizer.iterations)
    assert loaded.classify(tiny[0]) == tiny[1]


def test_a_second_fit_on_few_rows_learns_their_corrections(dense_file, sample):
    model, (texts, labels) = ktc.load_model(dense_file), sample
    names, table = model.class_names, model.linear.table.numpy()
    few = texts[:40], [names[names.index(label) - 1] for label in labels[:4]] + labels[4:40]
    model.fit(*few, epochs=1, verbose=0, refit_linear=False)
    np.testing.assert_array_equal(model.linear.table.numpy(), table)
    model.fit(*few, epochs=1, verbose=0)
    assert model.classify(few[0]) == few[1]
    assert np.mean(np.array(model.classify(texts[40:])) == labels[40:]) > 0.97
    model.fit(*few, epochs=1, verbose=0, refit_linear=True)
    assert model.linear.trained_rows.numpy() == 40


def test_with_shuffled_labels_validation_stays_at_chance(sample, untrained):
    labels = np.random.default_rng(0).permutation(sample[1])
    model = untrained(sample[0], labels)
    history = model.fit(sample[0], labels, validation_split=0.4, epochs=3, verbose=0).history
    assert max(history["val_accuracy"]) < 0.3
    assert model.linear.trained_rows.numpy() == 300


def test_class_and_sample_weights_tip_a_tie(untrained):
    texts, labels = ["same text"] * 16, ["a", "b"] * 8
    model = untrained(texts, labels)
    model.fit(texts, labels, class_weight={"b": 9}, epochs=10, verbose=0)
    assert model.classify(["same text"]) == ["b"]
    model.fit(texts, labels, sample_weight=[9, 1] * 8, epochs=10, verbose=0)
    assert model.classify(["same text"]) == ["a"]


@pytest.mark.filterwarnings("ignore:Layer 'flatten")
def test_a_researchers_own_network_trains_saves_and_exports(tiny, tmp_path):
    settings = {"architecture": own_network, "linear_branch": False, "learning_rate": 0.02}
    ktc.train(*tiny, output=tmp_path / "own.keras", verbose=False, **settings)
    ktc.load_model(tmp_path / "own.keras").export(tmp_path / "export")
    served = tf.saved_model.load(tmp_path / "export")
    assert served.serve(["great", "awful"])["label"].numpy().tolist() == [b"pos", b"neg"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.predict("one text"), "is one string; pass a list"),
        (lambda m: m.predict(["a", None]), "Row 1 has None for its text"),
        (lambda m: m.fit(["a", "b"], ["pos"]), "differ in length"),
        (lambda m: m.fit(["a"], ["meh"]), "was not seen in training"),
        (lambda m: m.fit(["a"], [None]), "has no label"),
        (lambda m: m.fit(["a"], [["pos", "neg"]]), "multi_label=True"),
        (lambda m: m.fit(["a"]), "have no labels"),
        (lambda m: m.fit([], []), "no examples"),
        (lambda m: m.fit(["a"], ["pos"], sample_weight=[-1]), "finite and >= 0"),
        (lambda m: m.fit(["a"], ["pos"], class_weight={0: 1}), "not a class"),
        (lambda m: m.calibrate(["a"], ["pos"], precision=95), "a fraction such as"),
        (lambda m: m.save("model.h5"), "must end in .keras"),
        (lambda m: m.export("folder", format="litert"), "'litert' cannot"),
    ],
)
def test_mistakes_are_named(call, message, fresh):
    with pytest.raises(ValueError, match=message):
        call(fresh)
