"""Write the tiny files that later releases must still open. Run it once for each new format."""

import contextlib
import json
import pickle
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import keras
import numpy as np
import typer

import keras_textcls as ktc
from keras_textcls.teachers.frozen import FrozenLabeller
from tools.tiny_backbone import write_backbone

ROWS = {
    "good film": "gut ✓",
    "Great café!": "gut ✓",
    "很好吃": "gut ✓",
    "bad film": "poor",
    "awful café…": "poor",
    "很难吃": "poor",
}
TEXTS = ["GOOD", "an awful film", "Ｃafé, great", "好吃", "难", "", "bad " * 500]
SIZES: dict[str, dict[str, Any]] = {
    "dense_cnn": {"filters": 4, "depth": 2, "window_size": 2, "pooling": True},
    "wide": {"char_filters": 2, "word_filters": 2, "lstm_units": 2, "widths": (1, 3)},
}
RUN: dict[str, Any] = {"filters": 4, "depth": 2, "embedding_dim": 4, "epochs": 5, "verbose": False}
"""The settings of the interrupted trainings and of the sweep. The rest are the defaults."""
TAUGHT: dict[str, Any] = RUN | {"augmented": 20, "folds": 0}
TRANSFORMER: dict[str, Any] = RUN | {"teacher": "auto", "backbone": "backbone", "augmented": 20}
"""A student of a transformer that is trained for it. The backbone's folder is in the archive."""
TRANSFORMER_RUNS: dict[str, dict[str, Any]] = {
    "tuned": {"folds": 0},
    "folded": {"folds": 3, "unlabelled": ["a good meal", "an awful meal", "what a great film"]},
    "unfinished": {"folds": 0},
}
PAID: dict[str, Any] = RUN | {"classes": ["gut ✓", "poor"], "off_topic": "none", "budget": 60}
PAID |= {"backbone": "backbone", "answers": "answers.jsonl", "augmented": 0}
"""A student of a paid teacher, with no labels. The backbone's folder is in the archive."""
ASKED: list[str] = []
"""What `paid_teacher` has been asked about."""
LABELLED = ROWS | {
    "=1+1": "sums",
    'a "good",\nlong film': "gut ✓",
    "hm": "none of these",
    "eh": None,
}
"""What was answered on the labelling page. `None` is a skip."""
STOPS = {"first_round": 3, "last_round": 7}
"""The epoch, counted over both rounds, at whose start each training is interrupted."""


class Interrupt(keras.callbacks.Callback):
    def __init__(self, epoch: int) -> None:
        super().__init__()
        self.left = epoch

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.left -= 1
        if not self.left:
            raise KeyboardInterrupt


def run_rows() -> tuple[list[str], list[str]]:
    """Rows with enough distinct texts for a validation split."""
    texts = [f"{text} {number}" for number in range(8) for text in ROWS]
    return texts, list(ROWS.values()) * 8


def transformer_rows(name: str) -> tuple[list[str], list[str]]:
    """The tiny backbone reads no Chinese, which would get the folds' teacher turned down."""
    rows = [row for row in zip(*run_rows(), strict=True) if name != "folded" or "很" not in row[0]]
    return [text for text, _ in rows], [label for _, label in rows]


def main(folder: Path) -> None:
    """FOLDER is new, such as tests/fixtures/format-4: a released format's files never change."""
    folder.mkdir(parents=True)
    for name, sizes in SIZES.items():
        texts, labels = list(ROWS) * 4, list(ROWS.values()) * 4
        settings: dict[str, Any] = sizes | {"embedding_dim": 4, "validation_split": 0}
        model = ktc.train(texts, labels, architecture=name, verbose=False, **settings)
        model.save(folder / f"{name}.keras")
        write_answers(folder / f"{name}.json", model)
    write_runs(folder)
    write_taught(folder)
    write_teachers(folder)
    write_decisions(folder)
    write_paid(folder)
    write_labelling(folder)


