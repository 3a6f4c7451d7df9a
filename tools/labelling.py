"""Simulated labelling: the students, their peers, the interval's coverage, and the page's speed.

The inbox is a data set's training texts, and the answers are its own labels.
"""

import functools
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import requests
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

import keras_textcls as ktc
from keras_textcls.labelling.estimating import estimate
from keras_textcls.labelling.inbox import RANDOM_EVERY
from keras_textcls.labelling.picking import pick
from tools.measuring import Job, machine, markdown, run_jobs
from tools.splits import Rows, accuracy, scores, training_and_test

SETS = ("massive_en", "atis", "ohsumed", "cfpb_products", "github_issues")
ANSWERS, ROUND = 200, 10
COMPARED_ROWS = 1000
"""Of the test rows, so many are given to the loop's own model too, which runs the transformer."""
RUNS, STOPS = 20, (0, 20, 50, 100, 150, 200)
LARGE_INBOX, TIMED_ANSWERS, SECONDS_AN_ANSWER = 100_000, 300, 1.0


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
    results: Annotated[Path, typer.Argument(help="Results, answers and students are kept here.")],
    only: Annotated[str, typer.Option(help="Run only the jobs that match this pattern.")] = "",
) -> None:
    """Run what is missing, and print the table."""
    warnings.simplefilter("ignore")
    kinds = student, svm, runs
    measures: dict[str, Callable[..., dict[str, Any]]] = {
        **{f"{kind.__name__}.{name}": kind for kind in kinds for name in SETS},
        **{f"speed.{name}": speed for name in ("massive_en", "ohsumed")},
    }

    def job(name: str) -> dict[str, Any]:
        answers = results / f"{name}.csv"
        answers.unlink(missing_ok=True)
        return measures[name](*training_and_test(str(data / name.split(".")[1])), answers)

    jobs: dict[str, Job] = {name: functools.partial(job, name) for name in measures}
    found = run_jobs(results, jobs, only).items()
    lines = [[name, json.dumps({x: round(y, 3) for x, y in each.items()})] for name, each in found]
    print(markdown(["Run", "Result"], lines), machine(), sep="\n\n")


