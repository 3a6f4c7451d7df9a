"""Writing an export under a temporary name, checking it, and only then renaming it."""

import contextlib
import errno
import logging
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf

from keras_textcls.data.atomic import copy_permissions
from keras_textcls.data.model_files import find_export, is_onnx_name
from keras_textcls.forks import check_process
from keras_textcls.layers import cpu_kernels
from keras_textcls.models.copying import outside_strategy
from keras_textcls.models.text_model import TextModel
from keras_textcls.serving import checks
from keras_textcls.serving.description import write_description
from keras_textcls.serving.label_changes import warn_of_lost_labels
from keras_textcls.serving.lean import Lean
from keras_textcls.serving.onnx_file import export_onnx
from keras_textcls.serving.signatures import servable
from keras_textcls.serving.warmup import write_warmup

SAVED_MODEL, ONNX = "tf_saved_model", "onnx"

_TAKEN = (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR)


def export_model(
    model: TextModel, path: Path, quantize: bool = False, format: str = SAVED_MODEL
) -> None:
    """Export to exactly this path. A name that ends in `.onnx` means ONNX."""
    if format not in (SAVED_MODEL, ONNX):
        raise ValueError(
            f"The format {format!r} cannot hold the text ops that this model starts with; "
            f'choose "{SAVED_MODEL}" or "{ONNX}".'
        )
    if format == ONNX or is_onnx_name(path):
        check_process()
        export_onnx(model, path, quantize)
    else:
        _export_folder(model, path, quantize)


def _export_folder(model: TextModel, folder: Path, quantize: bool) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(
            f"{folder} exists, and an export is never overwritten. Choose a new folder, or let "
            "publish pick the next version."
        )
    with _staged(model, folder.resolve().parent, quantize) as staging:
        if folder.name.isdecimal() and (last := find_export(folder.parent)):
            warn_of_lost_labels(model, last)
        if folder.exists():
            copy_permissions(folder, staging)
        staging.rename(folder.resolve())


def export_version(model: TextModel, base: Path, quantize: bool = False) -> Path:
    """Export to the next numbered folder under `base`."""
    if (base / "saved_model.pb").exists():
        raise ValueError(f"{base} is itself an export; give the folder above the versions.")
    if is_onnx_name(base):
        raise ValueError(
            f"publish writes numbered SavedModels into a folder; to write {base}, use export."
        )
    with _staged(model, base, quantize) as staging:
        if last := find_export(base):
            warn_of_lost_labels(model, last)
        while True:
            taken = [int(each.name) for each in base.iterdir() if each.name.isdecimal()]
            try:  # A rename never replaces a folder with files in it, so a race has one winner.
                return staging.rename(base / str(max(taken, default=0) + 1))
            except OSError as error:
                if error.errno not in _TAKEN:
                    raise


@contextlib.contextmanager
def _staged(model: TextModel, parent: Path, quantize: bool) -> Iterator[Path]:
    """A checked export, under a name that no server takes for a version."""
    check_process()
    model.check_finite()
    staging = parent / f".partial-{secrets.token_hex(6)}"

    def worth_saying(record: logging.LogRecord) -> bool:
        """TensorFlow announces the temporary name as if the export were there."""
        return record.levelno > logging.INFO or staging.name not in record.getMessage()

    tf.get_logger().addFilter(worth_saying)
    try:
        try:
            staging.mkdir(parents=True)
            with checks.without_wildcards(staging) as folder:
                outside_strategy(lambda: _write(model, folder, quantize))
            _flush(staging)
        except (OSError, tf.errors.OpError) as error:
            # TensorFlow reports a failed write under many types, always as "path; reason".
            found = re.search(rf"{re.escape(staging.name)}\S*; ([\w /]+\w)", str(error))
            if not (found or isinstance(error, OSError)):
                raise
            reason = found[1] if found else getattr(error, "strerror", None) or error
            raise OSError(f"Cannot export to {parent}: {reason}. Nothing was changed.") from error
        yield staging
    finally:
        tf.get_logger().removeFilter(worth_saying)
        shutil.rmtree(staging, ignore_errors=True)


def _write(model: TextModel, folder: Path, quantize: bool) -> None:
    with cpu_kernels.forced(True):
        module, signatures = servable(Lean(model, 8 if quantize else None))
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(module, str(folder), signatures, options)
    graph = checks.read_graph(folder)
    classify = graph.meta_graphs[0].signature_def["classify"]
    classify.method_name = tf.saved_model.CLASSIFY_METHOD_NAME
    (folder / "saved_model.pb").write_bytes(graph.SerializeToString())
    (folder / "fingerprint.pb").unlink(missing_ok=True)  # optional, and of the graph before that
    extra = folder / "assets.extra"
    extra.mkdir()
    write_warmup(extra)
    write_description(extra, model, quantize, checks.check_ops(folder))
    checks.check_answers(folder, model, quantize)


def _flush(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
