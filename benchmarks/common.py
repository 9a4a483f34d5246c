"""What the benchmarks share: the data, clocks, fresh processes and Markdown tables.

Run a benchmark from the repository's root, as `python -m benchmarks.NAME`.
"""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

lazy import psutil

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("ANNOTATOR_DATA", ROOT.parent / "shared" / "data"))


def get_treebank_path(name: str) -> Path:
    """Return a file of the UD directory, such as `en_ewt-ud-train`."""
    path = DATA / "ud" / f"{name}.conllu"
    if not path.is_file():
        sys.exit(f"{path} is missing; set ANNOTATOR_DATA to the directory that holds ud/")
    return path


def write_copies(source: Path, count: int, directory: Path) -> Path:
    """Write one file of `count` copies of a treebank, each with sentence ids of its own."""
    content = source.read_bytes()
    target = directory / f"{source.stem}-x{count}.conllu"
    with target.open("wb") as stream:
        for number in range(count):
            stream.write(content.replace(b"# sent_id = ", b"# sent_id = c%d-" % number))
    return target


def measure_cpu_seconds(function: Callable[[], object], repeats: int = 1) -> float:
    """Return the minimum CPU time of `repeats` calls, which other programs barely affect."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def run_in_fresh_process(module: str, *arguments: object) -> dict:
    """Run `python -m module arguments...`, and return the JSON on its last line of output."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(output.stdout.splitlines()[-1])


def get_resident_megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


def compute_percentile(values: Sequence[float], percent: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * percent / 100))]


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([headings, ["---"] * len(headings)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def describe_hardware() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.process_cpu_count()} cores, Python {platform.python_version()}"
