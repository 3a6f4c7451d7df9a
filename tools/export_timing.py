"""Time both exports beside fastText, on one thread. Run it alone, once the models are trained."""

import inspect
import itertools
import resource
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import tensorflow as tf
import typer

import keras_textcls as ktc
from tools import peers
from tools.measuring import machine, markdown
from tools.splits import Rows, training_and_test

SETS = "ag_news,atis,massive_de,massive_ja,cfpb_products"
LABELS, UNLABELLED = 400, 3000
"""What a student learns from."""
TEXTS, BATCH, ROUNDS, SINGLES = 1024, 256, 7, 100
FIRST_ANSWERS = {
    "default.onnx": """import numpy, onnxruntime
inputs = {"bytes": numpy.frombuffer(b"Shares fell", "uint8"), "lengths": numpy.array([11])}
onnxruntime.InferenceSession(sys.argv[1]).run(["label"], inputs)""",
    "default.saved": """import tensorflow
served = tensorflow.saved_model.load(sys.argv[1])
served.serve(["Shares fell"])""",
    "fasttext.bin": """import fasttext
fasttext.load_model(sys.argv[1]).predict(["shares fell"])""",
}


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
    results: Annotated[Path, typer.Argument(help="The exports are kept here, a folder a set.")],
    sets: Annotated[str, typer.Option(help="Names, joined by commas.")] = SETS,
    timed: Annotated[bool, typer.Option(help="Without it, the models are only trained.")] = True,
) -> None:
    """Prints CPU milliseconds a text, alone / in batches, for every export in the sets' folders."""
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    names, found = sets.split(","), {}
    for name in names:
        _export(training_and_test(str(data / name))[0], results / name)
    if not timed:
        return
    for name in names:
        training, test = training_and_test(str(data / name))
        entries = {"fastText": peers.fasttext(training, peers.MARKS_AND_UNSPACED)}
        if name == names[0]:
            model = inspect.getclosurevars(entries["fastText"]).nonlocals["model"]
            model.save_model(str(results / name / "fasttext.bin"))
        entries |= {x.name: _onnx(x) for x in sorted((results / name).glob("*.onnx"))}
        entries |= {x.name: _saved_model(x) for x in sorted((results / name).glob("*.saved"))}
        texts = test.sample(TEXTS).texts
        found[name] = _race(entries, texts)
        if name == "atis":
            found[f"{name}, with an é in each"] = _race(entries, [f"{x} café" for x in texts])
    cells = [[name, *each.values()] for name, each in found.items()]
    starts = [[x, *_process(code, results / names[0] / x)] for x, code in FIRST_ANSWERS.items()]
    print(markdown(["Set", *found[names[0]]], cells), end="\n\n")
    print(markdown(["To the first answer", "CPU seconds", "MB"], starts), machine(), sep="\n\n")


def _export(rows: Rows, folder: Path) -> None:
    few, inbox = rows.sample(LABELS), rows.sample(LABELS + UNLABELLED).texts[LABELS:]
    taught: dict[str, Any] = {"teacher": "auto", "unlabelled": inbox, "folds": 0}
    folder.mkdir(parents=True, exist_ok=True)
    for name, (given, more) in {"default": (rows, {}), "student": (few, taught)}.items():
        if not (path := folder / f"{name}.keras").exists():
            ktc.train(*given, output=path, verbose=False, **more)
        for suffix in (".onnx", ".saved"):
            if not path.with_suffix(suffix).exists():
                ktc.load_model(path).export(path.with_suffix(suffix))


def _onnx(path: Path) -> peers.Classify:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def classify(texts: list[str]) -> list[str]:
        raw = [text.encode() for text in texts]
        lengths = np.array(list(map(len, raw)), np.int64)
        inputs = {"bytes": np.frombuffer(b"".join(raw), np.uint8), "lengths": lengths}
        return session.run(["label"], inputs)[0].tolist()

    return classify


def _saved_model(path: Path) -> peers.Classify:
    served = tf.saved_model.load(path)
    return lambda texts: [x.decode() for x in served.serve(tf.constant(texts))["label"].numpy()]


def _race(classifiers: dict[str, peers.Classify], texts: list[str]) -> dict[str, str]:
    """Raw texts in and labels out. All take turns, so that a busy moment slows them alike."""
    batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    times = defaultdict[tuple[str, str], list[float]](list)
    for number, (name, classify) in itertools.product(range(ROUNDS), classifiers.items()):
        singles = [[text] for text in texts[number::ROUNDS][:SINGLES]]
        for way, calls in (("alone", singles), ("batched", batches)):
            started = time.process_time()
            answers = sum(len(classify(each)) for each in calls)
            times[name, way].append(1000 * (time.process_time() - started) / answers)
    usual = {key: statistics.median(each) for key, each in times.items()}
    return {x: f"{usual[x, 'alone']:.3g} / {usual[x, 'batched']:.3g}" for x in classifiers}


def _process(code: str, path: Path) -> tuple[str, str]:
    """A new Python's CPU seconds and peak MB. It reports its peak, since `rusage` includes ours."""
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    command = [sys.executable, "-c", f"import sys\n{code}\n{peak}", str(path)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(command, capture_output=True, check=True).stdout
    cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return f"{cpu_seconds:.1f}", f"{int(output.split()[-1]) * 1024 / 1e6:.0f}"


if __name__ == "__main__":
    typer.run(main)
