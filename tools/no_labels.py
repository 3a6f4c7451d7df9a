"""Students that start from class names, one label a class, or a mock of a paid teacher."""

import functools
import json
import resource
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import keras_textcls as ktc
from keras_textcls.teachers import matching
from keras_textcls.teachers.neighbours import unit
from keras_textcls.teachers.sampling import sample_texts
from keras_textcls.text.reader import Reader
from keras_textcls.transformer.embedder import embedder_for
from tools.measuring import Job, machine, markdown, run_jobs
from tools.splits import Rows, accuracy, few_labels, training_and_test

SETS = ("ag_news", "dbpedia14", "banking77", "clinc150")
MATCHED_ROWS = 1000
"""Of the test rows, at most so many are given to plain matching, which runs the transformer."""
PLAIN_TEMPLATES = (
    matching.TEMPLATES,
    ("{}",),
    ("{}", "This text is about {}.", "Topic: {}", "A question about {}."),
)
DRAWS, DRAWN_ROWS, PROMISE = 20, 1000, 0.97


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
    results: Annotated[Path, typer.Argument(help="Results and students are kept here.")],
    only: Annotated[str, typer.Option(help="Run only the jobs that match this pattern.")] = "",
) -> None:
    """Run what is missing, and print the table."""
    warnings.simplefilter("ignore")
    measures: dict[str, Callable[..., dict[str, Any]]] = {
        **{f"names.{name}": names for name in (*SETS, "mr")},
        **{f"skewed.{name}": skewed for name in SETS},
        **{f"one_label.{name}": one_label for name in SETS[2:]},
        **{f"fallback.dbpedia14.{n}": functools.partial(fallback, draw=n) for n in range(DRAWS)},
    }

    def job(name: str) -> dict[str, Any]:
        rows = training_and_test(str(data / name.split(".")[1]))
        return measures[name](*rows, results / f"{name}.keras")

    jobs: dict[str, Job] = {name: functools.partial(job, name) for name in measures}
    found = run_jobs(results, jobs, only).items()
    lines = [[name, json.dumps({x: round(y, 3) for x, y in each.items()})] for name, each in found]
    print(markdown(["Run", "Result"], lines), machine(), sep="\n\n")


def names(training: Rows, test: Rows, output: Path, **arguments: Any) -> dict[str, Any]:
    started, classes = time.perf_counter(), sorted({*training.labels, *test.labels})
    model = ktc.train(classes=classes, unlabelled=training.texts, output=output, **arguments)
    return {
        "accuracy": accuracy(model.classify(test.texts), test),
        "agreement": model.metadata["agreement"]["agreement"],
        "seconds": time.perf_counter() - started,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def skewed(training: Rows, test: Rows, output: Path) -> dict[str, Any]:
    """In a seeded order of the classes, the k-th keeps 1/k of its rows."""
    random = np.random.default_rng(0)
    classes = random.permutation(sorted(set(training.labels))).tolist()

    def thinned(rows: Rows) -> Rows:
        places = [np.flatnonzero(np.array(rows.labels) == name) for name in classes]
        kept = [random.permutation(x)[: max(len(x) // k, 1)] for k, x in enumerate(places, 1)]
        return rows.take(np.concatenate(kept))

    training, test = thinned(training), thinned(test).sample(MATCHED_ROWS)
    return names(training, test, output) | {"plain": plain_matching(test, classes)}


def plain_matching(test: Rows, classes: list[str]) -> float:
    """The nearest class by cosine, with whichever templates do best on these very rows."""
    embed, scores = embedder_for(None, Reader().corpus(*test)), []
    for templates in PLAIN_TEMPLATES:
        words = [matching.prompts(name)[0] for name in classes]
        centres = [unit(embed([each.format(x) for each in templates])).mean(0) for x in words]
        nearest = (embed(test.texts) @ unit(np.array(centres)).T).argmax(1)
        scores.append(accuracy([classes[index] for index in nearest], test))
    return max(scores)


def one_label(training: Rows, test: Rows, output: Path) -> dict[str, Any]:
    few, rest = few_labels(training, 1)
    return names(rest, test, output, texts=few.texts, labels=few.labels)


def fallback(training: Rows, test: Rows, output: Path, draw: int) -> dict[str, Any]:
    """The mock gives the data set's own labels. It answers every text of a small inbox.

    To keep twenty draws quick, no text is made up, and all inboxes come from one sample of texts.
    """
    pool = sample_texts(training.texts, None, 0)[0]
    inbox = [pool[row] for row in np.random.default_rng(draw).permutation(len(pool))[:DRAWN_ROWS]]
    teacher = mock_teacher(training)
    with tempfile.TemporaryDirectory() as scratch:
        arguments: dict[str, Any] = {"answers": Path(scratch, "answers.jsonl"), "seed": draw}
        arguments |= {"classes": sorted(set(test.labels)), "unlabelled": inbox, "augmented": 0}
        model = ktc.train(teacher=teacher, precision=PROMISE, verbose=False, **arguments)
    alone = ktc.evaluate(model, *test)
    together = accuracy(model.classify(test.texts, fallback=mock_teacher(test)), test)
    said = model.metadata["agreement"]["coverage"]
    return {"answered": alone.precision, "in_all": together, "saved": alone.coverage, "said": said}


def mock_teacher(rows: Rows) -> Callable[[list[str]], list[str]]:
    """It answers with the data set's own labels."""
    truth = {text.strip(): label for text, label in zip(*rows, strict=True)}

    def mock_llm(texts: list[str]) -> list[str]:
        return [truth[text.strip()] for text in texts]

    return mock_llm


if __name__ == "__main__":
    typer.run(main)
