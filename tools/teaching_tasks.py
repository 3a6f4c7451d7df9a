"""The tasks on which teachers and students are measured, and SetFit's run on them."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from tools.splits import Rows, accuracy, few_labels, training_and_test

FEW = {"ag_news": 100, "mr": 150, "banking77": 10, "clinc150": 5}
"""Labels for each class. The other training texts are unlabelled."""
ALL = {"mr": 3, "trec6": 1, "banking77": 1, "clinc150": 1}
"""How many folds are run with every label, and no unlabelled text."""
HARD = {"waimai_zh": 2000, "yelp_full": 2000}
"""Rows of the sets on which an English sentence encoder helps little."""
LONG = {"yelp_full": 400, "amazon_full": 400}
"""Labels for each class of long reviews. The other training texts are unlabelled."""
TEST_ROWS = 2000
"""At most, of these sets' test rows, since a transformer takes minutes over them all."""
SAMPLED = ("ag_news", "amazon_full")
SETFIT_BACKBONE = "intfloat/e5-small-v2"
SETFIT_STEPS = 60
SETFIT_VALIDATION_ROWS = 300


class Task(NamedTuple):
    training: Rows
    rest: Rows | None
    test: Rows


def names() -> list[str]:
    """Each is a kind, a set and a fold, joined by full stops."""
    every = [f"all.{name}.{fold}" for name, folds in ALL.items() for fold in range(folds)]
    kinds = {"few": FEW, "long": LONG, "hard": HARD}
    return [*(f"{kind}.{name}.0" for kind in kinds for name in kinds[kind]), *every]


def load(data: Path, name: str) -> Task:
    kind, folder, fold = name.split(".")
    training, test = training_and_test(str(data / folder), int(fold))
    if folder in SAMPLED:
        test = test.sample(TEST_ROWS)
    if kind in ("few", "long"):
        return Task(*few_labels(training, (FEW | LONG)[folder]), test)
    return Task(training.sample(HARD[folder]) if kind == "hard" else training, None, test)


def setfit(task: Task, python: Path) -> dict[str, Any]:
    """Run `setfit_peer.py` with the Python of an environment that has SetFit."""
    assert task.rest is not None
    order = {
        "backbone": SETFIT_BACKBONE,
        "steps": SETFIT_STEPS,
        "training": task.training,
        "validation": task.rest.sample(SETFIT_VALIDATION_ROWS),
        "test": task.test.texts,
    }
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        given, answers = Path(scratch, "task.json"), Path(scratch, "answers.json")
        given.write_text(json.dumps(order), encoding="utf-8")
        script = Path(__file__).with_name("setfit_peer.py")
        subprocess.run([python, "-P", script, given, answers], check=True, cwd=scratch)
        result = json.loads(answers.read_text(encoding="utf-8"))
    score = accuracy(result.pop("answers"), task.test)
    return {"accuracy": score, "seconds": time.perf_counter() - started, **result}
