"""Explanations, abstention, multi-label scores and exports, on the benchmark's models."""

import functools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import typer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

import keras_textcls as ktc
from keras_textcls.data import open_texts
from keras_textcls.inference.thresholds import class_thresholds
from keras_textcls.reports.explaining import without
from keras_textcls.reports.explanation import Word
from tools import peers
from tools.benchmark import model_path
from tools.measuring import markdown, run_jobs, seconds
from tools.splits import read, training_and_test

FEATURES = {"word": peers.word_features, "word_char": peers.word_and_character_features}


def main(data: Path, results: Path, only: str = "") -> None:
    """Run after tools.benchmark, with the same DATA and RESULTS."""
    measures = (deleting_words, out_of_scope, multi_label, export)
    jobs = {each.__name__: functools.partial(each, data, results) for each in measures}
    found = run_jobs(results, dict(jobs), only).items()
    rows = [[job, name, f"{value:.4g}"] for job, result in found for name, value in result.items()]
    print(markdown(["Measure", "", "Value"], rows))


def deleting_words(data: Path, results: Path) -> dict[str, Any]:
    """How far the confidence falls on MR without the three top words, and three at random."""
    model, random = ktc.load_model(model_path(results, "mr")), np.random.default_rng(0)
    falls = []
    for text in training_and_test(str(data / "mr"))[1].sample(500).texts:
        why = model.explain(text)
        by_chance = [why.words[index] for index in random.permutation(len(why.words))[:3]]
        shorter = [_without_all(text, words) for words in (why.top_words(3), by_chance)]
        falls.append(why.confidence - model.predict(shorter)[:, model.class_names.index(why.label)])
    top, at_random = np.mean(falls, 0).tolist()
    return {"top": top, "random": at_random, "ratio": top / at_random}


def out_of_scope(data: Path, results: Path) -> dict[str, Any]:
    """AUROC of the confidence, between CLINC150's test texts and its texts of no class."""
    training, test = training_and_test(str(data / "clinc150"))
    strays = [row.text for row in open_texts(next((data / "clinc150").glob("oos_test.*")))]
    scorers = {"ours": ktc.load_model(model_path(results, "clinc150")).predict}
    for name, features in FEATURES.items():
        pipeline = make_pipeline(features(), LogisticRegression(C=10, max_iter=100))
        scorers[name] = pipeline.fit(*training).predict_proba
    in_scope, texts = [True] * len(test.texts) + [False] * len(strays), test.texts + strays
    return {name: roc_auc_score(in_scope, score(texts).max(1)) for name, score in scorers.items()}


def multi_label(data: Path, results: Path) -> dict[str, Any]:
    """Macro-F1 on GoEmotions, with everyone's thresholds tuned alike on the validation part."""
    parts = [read(str(data / "goemotions"), x, True) for x in ("train", "validation", "test")]
    training, validation, test = parts
    model = ktc.train(*training, validation=tuple(validation), multi_label=True)
    scores = {"ours": ktc.evaluate(model, *test).macro_f1}
    targets = MultiLabelBinarizer().fit(training.labels).transform
    for name, features in FEATURES.items():
        head = OneVsRestClassifier(LogisticRegression(C=3, solver="liblinear", dual=True))
        pipeline = make_pipeline(features(), head).fit(training.texts, targets(training.labels))
        held = pipeline.predict_proba(validation.texts), targets(validation.labels)
        chosen = pipeline.predict_proba(test.texts) >= class_thresholds(*held)
        scores[name] = f1_score(targets(test.labels), chosen, average="macro")
    return scores


def export(data: Path, results: Path) -> dict[str, Any]:
    """On AG's test rows, with word vectors: the export against `predict`, in 32 and 8 bits."""
    model = ktc.load_model(model_path(results, "ag_news", "vectors"))
    test, found = read(str(data / "ag_news"), "test"), {}
    expected = model.predict(test.texts)
    with tempfile.TemporaryDirectory() as scratch:
        for bits in (32, 8):
            model.export(folder := Path(scratch, str(bits)), quantize=bits == 8)
            served = tf.saved_model.load(folder)
            answers = served.serve(tf.constant(test.texts))
            right = answers["label"].numpy().astype(str) == np.array(test.labels)
            found[f"accuracy_{bits}"] = right.mean()
            found[f"largest_gap_{bits}"] = float(np.abs(answers["probabilities"] - expected).max())
            found[f"megabytes_{bits}"] = sum(x.stat().st_size for x in folder.rglob("*")) / 1e6
    for name, size in [("longest_used", model.encoder.max_bytes), ("10_mb", 10_000_000)]:
        text = tf.constant([(test.texts[0] * 100_000)[:size]])
        call = functools.partial(served.serve, text)
        found[f"ms_{name}"] = 1000 * np.median([seconds(call) for _ in range(20)])
    return found


def _without_all(text: str, words: list[Word]) -> str:
    for word in sorted(words, key=lambda word: -word.start):
        text = without(text, word.start, word.end)
    return text


if __name__ == "__main__":
    typer.run(main)
