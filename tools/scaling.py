"""Training on ten times the rows, and on two workers."""

import csv
import functools
import json
import random
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import typer

import keras_textcls as ktc
from tools.measuring import Job, machine, markdown, run_command, run_jobs
from tools.splits import read

NEW_WORD_SHARE = 0.1


def main(data: str, results: Path, only: str = "") -> None:
    """DATA is AG News's folder or name."""
    jobs: dict[str, Job] = {f"rows_x{n}": functools.partial(more_rows, data, n) for n in (1, 10)}
    jobs["two_workers"] = functools.partial(two_workers, data)
    found = run_jobs(results, jobs, only).items()
    rows = [[job, name, f"{value:.4g}"] for job, result in found for name, value in result.items()]
    print(markdown(["Run", "", "Value"], rows), machine(), sep="\n\n")


def more_rows(data: str, copies: int) -> dict[str, Any]:
    """One epoch. Each copy is a shard, sorted by label; in later ones a tenth of words are new."""
    rows, draw = (
        sorted(zip(*read(data, "train"), strict=True), key=lambda x: x[1]),
        random.Random(0),
    )
    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(copies):
            with Path(scratch, f"{copy}.csv").open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(["text", "label"])
                for text, label in rows:
                    ending = "q" * copy
                    words = (x + ending * (draw.random() < NEW_WORD_SHARE) for x in text.split())
                    writer.writerow([" ".join(words), label])
        flags = ["--epochs", 1, "--set", "refit=false", "-o", f"{scratch}/model.keras"]
        return run_command("train", f"{scratch}/*.csv", *flags) | {"rows": copies * len(rows)}


def two_workers(data: str) -> dict[str, Any]:
    """The default `train`, as two processes on loopback."""
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (one, two)]}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:

        def work(index: int) -> dict[str, Any]:
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            return run_command("train", data, "-o", f"{scratch}/model.keras", TF_CONFIG=config)

        chief, _ = pool.map(work, range(2))
        return chief | {
            "accuracy": ktc.evaluate(ktc.load_model(f"{scratch}/model.keras"), data).accuracy
        }


if __name__ == "__main__":
    typer.run(main)