def write_taught(folder: Path) -> None:
    """A transformer, a student, the paper's network, and a student's interrupted training."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        backbone = write_backbone(Path("backbone"), ROWS, width=8)
        kinds: dict[str, dict[str, Any]] = {
            "pretrained": {"architecture": "pretrained", "backbone": backbone, "verbose": False},
            "student": TAUGHT | {"teacher": teacher, "vectors": "pretrained", "backbone": backbone},
            "paper": RUN | {"recipe": "paper", "hidden_units": 4, "attention_units": (2,)},
        }
        models = {name: ktc.train(*run_rows(), **kinds[name]) for name in kinds}
    for name, model in models.items():
        model.save(folder / f"{name}.keras")
        write_answers(folder / f"{name}.json", model)
    with tempfile.TemporaryDirectory() as scratch:
        with contextlib.suppress(KeyboardInterrupt):
            path, stop = Path(scratch, "taught"), [Interrupt(2)]
            ktc.train(*run_rows(), teacher=teacher, checkpoint=path, callbacks=stop, **TAUGHT)
        shutil.make_archive(str(folder / "taught"), "zip", scratch)


def write_teachers(folder: Path) -> None:
    """Students that stopped beside their stored teachers, and sweeps that have a teacher."""
    folder = folder.resolve()
    for name, more in TRANSFORMER_RUNS.items():
        with _archived(folder / f"teacher_{name}"):
            write_backbone(Path("backbone"), ROWS, width=8)
            rows, settings = transformer_rows(name), TRANSFORMER | more
            write_answers(Path("run.json"), ktc.train(*rows, **settings))
            # The unfinished teacher has a checkpoint of its own, and was never saved.
            unsaved = mock.patch.object(keras.Model, "save", side_effect=KeyboardInterrupt)
            stop = unsaved if name == "unfinished" else contextlib.nullcontext()
            with contextlib.suppress(KeyboardInterrupt), stop:
                ktc.train(*rows, checkpoint="state", callbacks=[Interrupt(3)], **settings)
    with _archived(folder / "taught_sweeps"):
        write_backbone(Path("backbone"), ROWS, width=8)
        ktc.tune(*run_rows(), directory="function", max_trials=2, teacher=teacher, **TAUGHT)
        ktc.tune(*run_rows(), directory="transformer", max_trials=2, folds=0, **TRANSFORMER)


def write_decisions(folder: Path) -> None:
    """Models that are multi-label, abstain, exit early, promise or merge classes; and pickles."""
    texts, labels = run_rows()
    several = [[y, *["film"] * ("film" in x)] for x, y in zip(texts, labels, strict=True)]
    models = {
        "multi_label": ktc.train(texts, several, multi_label=True, folds=0, **RUN),
        "threshold": ktc.train(texts, labels, folds=0, **RUN),
        "early_exit": ktc.train(texts, labels, folds=0, **RUN),
        "by_class": ktc.train(texts, labels, folds=0, **RUN),
    }
    models["threshold"].threshold = float(
        sorted(models["threshold"].predict(TEXTS).max(1))[3] - 1e-3
    )
    fresh = [f"{text} again" for text in texts]
    models["early_exit"].calibrate(fresh * 15, labels * 15)
    models["by_class"].calibrate(fresh, labels, recall={"poor": 0.6}, precision={"gut ✓": 0.6})
    assert models["early_exit"].decision.exits_some and None in models["threshold"].classify(TEXTS)
    three = [label + " film" * ("film" in text) for text, label in zip(texts, labels, strict=True)]
    models["merged"] = ktc.train(texts, three, folds=0, **RUN).relabel({"poor film": "poor"})
    for name, model in models.items():
        model.save(folder / f"{name}.keras")
        write_answers(folder / f"{name}.json", model)
    models["threshold"].export(folder / "threshold.onnx")
    estimator = ktc.SklearnClassifier(recipe=ktc.Recipe(folds=0), **RUN).fit(texts, labels)
    (folder / "pickled.pickle").write_bytes(pickle.dumps([estimator.model_, estimator]))
    write_answers(folder / "pickled.json", estimator.model_)


def write_paid(folder: Path) -> None:
    """A paid teacher's answers, its finished student, and one that was interrupted."""
    folder, soft_labels, usual = folder.resolve(), {}, FrozenLabeller.label

    def label(labeller: FrozenLabeller, labelled: Any, answers: Any) -> np.ndarray:
        soft_labels[str(len(answers))] = found = usual(labeller, labelled, answers)
        return found

    with _archived(folder / "paid"), mock.patch.object(FrozenLabeller, "label", label):
        write_backbone(Path("backbone"), ROWS, width=8)
        model = ktc.train(unlabelled=inbox(), teacher=paid_teacher, **PAID)
        model.save(folder / "no_labels.keras")
        write_answers(folder / "no_labels.json", model)
        with contextlib.suppress(KeyboardInterrupt):
            stopped: dict[str, Any] = {"checkpoint": "state", "callbacks": [Interrupt(3)]}
            ktc.train(unlabelled=inbox(), teacher=paid_teacher, **stopped, **PAID)
    np.savez_compressed(folder / "paid_soft_labels.npz", allow_pickle=False, **soft_labels)


