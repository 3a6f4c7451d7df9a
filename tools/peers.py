"""What people use in place of this package. Each takes rows, and returns a function to classify."""

import functools
import re
import string
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.svm import LinearSVC

from tools.splits import Rows

Classify = Callable[[list[str]], Any]
MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_BATCH = 8


def word_features() -> TfidfVectorizer:
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)


def word_and_character_features() -> FeatureUnion:
    characters = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True
    )
    return make_union(word_features(), characters)


def word_svm(rows: Rows) -> Classify:
    return make_pipeline(word_features(), LinearSVC(C=0.5)).fit(*rows).predict


def word_char_svm(rows: Rows) -> Classify:
    return make_pipeline(word_and_character_features(), LinearSVC(C=0.3)).fit(*rows).predict


def fasttext(rows: Rows) -> Classify:
    import fasttext as library

    marks = re.compile(r"[^\w\s]")

    def prepare(texts: list[str]) -> list[str]:
        """A whole batch in one pass, which is faster than text by text."""
        joined = "\n".join(text.replace("\n", " ") for text in texts).lower()
        if not joined.isascii():
            return marks.sub(r" \g<0> ", joined).split("\n")
        for mark in string.punctuation.replace("_", ""):
            joined = joined.replace(mark, f" {mark} ")
        return joined.split("\n")

    names, shuffled = sorted(set(rows.labels)), rows.sample(len(rows.texts))
    pairs = zip(prepare(shuffled.texts), shuffled.labels, strict=True)
    lines = (f"__label__{names.index(label)} {text}\n" for text, label in pairs)
    schedule = {"epoch": 5, "lr": 0.25} if len(rows.texts) > 50_000 else {"epoch": 25, "lr": 0.5}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.txt")
        path.write_text("".join(lines), encoding="utf-8")
        model = library.train_supervised(
            str(path), wordNgrams=2, dim=50, thread=2, verbose=0, **schedule
        )

    def classify(texts: list[str]) -> list[str]:
        labels, _ = model.predict(prepare(texts))
        return [names[int(best.removeprefix("__label__"))] for (best,) in labels]

    return classify


def minilm(rows: Rows, known: dict[str, np.ndarray] | None = None) -> Classify:
    """In 8 bits, in small batches of like length. `known` keeps the vectors from fold to fold."""

    def vectors(texts: list[str]) -> np.ndarray:
        found = {} if known is None else known
        new = sorted(set(texts) - found.keys(), key=len)
        for start in range(0, len(new), MINILM_BATCH):
            batch = new[start : start + MINILM_BATCH]
            found.update(zip(batch, _embed(batch), strict=True))
        return np.stack([found[text] for text in texts])

    head = LogisticRegression(C=10, max_iter=1000).fit(vectors(rows.texts), rows.labels)
    return lambda texts: head.predict(vectors(texts))


def _embed(texts: list[str]) -> np.ndarray:
    tokenizer, session = _minilm_parts()
    rows = [list(encoding.ids) for encoding in tokenizer.encode_batch(texts)]
    rows = [row[: min(len(row), 256) - 1] + row[-1:] for row in rows]
    longest = max(map(len, rows))
    ids = np.array([row + [0] * (longest - len(row)) for row in rows])
    mask = (ids > 0).astype(ids.dtype)
    (states,) = session.run(
        None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
    )
    sums = (states * mask[..., None]).sum(1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


@functools.cache
def _minilm_parts() -> tuple[Any, Any]:
    import huggingface_hub
    import onnxruntime
    import tokenizers

    files = [
        huggingface_hub.hf_hub_download(MINILM, x)
        for x in ("tokenizer.json", "onnx/model_quantized.onnx")
    ]
    tokenizer: Any = tokenizers.Tokenizer.from_file(files[0])
    tokenizer.truncation = tokenizer.padding = None
    return tokenizer.compile(), onnxruntime.InferenceSession(files[1])
