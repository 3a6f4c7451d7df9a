"""The teacher that starts from class names alone, beside the nearest name. No student learns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from sklearn.metrics import f1_score

from keras_textcls.teachers.matching import matcher_for
from keras_textcls.transformer.choice import ENGLISH
from keras_textcls.transformer.embedder import BackboneEmbedder, Embedder
from keras_textcls.transformer.loading import load_backbone
from tools.measuring import markdown
from tools.splits import Rows, read

REAL = ("massive_en", "atis", "cfpb_products", "ohsumed", "github_issues")
SHARES = (0.125, 0.5, 0.8, 0.9, 0.95, 1.0)
INTENTS, DRAWS = 8, 10


def main(
    data: Annotated[Path, typer.Argument(help="A folder with a folder for each data set.")],
) -> None:
    """Print the tables. A cell holds the accuracy and the macro-F1 on the inbox itself."""
    embed = BackboneEmbedder(load_backbone(ENGLISH, print))

    lines = []
    for name in REAL:
        rows = read(str(data / name), "train")
        lines.append([name, *cells([scores(embed, rows, sorted(set(rows.labels)))])])
    clinc = read(str(data / "clinc150"), "train")
    for share in SHARES:
        found = [scores(embed, *each) for each in intent_inboxes(clinc, share)]
        lines.append([f"{INTENTS} intents, the largest {share:.1%}", *cells(found)])
    print(markdown(["Inbox", "Nearest name", "Matching"], lines), end="\n\n")

    lines = []
    strays = read(str(data / "clinc150" / "oos_test.csv.gz"), "test").texts
    for count in (0, 100):
        drawn = enumerate(intent_inboxes(clinc, SHARES[0]))
        parts = [(rows.texts, strays[n * count :][:count], names) for n, (rows, names) in drawn]
        shares = np.mean([off_topic_shares(embed, *each) for each in parts], 0)
        lines.append([str(count), *(f"{100 * share:.1f}" for share in shares)])
    print(markdown(["Strays", "Of them off-topic, %", "Of the others, %"], lines))


def intent_inboxes(clinc: Rows, share: float) -> Iterator[tuple[Rows, list[str]]]:
    """Inboxes of some random intents, of which the first holds this share, with their names."""
    labels = np.array(clinc.labels)
    pool = np.random.default_rng(0).permutation(sorted(set(clinc.labels)))[: 3 * INTENTS]
    for draw in range(DRAWS):
        random = np.random.default_rng(100 + draw)
        names = random.permutation(pool)[:INTENTS].tolist()
        first = np.flatnonzero(labels == names[0])
        others = random.permutation(np.flatnonzero(np.isin(labels, names[1:])))
        yield clinc.take(np.r_[first, others[: round(len(first) * (1 - share) / share)]]), names


def scores(embed: Embedder, rows: Rows, names: list[str]) -> list[list[float]]:
    """The accuracy and the macro-F1 of the nearest name, and of matching."""
    matcher = matcher_for(embed(rows.texts), embed, dict.fromkeys(names, ""), False)
    unknown = np.full(len(rows.texts), -1)
    truth = np.array(list(map(names.index, rows.labels)))
    guesses = matcher.nearness.argmax(1), matcher(unknown, unknown >= 0).probabilities.argmax(1)
    present = np.unique(truth)
    return [
        [np.mean(x == truth), f1_score(truth, x, labels=present, average="macro")] for x in guesses
    ]


def off_topic_shares(
    embed: Embedder, texts: list[str], strays: list[str], names: list[str]
) -> list[float]:
    """Of the strays and of the other texts, the share that matching finds to be of no class."""
    matcher = matcher_for(embed([*strays, *texts]), embed, dict.fromkeys(names, ""), True)
    unknown = np.full(len(matcher.vectors), -1)
    found = matcher(unknown, unknown >= 0).probabilities.argmax(1) == len(names)
    return [part.sum() / max(len(part), 1) for part in np.split(found, [len(strays)])]


def cells(found: list[list[list[float]]]) -> list[str]:
    return [f"{right:.1f} / {macro:.1f}" for right, macro in 100 * np.mean(found, 0)]


if __name__ == "__main__":
    typer.run(main)
