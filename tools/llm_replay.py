"""Replays a real large model's answers as a paid teacher, and scores the student that it teaches.

The folder has `train.csv.gz` and `test.csv.gz`, with the columns `text`, `label` and `llm_label`.
A seeded 1,000 of the test rows are scored, and every other text is the inbox. The student never
sees `label`.
"""

import functools
import statistics
import tempfile
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import keras_textcls as ktc
from tools.measuring import machine, markdown, run_jobs

SCORED_ROWS = 1000


def main(
    data: Annotated[Path, typer.Argument(help="The folder of the data set.")],
    results: Annotated[Path, typer.Argument(help="Results and students are kept here.")],
    budget: Annotated[int, typer.Option(help="The texts that the teacher is asked about.")] = 1000,
    agreement: Annotated[float, typer.Option(help="What the student must promise.")] = 0.95,
    seeds: Annotated[int, typer.Option(help="How many students to train.")] = 3,
    validate: Annotated[bool, typer.Option(help="Score a part of the inbox instead.")] = False,
) -> None:
    """Train the students that are missing, and print the table."""
    inbox, scored = divide(data, validate)
    prefix = f"{'validation' if validate else 'test'}.{budget}.{agreement:g}"
    run = functools.partial(replay, inbox, scored, budget, agreement)
    jobs = {
        f"{prefix}.{seed}": functools.partial(run, seed, results / f"{prefix}.{seed}.keras")
        for seed in range(seeds)
    }
    found = run_jobs(results, dict(jobs))
    names = list(next(iter(found.values())))
    found["mean"] = {x: statistics.mean(each[x] for each in found.values()) for x in names}
    lines = [[run, *(f"{each[name]:.1f}" for name in names)] for run, each in found.items()]
    print(markdown(["Run", *names], lines), machine(), sep="\n\n")


def divide(data: Path, validate: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The inbox and the rows to score. Settings are chosen on rows that are cut from the inbox."""
    training, test = (
        pd.read_csv(data / f"{name}.csv.gz", keep_default_na=False) for name in ("train", "test")
    )
    rows = pd.concat([training, test], ignore_index=True).assign(text=lambda x: x.text.str.strip())
    test_rows = len(training) + np.random.default_rng(0).permutation(len(test))
    scored = rows.loc[test_rows[:SCORED_ROWS]]
    if validate:
        rows, scored = rows.drop(scored.index), rows.loc[test_rows[SCORED_ROWS:][:SCORED_ROWS]]
    return rows[~rows.text.isin(scored.text)], scored


def replay(
    inbox: pd.DataFrame, scored: pd.DataFrame, budget: int, promise: float, seed: int, output: Path
) -> dict[str, Any]:
    """Shares are in percent. `saved` is the share of texts that need no fallback."""
    said = dict(zip(inbox.text, inbox.llm_label, strict=True))
    started = time.process_time()
    with tempfile.TemporaryDirectory() as scratch:
        model = ktc.train(
            classes=sorted(set(inbox.label)),
            unlabelled=list(inbox.text),
            teacher=lambda texts: [said[text] for text in texts],
            budget=budget,
            answers=Path(scratch, "answers.jsonl"),
            precision=promise,
            seed=seed,
        )
    seconds = time.process_time() - started
    model.save(output)
    probabilities = model.predict(list(scored.text))
    student = np.array(model.class_names)[probabilities.argmax(1)]
    answered = np.array([label is not None for label in model.labels_for(probabilities)])
    truth, teacher = scored.label.to_numpy(), scored.llm_label.to_numpy()
    matches = {
        "teacher": teacher == truth,
        "student": student == truth,
        "with fallback": np.where(answered, student, teacher) == truth,
        "agreement": student == teacher,
        "saved": answered,
        "agreement where saved": (student == teacher)[answered],
    }
    return {name: 100 * float(x.mean()) for name, x in matches.items()} | {"CPU s": seconds}


if __name__ == "__main__":
    typer.run(main)
