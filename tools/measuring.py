"""What the benchmarks share: timing, results that outlive an interruption, and tables."""

import json
import os
import platform
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from keras_textcls.data import atomic_path


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def remembered(folder: Path, name: str, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """A result from an earlier run, or else a new one, which is kept."""
    path = folder / f"{name}.json"
    if not path.exists():
        result = json.dumps(measure())
        with atomic_path(path) as partial:
            partial.write_text(result)
        print(name, result, file=sys.stderr)
    return json.loads(path.read_text())


def markdown(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def machine() -> str:
    details = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return f"{os.cpu_count()} cores of {found[1] if found else platform.processor()}"
