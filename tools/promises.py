"""How often a promise holds on fresh rows, and what it costs, beside the peers."""

import warnings
from pathlib import Path

import numpy as np
import scipy
import typer
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.svm import LinearSVC

import keras_textcls as ktc
from keras_textcls.models.class_promises import recall_thresholds
from keras_textcls.models.thresholds import CONFIDENCE
from tools.measuring import markdown
from tools.peers import word_and_character_features
from tools.splits import Rows, read

app = typer.Typer(add_completion=False)

OUT_OF_SCOPE = "out_of_scope"


@app.command()
def recall(folder: Path, label: str, share: float = 0.9, draws: int = 20) -> None:
    """Promise a recall of LABEL. Each draw splits the FOLDER's rows anew, and trains again."""
    training, test = read(str(folder), "train"), read(str(folder), "test")
    rows = Rows(training.texts + test.texts, training.labels + test.labels)
    found: dict[str, list[tuple[float, float]]] = {}
    for draw in range(draws):
        places = np.arange(len(rows.texts))
        size = len(training.texts)
        parts = train_test_split(places, train_size=size, stratify=rows.labels, random_state=draw)
        own, fresh = map(rows.take, parts)
        model = ktc.train(*own, recall={label: share}, seed=draw, verbose=False)
        flags = {"keras-textcls": np.array(model.classify(fresh.texts)) == label}
        for name, flagged in (flags | _peers_flags(own, fresh, label, share)).items():
            figures = flagged[np.array(fresh.labels) == label].mean(), flagged.mean()
            found.setdefault(name, []).append(figures)
            typer.echo(
                f"{draw + 1} {name}: recall {figures[0]:.3f}, flags {figures[1]:.3f}", err=True
            )
    table = [
        [name, f"{sum(x >= share for x, _ in each)} of {draws}"]
        + [f"{100 * mean:.1f}" for mean in np.mean(each, 0)]
        for name, each in found.items()
    ]
    print(markdown(["Method", "Holds", "Mean recall", "Mean share flagged"], table))


def _peers_flags(own: Rows, fresh: Rows, label: str, share: float) -> dict[str, np.ndarray]:
    """A balanced SVM for this class, with a threshold from its out-of-fold scores."""
    features, members = word_and_character_features(), np.array(own.labels) == label
    svm, vectors = LinearSVC(C=0.3, class_weight="balanced"), features.fit_transform(own.texts)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    held = cross_val_predict(svm, vectors, members, cv=folds, method="decision_function")
    new = svm.fit(vectors, members).decision_function(features.transform(fresh.texts))
    held, new = scipy.special.expit(held), scipy.special.expit(new)
    groups = np.arange(len(held))
    threshold = recall_thresholds(held[:, None], members[:, None], {0: share}, groups, False)[0]
    flags = {"SVM, with the same bound": new >= threshold}
    if len(set(own.labels)) == 2:
        from mapie.risk_control import BinaryClassificationController

        controller = BinaryClassificationController(
            lambda scores: np.stack([1 - scores, scores], 1),
            "recall",
            share,
            CONFIDENCE,
            list_predict_params=np.linspace(0, 0.999, 1000),
            fwer_method="fixed_sequence",
        )
        flags["SVM, with MAPIE"] = controller.calibrate(held, members.astype(int)).predict(new) > 0
    return flags


@app.command()
def live(folder: Path, precision: float = 0.9, rows: int = 200, draws: int = 20) -> None:
    """Calibrate on some ROWS of the FOLDER's test part, its live traffic, and score the rest."""
    model = ktc.train(*read(str(folder), "train"), verbose=False)
    traffic = read(str(folder), "test")
    found = []
    for draw in range(draws):
        order = np.random.default_rng(draw).permutation(len(traffic.texts))
        audit, rest = traffic.take(order[:rows]), traffic.take(order[rows:])
        with warnings.catch_warnings(action="ignore"):
            promise = model.calibrate(*audit, precision=precision, off_topic=OUT_OF_SCOPE).promise
            scores = ktc.evaluate(model, *rest)
        assert promise is not None
        found.append([promise["precision"], scores.precision or 1, scores.coverage])
    stored, measured, _ = np.transpose(found)
    means = [f"{100 * mean:.1f}" for mean in np.mean(found, 0)]
    row = [f"{(measured >= stored).sum()} of {draws}", str((stored == precision).sum()), *means]
    print(markdown(["Holds", "Shown in full", "Promised", "Precision", "Answered"], [row]))


if __name__ == "__main__":
    app()
