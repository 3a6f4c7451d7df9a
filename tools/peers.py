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

from tools.splits import Rows, accuracy

Classify = Callable[[list[str]], Any]
MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_BATCH = 8
TUNING_SECONDS = 90
TUNED = ("epoch", "lr", "dim", "wordNgrams", "bucket", "minn", "maxn")
MARKS = re.compile(r"[^\w\s]")
MARKS_AND_UNSPACED = re.compile(r"[^\w\s]|[\u3040-\u30ff\u4e00-\u9fff]")


def word_features(min_df: int = 1) -> TfidfVectorizer:
    return TfidfVectorizer(ngram_range=(1, 2), min_df=min_df, sublinear_tf=True)


def word_and_character_features(min_df: int = 1) -> FeatureUnion:
    characters = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True
    )
    return make_union(word_features(min_df), characters)


def word_svm(rows: Rows) -> Classify:
    return make_pipeline(word_features(), LinearSVC(C=0.5)).fit(*rows).predict


def word_char_svm(rows: Rows) -> Classify:
    return make_pipeline(word_and_character_features(), LinearSVC(C=0.3)).fit(*rows).predict


def balanced_svm(rows: Rows) -> Classify:
    svm = LinearSVC(C=0.3, class_weight="balanced")
    return make_pipeline(word_and_character_features(min_df=2), svm).fit(*rows).predict


def fasttext(rows: Rows, marks: re.Pattern[str] = MARKS, **settings: Any) -> Classify:
    """With word pairs and a fixed schedule, unless there are other `settings`."""
    schedule = {"epoch": 5, "lr": 0.25} if len(rows.texts) > 50_000 else {"epoch": 25, "lr": 0.5}
    names, prepare = sorted(set(rows.labels)), functools.partial(_prepared, marks)
    settings = settings or schedule | {"wordNgrams": 2, "dim": 50}
    model = _fasttext_model(names, prepare, {"input": rows}, settings)

    def classify(texts: list[str]) -> list[str]:
        labels, _ = model.predict(prepare(texts))
        return [names[int(best.removeprefix("__label__"))] for (best,) in labels]

    return classify


def tuned_fasttext(rows: Rows) -> Classify:
    """Its own search on a fifth of the rows, which then train too, with the settings that won.

    The fixed settings take part as well. Chinese and Japanese are split into characters.
    """
    order, marks = np.random.default_rng(0).permutation(len(rows.texts)), MARKS_AND_UNSPACED
    held, training = map(rows.take, np.split(order, [len(order) // 5]))
    names, prepare = sorted(set(rows.labels)), functools.partial(_prepared, marks)
    files = {"input": training, "autotuneValidationFile": held}
    found = _fasttext_model(names, prepare, files, {"autotuneDuration": TUNING_SECONDS})
    labels = [
        names[int(x.removeprefix("__label__"))] for (x,) in found.predict(prepare(held.texts))[0]
    ]
    if accuracy(labels, held) < accuracy(fasttext(training, marks)(held.texts), held):
        return fasttext(rows, marks)
    return fasttext(rows, marks, **{name: getattr(found.f.getArgs(), name) for name in TUNED})


def _fasttext_model(
    names: list[str], prepare: Classify, files: dict[str, Rows], settings: dict[str, Any]
) -> Any:
    import fasttext as library

    with tempfile.TemporaryDirectory() as folder:
        for argument, rows in files.items():
            shuffled = rows.sample(len(rows.texts))
            pairs = zip(prepare(shuffled.texts), shuffled.labels, strict=True)
            lines = (f"__label__{names.index(label)} {text}\n" for text, label in pairs)
            Path(folder, argument).write_text("".join(lines), encoding="utf-8")
        paths = {argument: str(Path(folder, argument)) for argument in files}
        return library.train_supervised(**paths, thread=2, verbose=0, **settings)


def _prepared(marks: re.Pattern[str], texts: list[str]) -> list[str]:
    """In lower case, with spaces around the marks. One pass over a batch is fastest."""
    joined = "\n".join(text.replace("\n", " ") for text in texts).lower()
    if not joined.isascii():
        return marks.sub(r" \g<0> ", joined).split("\n")
    for mark in string.punctuation.replace("_", ""):
        joined = joined.replace(mark, f" {mark} ")
    return joined.split("\n")


def minilm(rows: Rows) -> Classify:
    """In 8 bits, in small batches of like length."""

    def vectors(texts: list[str]) -> np.ndarray:
        found, new = dict[str, np.ndarray](), sorted(set(texts), key=len)
        for start in range(0, len(new), MINILM_BATCH):
            batch = new[start : start + MINILM_BATCH]
            found |= dict(zip(batch, _embed(batch), strict=True))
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
