"""Time the ONNX export beside the SavedModel and fastText. Run it alone."""

import inspect
import itertools
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import tensorflow as tf
import typer

import keras_textcls as ktc
from keras_textcls.serving.runners import OnnxRunner
from tools import peers
from tools.export_parity import largest_gap
from tools.measuring import machine, markdown, seconds
from tools.splits import Rows, training_and_test

BATCH, ROUNDS, SINGLES = 256, 5, 200
Figures = dict[str, float]

FIRST_ANSWERS = {
    "ONNX": """import numpy, onnxruntime
inputs = {"bytes": numpy.frombuffer(b"Shares fell", "uint8"), "lengths": numpy.array([11])}
onnxruntime.InferenceSession(sys.argv[1]).run(["label"], inputs)""",
    "SavedModel": """import tensorflow
served = tensorflow.saved_model.load(sys.argv[1])
served.serve(["Shares fell"])""",
    "fastText": """import fasttext
fasttext.load_model(sys.argv[1]).predict(["shares fell"])""",
}
PREDICT = """from keras_textcls.cli import main
assert not main(["predict", *sys.argv[1:]])"""
FASTTEXT_PREDICT = """import fasttext, itertools
model, lines = fasttext.load_model(sys.argv[1]), open(sys.argv[2], encoding="utf-8")
while chunk := [line[:-1] for line in itertools.islice(lines, 4096)]:
    print("\\n".join(f"{x[0]},{y[0]}" for x, y in zip(*model.predict(chunk))))"""


def main(
    data: Annotated[Path, typer.Argument(help="The folder of one data set, such as AG News.")],
    models: Annotated[list[Path], typer.Argument(help=".keras files that were trained for it.")],
    lines: Annotated[int, typer.Option(help="Lines for the predict command.")] = 200_000,
) -> None:
    """Prints one table, with a row for each export of each model, and one for fastText."""
    training, test = training_and_test(str(data))
    texts = [" ".join(text.split()) for text in test.texts]
    many = list(itertools.islice(itertools.cycle(texts), lines))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "lines.txt").write_text("\n".join(many) + "\n", encoding="utf-8")
        entries = {"fastText": _fasttext(training, many, folder)}
        for path in models:
            entries |= _exports(path, texts, folder)
        raced = _race({name: classify for name, (classify, _) in entries.items()}, texts)
    found = {name: raced[name] | figures for name, (_, figures) in entries.items()}
    columns = list(dict.fromkeys(itertools.chain(*found.values())))
    cells = [[x, *(f"{y[c]:,.5g}" if c in y else "" for c in columns)] for x, y in found.items()]
    print(markdown(["Model", *columns], cells), machine(), sep="\n\n")


def _fasttext(training: Rows, many: list[str], folder: Path) -> tuple[peers.Classify, Figures]:
    """Its process gets lines that are already lower-cased and split, so that is timed apart."""
    classify, path = peers.fasttext(training), folder / "fasttext.bin"
    parts = inspect.getclosurevars(classify).nonlocals
    parts["model"].save_model(str(path))
    started = time.process_time()
    chunks = [parts["prepare"](many[n : n + BATCH]) for n in range(0, len(many), BATCH)]
    preparing = time.process_time() - started
    (folder / "prepared.txt").write_text("\n".join(itertools.chain(*chunks)) + "\n", "utf-8")
    predicting, _ = _process(FASTTEXT_PREDICT, path, folder / "prepared.txt")
    figures = {"predict, CPU s": predicting + preparing, "Of which to prepare": preparing}
    return classify, _first_answer("fastText", path) | figures


def _exports(
    path: Path, texts: list[str], folder: Path
) -> dict[str, tuple[peers.Classify, Figures]]:
    model, onnx, saved = ktc.load_model(path), folder / f"{path.stem}.onnx", folder / path.stem
    model.export(onnx)
    model.export(saved)
    runner, served = OnnxRunner(onnx), tf.saved_model.load(saved)

    def by_onnx(batch: list[str]) -> list[str]:
        return runner.run([text.encode() for text in batch])["label"].tolist()

    def by_tensorflow(batch: list[str]) -> list[str]:
        return served.serve(tf.constant(batch))["label"].numpy().astype(str).tolist()

    huge = " ".join(texts).encode()[:1_000_000].decode(errors="ignore")
    figures = _first_answer("ONNX", onnx) | {
        "predict, CPU s": _process(PREDICT, onnx, folder / "lines.txt")[0],
        "Largest gap": largest_gap(model, runner, texts),
        "File, MB": onnx.stat().st_size / 1e6,
    }
    for name, text in [("1 MB", huge), ("its cut", huge[: model.encoder.max_bytes])]:
        run = partial(runner.run, [x.encode() for x in [text, *texts[: BATCH - 1]]])
        figures[f"A batch with {name}, ms"] = 1000 * min(seconds(run) for _ in range(30))
    return {
        f"{path.stem}, ONNX": (by_onnx, figures),
        f"{path.stem}, SavedModel": (by_tensorflow, _first_answer("SavedModel", saved)),
    }


def _race(classifiers: dict[str, peers.Classify], texts: list[str]) -> dict[str, Figures]:
    """Raw texts in and labels out. All take turns, so that a busy moment slows them alike."""
    batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    alone, rates, cpu_rates = (defaultdict[str, list[float]](list) for _ in range(3))
    for number, (name, classify) in itertools.product(range(ROUNDS), classifiers.items()):
        started = time.process_time()
        rates[name].append(len(texts) / sum(seconds(partial(classify, x)) for x in batches))
        cpu_rates[name].append(len(texts) / (time.process_time() - started))
        chosen = texts[number::ROUNDS][:SINGLES]
        alone[name] += [1000 * seconds(partial(classify, [text])) for text in chosen]
    return {
        name: {
            "One text, median ms": statistics.median(alone[name]),
            "One text, mean ms": statistics.mean(alone[name]),
            "Texts a second": statistics.median(rates[name]),
            "Texts a CPU-second": statistics.median(cpu_rates[name]),
        }
        for name in classifiers
    }


def _first_answer(kind: str, path: Path) -> Figures:
    cpu_seconds, megabytes = _process(FIRST_ANSWERS[kind], path)
    return {"First answer, CPU s": cpu_seconds, "First answer, MB": megabytes}


def _process(code: str, *arguments: Any) -> tuple[float, float]:
    """A new Python's CPU seconds and peak MB. It reports its peak, since `rusage` includes ours."""
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    command = [sys.executable, "-c", f"import sys\n{code}\n{peak}", *map(str, arguments)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(command, capture_output=True, check=True).stdout
    cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return cpu_seconds, int(output.split()[-1]) * 1024 / 1e6


if __name__ == "__main__":
    typer.run(main)
