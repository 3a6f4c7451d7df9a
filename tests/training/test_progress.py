from types import SimpleNamespace

import pytest

from keras_textcls.training import progress


@pytest.mark.parametrize("seconds, estimates", [(6, ["1% done, with about 10 minutes"]), (0.1, [])])
def test_the_first_steps_tell_how_long_it_will_take(seconds, estimates, monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    for _ in progress.Progress(True).track(range(100), 100, "Reading"):
        clock.now += seconds
    lines = capsys.readouterr().err.splitlines()
    assert lines[:2] == ["Reading.", *(f"  {x} to go." for x in estimates)]
