"""Teachers, students and SetFit, with few labels and with all of them."""

import functools
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import keras_textcls as ktc
from tools import teaching_tasks
from tools.measuring import Job, machine, markdown, run_jobs
from tools.splits import accuracy
from tools.teaching_tasks import Task

COLUMNS = ("default", "vectors", "setfit", "teacher", "student", "network", "megabytes")


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
    results: Annotated[Path, typer.Argument(help="Results are kept here.")],
    setfit: Annotated[Path | None, typer.Option(help="A Python that has SetFit.")] = None,
    only: Annotated[str, typer.Option(help="Run only the jobs that match this pattern.")] = "",
) -> None:
    """Run what is missing, and print the table."""

    def job(measure: Any, name: str) -> dict[str, Any]:
        return dict(measure(teaching_tasks.load(data, name)))

    jobs: dict[str, Job] = {}
    for name in teaching_tasks.names():
        measures = {"default": plain, "student": functools.partial(taught, keep=results / name)}
        if name.startswith("few"):
            measures["vectors"] = functools.partial(plain, vectors="pretrained")
        if name.startswith("few") and setfit:
            measures["setfit"] = functools.partial(teaching_tasks.setfit, python=setfit)
        jobs |= {f"{name}.{x}": functools.partial(job, measures[x], name) for x in measures}
    print(table(run_jobs(results, jobs, only)), machine(), sep="\n\n")


def plain(task: Task, **arguments: Any) -> dict[str, float]:
    model = ktc.train(*task.training, verbose=False, **arguments)
    return {"accuracy": accuracy(model.classify(task.test.texts), task.test)}


def taught(task: Task, keep: Path) -> dict[str, Any]:
    """The student, its network alone, and the teacher that `teacher="auto"` trained for it."""
    started, unlabelled = time.perf_counter(), task.rest and task.rest.texts
    path, teacher = (keep.with_name(f"{keep.name}.{x}.keras") for x in ("student", "teacher"))
    files: dict[str, Any] = {"output": path, "checkpoint": keep, "keep_teacher": teacher}
    model = ktc.train(*task.training, teacher="auto", unlabelled=unlabelled, **files)
    result = {"seconds": time.perf_counter() - started, "megabytes": path.stat().st_size / 1e6}
    result["accuracy"] = accuracy(model.classify(task.test.texts), task.test)
    result["teacher"] = accuracy(ktc.load_model(teacher).classify(task.test.texts), task.test)
    scales = model.decision.scales.numpy()
    model.early_exit = False
    result["without_exit"] = accuracy(model.classify(task.test.texts), task.test)
    model.decision.scales.assign([1, 0])
    result["network"] = accuracy(model.classify(task.test.texts), task.test)
    validation = model.metadata["validation"]["accuracy"]
    return result | {
        "validation": validation,
        "scales": scales.tolist(),
        "about": model.metadata["teacher"],
    }


def table(results: dict[str, dict[str, Any]]) -> str:
    """Accuracy in %, with a set's folds averaged, and each kind's mean below its sets."""
    cells = []
    for name, result in results.items():
        kind, folder, _, model = name.split(".")
        figures: dict[str, float] = {
            x: 100 * result[x] for x in ("teacher", "network") if x in result
        }
        figures |= {model: 100 * result["accuracy"], "megabytes": result.get("megabytes", np.nan)}
        cells += [(kind, folder, column, value) for column, value in figures.items()]
    frame = pd.DataFrame(cells, columns=["kind", "set", "column", "value"])
    means = frame.pivot_table("value", ["kind", "set"], "column").reindex(columns=COLUMNS)
    rows = []
    for kind, part in means.groupby("kind"):
        for name, row in [*part.droplevel(0).iterrows(), ("mean", part.mean(skipna=False))]:
            rows.append([f"{kind}: {name}", *("" if pd.isna(x) else f"{x:.1f}" for x in row)])
    return markdown(["", *COLUMNS], rows)


if __name__ == "__main__":
    typer.run(main)