def student(inbox: Rows, test: Rows, answers: Path) -> dict[str, Any]:
    truth, classes = _truth(inbox), sorted(set(inbox.labels))
    work = ktc.Labelling(inbox.texts, classes=classes, output=answers)
    for _ in range(ANSWERS // ROUND):
        work.wait()
        for text in work.next(ROUND):
            work.answer(text, truth[text])
    said, fit = work.estimate, work.learning.fit
    assert said and fit
    model, some = _trained(inbox, answers), test.sample(COMPARED_ROWS)
    guessed = work.learning.pool.probabilities(fit, some.texts).argmax(1)
    learner, _, texts, _ = fit.basis
    drawn = np.random.default_rng(0).permutation(len(texts))[:ANSWERS]
    targets = np.eye(len(classes))[[classes.index(truth[texts[row]]) for row in drawn]]
    at_random = fit._replace(learned=learner(drawn, targets))
    by_chance = work.learning.pool.probabilities(at_random, some.texts).argmax(1)
    return scores(model.classify(test.texts), test) | {
        "random_on_sample": accuracy([classes[column] for column in by_chance], some),
        "estimate": said.accuracy,
        "validation": model.metadata["validation"]["accuracy"],
        "loop_on_sample": accuracy([classes[column] for column in guessed], some),
        "student_on_sample": accuracy(model.classify(some.texts), some),
    }


def svm(inbox: Rows, test: Rows, answers: Path) -> dict[str, Any]:
    """Margin sampling from ten random texts, with whichever settings do best on the test rows."""
    shared = {"sublinear_tf": True, "min_df": 2}
    terms = make_union(
        TfidfVectorizer(ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    )
    features, labels = terms.fit_transform(inbox.texts), np.array(inbox.labels)
    held, found = terms.transform(test.texts), []
    for weight in (None, "balanced"):
        asked = list(np.random.default_rng(0).permutation(len(labels))[:ROUND])
        while len(asked) < ANSWERS:
            solver = LinearSVC(class_weight=weight, random_state=0)
            decided = solver.fit(features[asked], labels[asked]).decision_function(features)
            margins = abs(decided) if decided.ndim == 1 else np.diff(np.sort(decided)[:, -2:])[:, 0]
            margins[asked] = np.inf
            asked += list(np.argsort(margins)[:ROUND])
        for penalty in (0.3, 1, 10):
            solver = LinearSVC(C=penalty, class_weight=weight, random_state=0)
            found.append(scores(solver.fit(features[asked], labels[asked]).predict(held), test))
    return max(found, key=lambda each: each["accuracy"])


def runs(inbox: Rows, test: Rows, answers: Path) -> dict[str, Any]:
    """Twenty runs of the loop's parts, each with its own third of the inbox for random draws.

    The true accuracy is that on the rest of that third, from which nothing was picked.
    """
    truth, classes = _truth(inbox), sorted(set(inbox.labels))
    work = ktc.Labelling(inbox.texts, classes=classes, output=answers)
    work.wait()
    assert work.learning.fit
    learner, _, texts, _ = work.learning.fit.basis
    labels = np.array([classes.index(truth[text]) for text in texts])
    targets, found = np.eye(len(classes))[labels], []
    random = (np.arange(ANSWERS) + 1) % RANDOM_EVERY == 0
    for seed in range(RUNS):
        order = np.random.default_rng(seed).permutation(len(texts))
        reserved, rows = order[: len(texts) // RANDOM_EVERY], np.zeros(0, int)
        unseen, draws, run = reserved[random.sum() :], iter(reserved), {}
        for count in range(0, ANSWERS + 1, ROUND):
            if count in STOPS:
                guessed = learner(rows, targets[rows]).probabilities[unseen].argmax(1)
                run[f"accuracy_{count}"] = np.mean(guessed == labels[unseen])
                run[f"macro_f1_{count}"] = _macro_f1(guessed, labels[unseen])
            asked, barred = (np.isin(np.arange(len(texts)), x) for x in (rows, reserved))
            chosen = rows[~random[: len(rows)]]
            blind = learner(chosen, targets[chosen]).probabilities
            picks = iter(pick(learner, blind, asked & ~barred, ~asked & ~barred, ROUND))
            more = [next(draws if x else picks) for x in random[count : count + ROUND]]
            rows = np.append(rows, np.array(more, int))
        said = estimate(learner, rows, targets[rows], random)
        assert said
        true, (low, high) = run[f"accuracy_{ANSWERS}"], said.interval
        run |= {"held": low <= true <= high, "width": high - low, "bias": said.accuracy - true}
        found.append(run | {"gain": said.gain})
    return pd.DataFrame(found).mean().to_dict()


def speed(inbox: Rows, test: Rows, answers: Path) -> dict[str, Any]:
    """The command on a large inbox of spliced texts, with an empty cache and an answer a second."""
    pairs = np.random.default_rng(0).integers(len(inbox.texts), size=(LARGE_INBOX, 2))
    halves = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in inbox.texts]
    truth = {(halves[a][0] + halves[b][1]).strip(): inbox.labels[a] for a, b in pairs}
    with tempfile.TemporaryDirectory() as scratch, requests.Session() as page:
        pd.DataFrame({"text": list(truth)}).to_csv(Path(scratch, "inbox.csv"), index=False)
        Path(scratch, "classes.json").write_text(json.dumps(sorted(set(inbox.labels))))
        command = [sys.executable, "-m", "keras_textcls", "label", f"{scratch}/inbox.csv"]
        command += ["--classes", f"{scratch}/classes.json", "-o", str(answers)]
        started, waits, page.trust_env = time.perf_counter(), [], False
        variables = os.environ | {"KERAS_TEXTCLS_CACHE": scratch}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().strip()
                while not (card := page.get(f"{address}state").json()["card"]):
                    time.sleep(0.15)
                first, guessed = time.perf_counter() - started, bool(card["guesses"])
                for _ in range(TIMED_ANSWERS):
                    time.sleep(SECONDS_AN_ANSWER)
                    body = {"text": card["text"], "labels": [truth[card["text"]]]}
                    sent = time.perf_counter()
                    card = page.post(f"{address}answer", json=body).json()["card"]
                    waits.append(time.perf_counter() - sent)
            finally:
                server.send_signal(signal.SIGTERM)
    return {
        "first_seconds": first,
        "first_has_guesses": guessed,
        "next_median": float(np.median(waits)),
        "next_19_in_20": float(np.quantile(waits, 0.95)),
        "peak_gb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6,
    }


def _truth(rows: Rows) -> dict[str, str]:
    return {text.strip(): label for text, label in zip(*rows, strict=True)}


def _trained(inbox: Rows, answers: Path) -> Any:
    classes, output = sorted(set(inbox.labels)), answers.with_suffix(".keras")
    return ktc.train(answers, classes=classes, unlabelled=inbox.texts, output=output)


def _macro_f1(guessed: Any, labels: Any) -> float:
    """Over the classes that the rows have."""
    return float(f1_score(labels, guessed, labels=sorted(set(labels)), average="macro"))


if __name__ == "__main__":
    typer.run(main)