def write_labelling(folder: Path) -> None:
    """The files of the labelling page, with a class that was added there."""
    with _archived(folder.resolve() / "labelling"):
        work = ktc.Labelling(list(LABELLED), classes=["gut ✓", "poor"], backbone=count_letters)
        work.add_class("sums", "arithmetic, of any kind")
        for text in work.next(len(LABELLED)):
            work.answer(text, LABELLED[text])
        work.close()


def count_letters(texts: list[str]) -> list[list[int]]:
    return [[1 + text.count(letter) for letter in "aefilo好难"] for text in texts]


def inbox() -> list[str]:
    return [f"{text} {number}" for number in range(12) for text in [*ROWS, "what time is it"]]


def paid_teacher(texts: list[str]) -> list[str]:
    """The stored answers know it by its code, so it must stay as it is."""
    ASKED.extend(texts)
    return [ROWS.get(text.rpartition(" ")[0], "none") for text in texts]


@contextlib.contextmanager
def _archived(path: Path) -> Iterator[None]:
    """Work in an empty folder, which then becomes a zip file."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        yield
        shutil.make_archive(str(path), "zip", scratch)


def teacher(texts: list[str]) -> list[list[float]]:
    poor = [any(word in text for word in ("bad", "awful", "难")) for text in texts]
    return [[0.1, 0.9] if each else [0.9, 0.1] for each in poor]


def write_runs(folder: Path) -> None:
    """Two interrupted trainings, what they end in, that model's export, and half a sweep."""
    for name, epoch in STOPS.items():
        try:
            path = folder / f"{name}.checkpoint"
            ktc.train(*run_rows(), checkpoint=path, callbacks=[Interrupt(epoch)], **RUN)
        except KeyboardInterrupt:
            continue
    model = ktc.train(*run_rows(), **RUN)
    write_answers(folder / "run.json", model)
    with tempfile.TemporaryDirectory() as scratch:
        ktc.publish(model, Path(scratch, "export"))
        ktc.tune(*run_rows(), directory=Path(scratch, "sweep"), max_trials=2, **RUN)
        for name in ("export", "sweep"):
            shutil.make_archive(str(folder / name), "zip", Path(scratch, name))


def write_answers(path: Path, model: ktc.TextClassifier) -> None:
    answers = {"labels": model.classify(TEXTS), "scores": model.predict(TEXTS).tolist()}
    answers["validation"] = model.metadata.get("validation")
    path.write_text(json.dumps({"texts": TEXTS} | answers) + "\n")


if __name__ == "__main__":
    typer.run(main)
