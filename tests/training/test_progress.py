import builtins
import sys
from types import SimpleNamespace

import pytest

from keras_textcls.training import progress


def lines_of(seconds_by_item, monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    for seconds in progress.Progress(True).track(seconds_by_item, len(seconds_by_item), "Reading"):
        clock.now += seconds
    return capsys.readouterr().err.splitlines()


@pytest.mark.parametrize(
    "seconds, estimate",
    [
        ([6] * 100, "2% done, with about 10 minutes"),
        ([60] + [6] * 99, "2% done, with about 10 minutes"),
        (([60] + [0] * 999) * 10, "10% done, with about 9 minutes"),
    ],
    ids=["steady", "a slow start", "answers that come in batches"],
)
def test_the_first_steps_tell_how_long_it_will_take(seconds, estimate, monkeypatch, capsys):
    assert lines_of(seconds, monkeypatch, capsys)[:2] == ["Reading.", f"  {estimate} to go."]


@pytest.mark.parametrize("seconds", [[0.1] * 100, [50] + [0] * 299], ids=["quick", "one batch"])
def test_a_short_wait_gets_no_estimate(seconds, monkeypatch, capsys):
    assert lines_of(seconds, monkeypatch, capsys) == ["Reading."]


@pytest.mark.parametrize(
    "shell, printed",
    [(None, ("", "Hello.\n")), ("ZMQInteractiveShell", ("Hello.\n", ""))],
    ids=["a script that imports the kernel", "a notebook"],
)
def test_only_a_running_notebook_gets_standard_output(shell, printed, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    if shell:
        monkeypatch.setattr(builtins, "get_ipython", type(shell, (), {}), raising=False)
    progress.Progress().say("Hello.")
    assert tuple(capsys.readouterr()) == printed
