"""What the benchmarks share: timing, results that outlive an interruption, and tables."""

import fcntl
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

Job = Callable[[], dict[str, Any]]


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run_jobs(folder: Path, jobs: dict[str, Job], only: str = "") -> dict[str, dict[str, Any]]:
    """Run the jobs that match `only` and have no result yet, and return all the results there are.

    Each result is kept in the folder, so a run resumes, and several processes can share the work.
    """
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{name}.json" for name in jobs}
    for name in filter(re.compile(only).search, jobs):
        with (folder / f".{name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            if not paths[name].exists():
                result = json.dumps(jobs[name]())
                with atomic_path(paths[name]) as partial:
                    partial.write_text(result)
                print(name, result, file=sys.stderr)
    return {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}


def markdown(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def machine() -> str:
    details = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return f"{os.cpu_count()} cores of {found[1] if found else platform.processor()}"
