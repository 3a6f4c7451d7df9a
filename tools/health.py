"""Whether a promise holds with off-topic texts, and whether `monitor` finds a new intent."""

from pathlib import Path

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

import keras_textcls as ktc
from keras_textcls.data import open_texts
from keras_textcls.models.copying import plain_copy
from tools.measuring import markdown
from tools.splits import Rows, read

app = typer.Typer(add_completion=False)

OFF_TOPIC = "oos"
CALIBRATION_ROWS = 450
INTENTS, TRAINING_ROWS, NEW_ROWS, LISTED = 18, 1000, 400, 20


@app.command()
def off_topic(data: Path, model: Path, precision: float = 0.95, draws: int = 5) -> None:
    """Calibrate MODEL on CLINC150's validation rows, and score it on the test rows.

    DATA holds the folder clinc150. Each draw calibrates on another 450 in-scope rows.
    """
    folder, classifier = data / "clinc150", ktc.load_model(model)
    test = _joined(read(str(folder), "test"), _strays(folder, "test"))
    validation, strays = read(str(folder), "validation"), _strays(folder, "validation")

    def figures(name: str, tested: ktc.TextClassifier) -> list[str]:
        scores = ktc.evaluate(tested, *test, off_topic=OFF_TOPIC)
        auroc = roc_auc_score(scores.in_scope, scores.probabilities.max(1))
        shares = scores.precision, scores.in_scope_coverage, scores.off_topic_abstained
        return [name, *(f"{100 * (x or 0):.1f}" for x in (*shares, scores.accuracy, auroc))]

    rows, working = [figures("As trained", classifier)], plain_copy(classifier)
    working.calibrate(*validation.sample(CALIBRATION_ROWS), precision=precision, off_topic=[])
    rows.append(figures("Without off-topic rows", working))
    for draw in range(draws):
        held = _joined(validation.sample(CALIBRATION_ROWS, draw), strays)
        working.calibrate(*held, precision=precision, off_topic=OFF_TOPIC)
        rows.append(figures(f"With them, draw {draw + 1}", working))
    header = ["Precision", "In-scope answered", "Off-topic abstained", "Accuracy", "AUROC"]
    print(markdown(["Calibrated", *header], rows))


@app.command()
def drift(
    data: Path, share: float = 0.15, reference_rows: int = 400, draws: int = 20, seed: int = 0
) -> None:
    """Monitor 18 Banking77 intents, with and without another as a SHARE of 400 new texts.

    DATA holds the folder banking77. Each draw has other texts, and another new intent.
    """
    folder, random = str(data / "banking77"), np.random.default_rng(seed)
    rows = _joined(read(folder, "train"), read(folder, "test"))
    labels, added = np.array(rows.labels), round(share * NEW_ROWS)
    intents = random.permutation(np.unique(labels))
    known = random.permutation(np.flatnonzero(np.isin(labels, intents[:INTENTS])))
    model = ktc.train(*rows.take(known[:TRAINING_ROWS]), folds=0, verbose=False)
    false_alarms, alarms, listed = 0, 0, []
    for intent in intents[INTENTS:][:draws]:
        usual = rows.take(random.permutation(known[TRAINING_ROWS:])).texts
        reference, same = usual[:reference_rows], usual[reference_rows:][:NEW_ROWS]
        false_alarms += ktc.monitor(model, same, reference=reference).changed
        fresh = rows.take(random.permutation(np.flatnonzero(labels == intent))[:added]).texts
        found = ktc.monitor(model, fresh + same[len(fresh) :], reference=reference, top=LISTED)
        alarms += found.changed
        listed.append(int((found.texts.table["row"] <= len(fresh)).sum()))
    results = [
        ["Alarms with a new intent", f"{alarms} of {len(listed)}"],
        ["Alarms with no change", f"{false_alarms} of {len(listed)}"],
        [
            f"Of the first {LISTED} texts, those of the new intent",
            " ".join(map(str, sorted(listed))),
        ],
    ]
    print(markdown(["Measure", "Value"], results))


def _strays(folder: Path, part: str) -> Rows:
    texts = [row.text for row in open_texts(next(folder.glob(f"oos_{part}.*")))]
    return Rows(texts, [OFF_TOPIC] * len(texts))


def _joined(first: Rows, second: Rows) -> Rows:
    return Rows(first.texts + second.texts, first.labels + second.labels)


if __name__ == "__main__":
    app()
