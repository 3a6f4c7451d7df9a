"""Write the tiny models that later releases must still open. Run it once for each new format."""

import json
from pathlib import Path
from typing import Any

import keras_textcls as ktc
from keras_textcls.models.text_model import FORMAT_VERSION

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


def main() -> None:
    folder = Path(__file__).parents[1] / "tests" / "fixtures" / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True)  # never over a released format's files
    for name, sizes in SIZES.items():
        texts, labels = list(ROWS) * 4, list(ROWS.values()) * 4
        settings: dict[str, Any] = sizes | {"embedding_dim": 4, "validation_split": 0}
        model = ktc.train(texts, labels, architecture=name, verbose=False, **settings)
        model.save(folder / f"{name}.keras")
        answers = {"labels": model.classify(TEXTS), "scores": model.predict(TEXTS).tolist()}
        (folder / f"{name}.json").write_text(json.dumps({"texts": TEXTS} | answers) + "\n")


if __name__ == "__main__":
    main()
