"""No ordinary call damages a model."""

import keras
import numpy as np
import pytest

import keras_textcls as ktc


def poison(epoch):
    """A callback that ruins a weight as the given epoch, counted from 0, begins."""

    class Poison(keras.callbacks.Callback):
        def on_epoch_begin(self, number, logs=None):
            if number == epoch:
                self.before = self.model.network.get_weights()
                bias = self.model.network.get_layer("output").bias
                bias.assign(bias * np.nan)

    return Poison()


@pytest.mark.parametrize(
    "mistake",
    [
        {"validation_data": (["hello"], ["unheard of"])},
        {"validation_split": 2},
        {"batch_size": 0},
        {"epochs": "many"},
        {"callbacks": ["early"]},
        {"epoch": 3},
    ],
    ids=lambda x: next(iter(x)),
)
def test_a_refused_fit_changes_nothing(mistake, own_copy, sample):
    own_copy.threshold = 0.7
    before, metadata = own_copy.get_weights(), dict(own_copy.metadata)
    with pytest.raises((ValueError, TypeError, AttributeError)):
        own_copy.fit(sample[0][:300], sample[1][:300], verbose=0, **mistake)
    for now, was in zip(own_copy.get_weights(), before, strict=True):
        np.testing.assert_array_equal(now, was)
    assert own_copy.metadata == metadata


@pytest.mark.parametrize("counts_are_kept", [True, False])
def test_a_fit_on_a_few_of_the_classes_is_refused(counts_are_kept, own_copy):
    if not counts_are_kept:  # as in a model of format 1
        del own_copy.metadata["learned_rows"]
    rows = ["a refund", "my parcel"], ["billing", "shipping"]
    with pytest.raises(ValueError, match=r"lack 3 of the model's 5 classes.*allow_forgetting"):
        own_copy.fit(*rows, verbose=0)
    own_copy.fit(*rows, epochs=0, allow_forgetting=True, refit_linear=True)
    assert own_copy.linear.trained_rows.numpy() == 2


def test_a_rare_class_may_be_absent_and_the_linear_branch_then_keeps_it(tiny, untrained):
    texts, labels = [*tiny[0], "so so", "so so"], [*tiny[1], "meh", "meh"]
    model = untrained(texts, labels)
    model.fit(texts, labels, epochs=0)
    model.fit(*tiny, epochs=0)
    assert model.classify(["so so"]) == ["meh"]


def test_weights_that_are_not_finite_are_never_written(untrained, tmp_path):
    model = untrained()
    model.network.get_layer("output").bias.assign([np.nan, 0])
    for write, name in [(model.save, "m.keras"), (model.export, "export")]:
        with pytest.raises(ValueError, match="not finite"):
            write(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_train_stops_at_the_last_good_epoch(tiny, quick, tmp_path):
    callback = poison(2)
    with pytest.warns(UserWarning, match="diverged in epoch 3"):
        ktc.train(*tiny, callbacks=[callback], patience=0, output=tmp_path / "m.keras", **quick)
    model = ktc.load_model(tmp_path / "m.keras")
    assert len(model.metadata["history"]["loss"]) == 2
    for now, was in zip(model.network.get_weights(), callback.before, strict=True):
        np.testing.assert_array_equal(now, was)


@pytest.mark.slow
def test_with_no_good_epoch_there_is_no_model(tiny, quick):
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="in its first epoch"):
        ktc.train(*tiny, callbacks=[poison(0)], **quick)


@pytest.mark.slow
def test_a_forked_worker_is_told_to_spawn(dense_file, run_python):
    code = (
        "import multiprocessing, sys, keras_textcls as ktc\n"
        "model = ktc.load_model(sys.argv[1])\n"
        "def work(text): return model.classify([text])\n"
        "work('a')\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "    try: pool.apply_async(work, ['b']).get(60)\n"
        "    except RuntimeError as error: print(error)"
    )
    assert 'get_context("spawn")' in run_python("-c", code, dense_file)
