"""Run the papers' recipes and ablations, and print our accuracy beside the published one."""

import functools
import hashlib
import statistics
from pathlib import Path
from typing import Annotated, Any

import typer

import keras_textcls as ktc
from tools.measuring import Job, markdown, run_jobs
from tools.splits import count_folds, training_and_test

ZHANG = ["ag_news", "sogou_news", "dbpedia", "yelp_review_polarity", "yelp_review_full"]
ZHANG += ["yahoo_answers", "amazon_review_polarity", "amazon_review_full"]

SMALL_DATA = {"optimizer": "adam", "learning_rate": 2e-3, "schedule": "cosine", "epochs": 8}
SMALL_DATA |= {"batch_size": 64, "embedding_dropout": 0.4, "l1": 0.0}
"""Not the paper's training, under which its network learns a set as small as MR by heart."""


def _published(*figures: float | None) -> dict[str, float | None]:
    return dict(zip(["mr", *ZHANG], figures, strict=False))


VARIANTS: dict[str, tuple[str, dict[str, Any], dict[str, float | None]]] = {
    "dense": ("dense_cnn", {}, _published(81.5, 93.6, None, 99.2, 96.5, 66.0, None, None, 63.0)),
    "dense_no_attention": (
        "dense_cnn",
        {"attention": False},
        _published(80.1, 92.9, None, 99.0, 96.0, 64.5, None, None, 62.0),
    ),
    "dense_small_data": ("dense_cnn", SMALL_DATA, {}),
    "wide": ("wide", {}, _published(None, 92.92, 97.29, 98.76, 95.73, 63.16, 73.39, 95.27, 60.57)),
    "wide_characters": (
        "wide",
        {"word_filters": 0, "lstm_units": 0},
        {"ag_news": 88.45, "yahoo_answers": 65.74},
    ),
    "wide_no_lstm": ("wide", {"lstm_units": 0}, {"ag_news": 92.55}),
    "wide_no_word_cnn": ("wide", {"word_filters": 0}, {"ag_news": 92.33}),
    "wide_no_hidden": ("wide", {"hidden_units": 0}, {"ag_news": 92.84, "yahoo_answers": 73.26}),
}


def main(
    data: Annotated[str, typer.Argument(help="A paper's set by name, or a folder of that name.")],
    results: Annotated[Path, typer.Argument(help="Results and checkpoints are kept here.")],
    variants: Annotated[str, typer.Option(help=f"Of {', '.join(VARIANTS)}.")] = "dense,wide",
    vectors: Annotated[str, typer.Option(help="The dense network's word vectors.")] = "glove",
    rows: Annotated[int | None, typer.Option(help="Train on a fixed subsample.")] = None,
    folds: Annotated[int, typer.Option(help="Of the ten, for a set with no test part.")] = 10,
) -> None:
    """After an interruption, the same command goes on from the last epoch."""
    name, chosen = Path(data).name, variants.split(",")
    if unknown := set(chosen) - set(VARIANTS):
        raise typer.BadParameter(f"There is no variant {unknown.pop()}.")
    inputs = hashlib.sha256(ascii([data, vectors, rows]).encode()).hexdigest()[:8]

    def run(job: str, variant: str, fold: int) -> dict[str, Any]:
        training, test = training_and_test(data, fold)
        architecture, settings, _ = VARIANTS[variant]
        if architecture == "dense_cnn" and name not in ("mr", "ag_news"):
            settings = settings | {"depth": 6}
        model = ktc.train(
            *(training.sample(rows) if rows else training),
            architecture=architecture,
            recipe="paper",
            vectors=vectors if architecture == "dense_cnn" else "word2vec",
            checkpoint=results / f"{job}.checkpoint",
            **settings,
        )
        epochs = len(model.metadata["history"]["loss"])
        return {
            "variant": variant,
            "accuracy": ktc.evaluate(model, *test).accuracy,
            "epochs": epochs,
        }

    jobs: dict[str, Job] = {}
    for variant in chosen:
        for fold in range(min(folds, count_folds(data))):
            job = f"{name}.{variant}.{fold}.{inputs}"
            jobs[job] = functools.partial(run, job, variant, fold)
    found, lines = run_jobs(results, jobs).values(), []
    for variant in chosen:
        if scores := [100 * each["accuracy"] for each in found if each["variant"] == variant]:
            published = VARIANTS[variant][2].get(name) or ""
            lines.append([variant, len(scores), f"{statistics.mean(scores):.1f}", published])
    print(markdown([f"{name}, {rows or 'all'} rows", "Runs", "Ours, %", "Published, %"], lines))


if __name__ == "__main__":
    typer.run(main)
