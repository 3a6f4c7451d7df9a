import numpy as np
import pytest

from keras_textcls.classifier import steps

pytestmark = pytest.mark.slow


def test_batches_of_any_shape_share_one_trace(untrained, sample, monkeypatch):
    traces = []
    for name in ("train_step", "test_step"):
        step = getattr(steps, name)
        monkeypatch.setattr(steps, name, lambda *x, n=name, s=step: traces.append(n) or s(*x))
    model = untrained(*sample, linear_branch=False)
    model.fit(*sample, batch_size=64, epochs=2, validation_split=0.3, verbose=0)
    model.fit(*sample, batch_size=50, epochs=1, verbose=0)
    assert traces == ["train_step", "test_step"]


def test_it_trains_as_keras_own_loop_does(untrained, tiny):
    weights = []
    for at_once in (1, 2):
        model = untrained(linear_branch=False)
        model.compile("sgd", "categorical_crossentropy", steps_per_execution=at_once)
        model.fit(*tiny, batch_size=8, epochs=2, verbose=0)
        weights.append(np.concatenate([x.ravel() for x in model.network.get_weights()]))
    np.testing.assert_allclose(*weights, atol=1e-5)
