"""The command that labels the rows of a file."""

import itertools
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from keras_textcls.cli.flags import AsJson, TableFlags, TextFlags, Threshold, chat_teacher
from keras_textcls.cli.terminal import open_known_texts, open_model, start_tensorflow
from keras_textcls.data import (
    TextFiles,
    TextRow,
    find_export,
    read_export_description,
    read_model_config,
    write_results,
)
from keras_textcls.data.model_files import is_onnx_name

if TYPE_CHECKING:
    import numpy as np

Answered = tuple["np.ndarray", list[Any], "np.ndarray"]
"""Some texts' probabilities, labels and confidence."""
Answer = Callable[[list[str]], Answered]

_CHUNK_ROWS = 4096


def predict(
    model: Annotated[
        Path, Argument(help="A .keras file, an .onnx file, or a SavedModel's folder.")
    ],
    file: Annotated[str, Argument(help="A table, a file of lines, or - for standard input.")],
    *,
    table: TableFlags,
    top: Annotated[int | None, Option(min=1, help="Also give the likeliest classes.")] = None,
    keep_columns: Annotated[
        bool, Option("--keep-columns", help="Copy the input's columns to the output.")
    ] = False,
    threshold: Threshold = None,
    fallback: Annotated[
        str | None, Option(help="chat:MODEL or a .keras file, to ask where the model abstains.")
    ] = None,
    as_json: AsJson = False,
    reading: TextFlags,
) -> None:
    """Give one label and confidence for each row, in order."""
    format = table.checked_format(as_json)
    if fallback and (model.is_dir() or is_onnx_name(model)):
        raise ValueError("--fallback needs the .keras file, which holds the classes' descriptions.")
    failures: list[str] = []
    rows, answer, names = _open(model, file, reading.given(), threshold, fallback, failures)
    chunks = _as_they_arrive(rows) if file == "-" else _in_chunks(rows)
    results = _results(answer, names, chunks, keep_columns, top, format == "jsonl")
    write_results(results, table.output, format, overwrite=table.overwrite)
    if failures:
        raise OSError(failures[0])


def _open(
    path: Path,
    file: str,
    options: dict[str, Any],
    threshold: float | None,
    fallback: str | None,
    failures: list[str],
) -> tuple[TextFiles, Answer, list[Any]]:
    """The texts, the model and its classes. The texts are checked before TensorFlow starts.

    A fallback that fails adds the reason to `failures`, and the model then goes on without it.
    """
    from keras_textcls.serving.runners import OnnxRunner, Runner, SavedModelRunner

    def texts_for(description: dict[str, Any]) -> TextFiles:
        columns = description["input"]["columns"]
        return open_known_texts(file, description | {"text_columns": columns}, options)

    runner: Runner
    if path.is_dir() and (folder := find_export(path)):
        rows = texts_for(read_export_description(folder))
        start_tensorflow()
        runner = SavedModelRunner(folder)
    elif is_onnx_name(path):
        runner = OnnxRunner(path)
        rows = texts_for(runner.description)
    else:
        rows = open_known_texts(file, read_model_config(path).get("metadata", {}), options)
        model = open_model(path, threshold)
        teacher = fallback and (chat_teacher(fallback) or open_model(Path(fallback)))

        def answer(texts: list[str]) -> Answered:
            probabilities = model.predict(texts)
            answers = model.decision.answers(probabilities)
            labels = model.targets.labels(answers, model.class_names)
            if teacher and not failures:
                from keras_textcls.teachers.teacher import with_fallback

                labels = with_fallback(model, texts, labels, teacher, failures.append)
            return probabilities, labels, answers["confidence"].numpy()

        return rows, answer, model.class_names
    runner.threshold = threshold
    return rows, runner.answer_in_full, runner.class_names


def _in_chunks(files: TextFiles) -> Iterator[list[TextRow]]:
    rows = iter(files)
    return iter(lambda: list(itertools.islice(rows, _CHUNK_ROWS)), [])


def _as_they_arrive(files: TextFiles) -> Iterator[list[TextRow]]:
    """Whatever lines are waiting, without waiting for more: one in a dialogue, many from a file."""
    waiting: queue.Queue[TextRow | Exception | None] = queue.Queue(_CHUNK_ROWS)

    def read() -> None:
        try:
            for row in files:
                waiting.put(row)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        sys.stdout.flush()
        items = [waiting.get(), *(waiting.get() for _ in range(waiting.qsize()))]
        if rows := [item for item in items if isinstance(item, TextRow)]:
            yield rows
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return


def _results(
    answer: Answer,
    names: list[Any],
    chunks: Iterator[list[TextRow]],
    keep_columns: bool,
    top: int | None,
    nested: bool,
) -> Iterator[dict[str, Any]]:
    for chunk in chunks:
        probabilities, labels, confidence = answer([row.text for row in chunk])
        pairs = zip(labels, confidence.astype(float).round(6).tolist(), strict=True)
        results = [{"label": label, "confidence": share} for label, share in pairs]
        if top:
            shares = probabilities.astype(float).round(6)
            likeliest = (-probabilities).argsort(1, kind="stable")[:, :top].tolist()
            for result, row, best in zip(results, shares.tolist(), likeliest, strict=True):
                result |= _top([{"label": names[x], "confidence": row[x]} for x in best], nested)
        yield from map(_beside_input, chunk, results) if keep_columns else results


def _top(pairs: list[dict[str, Any]], nested: bool) -> dict[str, Any]:
    if nested:
        return {"top": pairs}
    return {f"{key}_{rank}": pair[key] for rank, pair in enumerate(pairs, 1) for key in pair}


def _beside_input(row: TextRow, result: dict[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for name, cell in row.columns.items():
        while name in result or name in kept:
            name = f"input_{name}"
        kept[name] = cell
    return kept | result
