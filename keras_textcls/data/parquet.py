"""Parquet files, a batch of rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from keras_textcls.data.extras import import_extra
from keras_textcls.data.messages import printable
from keras_textcls.data.streams import open_seekable, unpacked_limit
from keras_textcls.data.table import Row, Table


def read_parquet(path: Path) -> Table:
    with _opened(path) as file:
        columns = file.schema_arrow.names
        class_names = _class_names(file.schema_arrow.metadata or {})
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
    if size > unpacked_limit(path):
        raise ValueError(
            f"{path} unpacks to {size:,} bytes, over the limit of {unpacked_limit(path):,} for a "
            "file of its size; if you trust it, save it without compression."
        )

    def rows() -> Iterator[Row]:
        with _opened(path) as file:
            batches = file.iter_batches(batch_size=1024, use_threads=False)
            cells = (zip(*(c.to_pylist() for c in b.columns), strict=True) for b in batches)
            yield from enumerate((list(row) for batch in cells for row in batch), 1)

    return Table(str(path), "parquet", columns, rows, unit="row", class_names=class_names)


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Hugging Face's data sets keep their classes as numbers, and the names in the metadata."""
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        features = json.loads(metadata[b"huggingface"])["info"]["features"].items()
        kinds = {name: x[0] if isinstance(x, list) else x.get("feature", x) for name, x in features}
        return {name: x["names"] for name, x in kinds.items() if x.get("_type") == "ClassLabel"}
    return {}


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    pyarrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    with open_seekable(path) as stream:
        try:
            yield parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(
                f"{path} is not a whole Parquet file ({printable(error, 100)}); copy it again, or "
                "name its real format with --format."
            ) from error
