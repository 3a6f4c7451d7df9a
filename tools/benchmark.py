"""Accuracy, macro-F1 and training time, side by side with SVMs, fastText and MiniLM."""

import functools
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import keras_textcls as ktc
from tools import peers
from tools.measuring import Job, markdown, run_jobs
from tools.splits import count_folds, scores, training_and_test

REAL_SETS = (
    "screening_nudging",
    "atis",
    "hyperpartisan",
    "cfpb_products",
    "clothing_reviews",
    "ohsumed",
    "massive_ja",
    "newsgroups20",
)
TITLES = {
    "word_svm": "Word SVM",
    "word_char_svm": "Word + char SVM",
    "balanced_svm": "Balanced SVM",
    "fasttext": "fastText",
    "tuned_fasttext": "fastText, tuned",
    "minilm": "MiniLM",
    "ours": "keras-textcls",
    "linear": "Its linear branch",
    "network": "Its network",
    "vectors": "With vectors",
}
FOR_CLEAN, FOR_REAL = "ours,word_svm,word_char_svm,fasttext", "ours,balanced_svm,tuned_fasttext"


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
    results: Annotated[Path, typer.Argument(help="Each run's figures are kept here.")],
    sets: Annotated[str, typer.Option(help="Names, joined by commas. By default the real.")] = "",
    models: Annotated[str, typer.Option(help="Ours, and functions of tools.peers.")] = "",
    seeds: Annotated[int, typer.Option(help="How often to train our model.")] = 1,
    vectors: Annotated[Path | None, typer.Option(help="Word vectors to try as well.")] = None,
    only: Annotated[str, typer.Option(help="Run only the jobs that match this pattern.")] = "",
) -> None:
    """Run what is missing, then write tables.md into RESULTS."""
    names = (models or (FOR_CLEAN if sets else FOR_REAL)).split(",") + ["vectors"] * bool(vectors)
    jobs: dict[str, Job] = {}
    for name in sets.split(",") if sets else REAL_SETS:
        source = str(data / name)
        for model, fold in ((x, y) for x in names for y in range(count_folds(source))):
            for seed in range(seeds if model in ("ours", "vectors") else 1):
                job = functools.partial(_run, source, fold, model, seed, vectors)
                jobs[f"{name}.{model}.{fold}-{seed}"] = job
    text = tables(run_jobs(results, jobs, only))
    (results / "tables.md").write_text(text + "\n")
    print(text)


def _run(source: str, fold: int, name: str, seed: int, vectors: Path | None) -> dict[str, Any]:
    training, test = training_and_test(source, fold)
    started = time.process_time()
    if name not in ("ours", "vectors"):
        classify = getattr(peers, name)(training)
        return {"cpu": time.process_time() - started} | scores(classify(test.texts), test)
    given = vectors if name == "vectors" else None
    model = ktc.train(*training, vectors=given, seed=seed, verbose=False)
    found: dict[str, Any] = {"cpu": time.process_time() - started}
    labels, probabilities = np.array(model.class_names, object), model.predict(test.texts)
    answers = model.labels_for(probabilities)
    for part, own in zip(("network", "linear"), model.parts(test.texts), strict=True):
        found[part] = scores(labels[np.argmax(np.asarray(own), 1)], test)
    confidence = np.asarray(model.decision.answers(probabilities)["confidence"])
    gaps = confidence - (np.array(answers, object) == test.labels)
    found["calibration"] = np.abs(np.bincount((confidence * 15).astype(int), gaps)).sum() / len(
        gaps
    )
    return found | scores(answers, test)


def tables(results: dict[str, dict[str, Any]]) -> str:
    """One table of accuracy / macro-F1, and one of the CPU time and our calibration error."""
    rows = []
    for job, found in results.items():
        name, model, _ = job.rsplit(".", 2)
        rows.append(found | {"set": name, "model": model})
        if model == "ours":
            rows += [found[part] | {"set": name, "model": part} for part in ("linear", "network")]
    measures = ["accuracy", "macro_f1", "cpu", "calibration"]
    runs = pd.DataFrame(rows, columns=["set", "model", *measures])
    means = runs.groupby(["set", "model"], sort=False).mean().unstack(sort=False)
    means.loc["Mean"] = means.mean(skipna=False)
    models = [model for model in TITLES if model in set(runs["model"])]
    timed = [model for model in models if model not in ("linear", "network")]
    cells, costs = [], []
    for name, row in means.iterrows():
        pairs = (100 * row[:, model] for model in models)
        cells.append([name, *(f"{x['accuracy']:.1f} / {x['macro_f1']:.1f}" for x in pairs)])
        error = 100 * row.get(("calibration", "ours"), np.nan)
        costs.append([name, *(f"{row['cpu', model]:.0f}" for model in timed), f"{error:.1f}"])
    first = markdown(["Accuracy / macro-F1, %", *(TITLES[x] for x in models)], cells)
    second = markdown(["CPU seconds", *(TITLES[x] for x in timed), "Calibration error, %"], costs)
    return f"{first}\n\n{second}"


if __name__ == "__main__":
    typer.run(main)
