"""The command that labels the rows of a file."""

import itertools
import queue
import sys
import threading
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

import keras_textcls as ktc
from keras_textcls.cli.flags import (
    AsJson,
    ModelFile,
    Results,
    TextFlags,
    Threshold,
)
from keras_textcls.cli.terminal import check_results, open_model, open_model_texts
from keras_textcls.data import (
    TextFiles,
    TextRow,
    results_format,
    write_results,
)

_CHUNK_ROWS = 4096


def predict(
    model: ModelFile,
    file: Annotated[str, Argument(help="A table, a file of lines, or - for standard input.")],
    *,
    output: Results = None,
    top: Annotated[int | None, Option(min=1, help="Also give the likeliest classes.")] = None,
    keep_columns: Annotated[
        bool, Option("--keep-columns", help="Copy the input's columns to the output.")
    ] = False,
    threshold: Threshold = None,
    as_json: AsJson = False,
    reading: TextFlags,
) -> None:
    """Give one label and confidence for each row, in order."""
    check_results(output, as_json)
    rows = open_model_texts(file, model, reading.given())
    format = results_format(output, "jsonl" if as_json else None)
    chunks = _as_they_arrive(rows) if file == "-" else _in_chunks(rows)
    results = _results(open_model(model, threshold), chunks, keep_columns, top, format == "jsonl")
    write_results(results, output, format)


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
    model: "ktc.TextClassifier",
    chunks: Iterator[list[TextRow]],
    keep_columns: bool,
    top: int | None,
    nested: bool,
) -> Iterator[dict[str, Any]]:
    from keras_textcls.inference.scoring import ranked

    for chunk in chunks:
        probabilities = model.predict([row.text for row in chunk])
        likeliest = ranked(probabilities, model.class_names, top or 1)
        for row, label, best in zip(chunk, model.labels_for(probabilities), likeliest, strict=True):
            result = {"label": label, "confidence": round(best[0][1], 6)}
            pairs = [{"label": name, "confidence": round(share, 6)} for name, share in best]
            if top and nested:
                result["top"] = pairs
            elif top:
                result |= {f"{x}_{n}": pair[x] for n, pair in enumerate(pairs, 1) for x in pair}
            kept = {}
            for name, cell in row.columns.items() if keep_columns else ():
                while name in result or name in kept:
                    name = f"input_{name}"
                kept[name] = cell
            yield kept | result
