"""Real signals, sent to the real command."""

import contextlib
import re
import signal
import subprocess

import keras_textcls as ktc

COMMAND = (
    "-m keras_textcls train sample -o m.keras --depth 1 --epochs 12 --batch-size 4 --set folds=0"
)
ARGUMENTS = [*COMMAND.split(), "--set", "patience=0"]
ARGUMENTS += ["--set", "attention=false", "--set", "refit=false"]


def next_epoch(process):
    printed = []
    for line in process.stderr:
        printed.append(line)
        if found := re.match(r"Epoch (\d+)/", line):
            return int(found[1])
    raise AssertionError("".join(printed))


def last_epoch(process, known):
    """The last epoch that the process reported before it ended."""
    return max([known, *map(int, re.findall(r"Epoch (\d+)/", process.stderr.read()))])


def assert_finished(process, folder):
    assert last_epoch(process, 0) == 12 and process.wait() == 0
    assert [path.name for path in folder.glob("[!.]*")] == ["m.keras"]
    assert len(ktc.load_model(folder / "m.keras").metadata["history"]["loss"]) == 12


def test_the_same_command_goes_on_after_each_kind_of_signal(start_python, tmp_path):
    done = 0
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        process = start_python(*ARGUMENTS, cwd=tmp_path)
        epoch = next_epoch(process)
        assert epoch in (done + 1, done + 2)  # a checkpoint can be whole just before its report
        process.send_signal(number)
        done = last_epoch(process, epoch)
        assert process.wait() in (-number, 128 + number)
    assert_finished(start_python(*ARGUMENTS, cwd=tmp_path), tmp_path)


def test_a_cluster_goes_on_after_one_worker_is_killed(start_python, cluster, tmp_path):
    arguments = [*ARGUMENTS, "--batch-size", "16"]  # a cluster's steps are slower
    chief, other = (start_python(*arguments, cwd=tmp_path, TF_CONFIG=each) for each in cluster())
    epoch = next_epoch(chief)
    other.kill()
    with contextlib.suppress(subprocess.TimeoutExpired):
        chief.wait(timeout=5)  # TensorFlow may give up at once, or only after minutes
    chief.kill()
    done = last_epoch(chief, epoch)
    assert done <= epoch + 1  # it cannot go on alone
    assert chief.wait() != 0
    assert not (tmp_path / "m.keras").exists()
    chief, other = (start_python(*arguments, cwd=tmp_path, TF_CONFIG=each) for each in cluster())
    assert next_epoch(chief) == done + 1
    assert_finished(chief, tmp_path)
    assert other.wait() == 0
