"""The real window on large files, beside Udapi: opening, moving, editing, memory.

    python -m benchmarks.large_files

Each measurement has a fresh process. Times are CPU time, of all threads for opening and saving
and of the window's thread for a move or an edit, which include painting. Memory is the growth of
the resident set. A pause is the most CPU time that the process spent between two ticks of a 1 ms
timer. After opening, the window counts progress and labels in the background; moves and edits are
timed both during that and after it. No parser runs.
"""

import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

lazy from PySide6.QtCore import QEvent, QEventLoop, QTimer
lazy from PySide6.QtWidgets import QApplication

from annotator.runtime.paths import HOME_VARIABLE
from benchmarks import common
lazy from annotator.gui.app import build_window
lazy from annotator.gui.tasks.runner import TaskRunner
lazy from annotator.treebank.edits.cell_edits import set_cell

SAMPLES = 200
LONG_RUN_EDITS = 5000


class WindowDriver:
    """The whole product, driven as its own actions drive it."""

    def __init__(self) -> None:
        self.application = QApplication([])
        self.window = build_window()
        self.state = self.window.state
        self.rng = random.Random(0)
        self.window.show()
        self.process_events()

    def process_events(self) -> None:
        self.application.processEvents()
        self.application.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def run_until(
        self, start: Callable[[], object], done: Callable[[], object]
    ) -> tuple[float, float]:
        """CPU seconds until something is done and painted, and the longest pause in ms."""
        ticks, loop, timer = [time.process_time()], QEventLoop(), QTimer(interval=1)

        def on_timeout() -> None:
            ticks.append(time.process_time())
            if done():
                loop.quit()

        timer.timeout.connect(on_timeout)
        timer.start()
        seconds = common.measure_cpu_seconds(lambda: (start(), loop.exec(), self.window.repaint()))
        timer.stop()
        return seconds, 1000 * max(later - earlier for earlier, later in pairwise(ticks))

    def measure_milliseconds(self, action: Callable[[], object]) -> float:
        start = time.thread_time()
        action()
        self.process_events()
        return 1000 * (time.thread_time() - start)

    def is_counting(self) -> bool:
        return any(runner.is_scheduled for runner in self.window.findChildren(TaskRunner))

    def go_to_next(self) -> None:
        self.state.go_to((self.state.index + 1) % len(self.state.document))

    def go_to_random(self) -> None:
        self.state.go_to(self.rng.randrange(len(self.state.document)))

    def edit_label(self) -> None:
        word = self.rng.randint(1, len(self.state.sentence.words))
        label = "obl" if self.state.sentence.words[word - 1].deprel == "dep" else "dep"
        self.state.edit_sentence(
            "Label", lambda sentence: set_cell(sentence, word, "deprel", label)
        )


def measure_window(path: Path, long_run: bool) -> dict:
    driver = WindowDriver()
    window, state, before = driver.window, driver.state, common.get_resident_megabytes()
    result: dict = {}
    result["open"], result["open pause"] = driver.run_until(
        lambda: window.open_requested.emit([path]), lambda: state.sentence
    )
    result["memory"] = common.get_resident_megabytes() - before
    result["early"] = [
        driver.measure_milliseconds(each) for each in (driver.go_to_next, driver.edit_label) * 20
    ]
    driver.run_until(driver.process_events, lambda: not driver.is_counting())
    actions = (driver.go_to_random, driver.go_to_next, driver.edit_label)
    times = [[driver.measure_milliseconds(action) for action in actions] for _ in range(SAMPLES)]
    result["jump"], result["step"], result["edit"] = zip(*times, strict=True)
    result["save"], result["save pause"] = driver.run_until(
        lambda: window.trigger_action("file.save"), lambda: not state.document.is_modified
    )
    result["long run"] = []
    for number in range(1, LONG_RUN_EDITS + 1 if long_run else 0):
        if number % 5 == 0:
            driver.go_to_next()
        driver.measure_milliseconds(driver.edit_label)
        if number % 1000 == 0:
            result["long run"].append(round(common.get_resident_megabytes()))
    state.document.close()
    return result


def format_percentiles(times: list[float]) -> str:
    return (
        f"{common.compute_percentile(times, 50):.1f} / {common.compute_percentile(times, 95):.1f}"
    )


def main() -> None:
    print(common.describe_hardware())
    columns = []
    with tempfile.TemporaryDirectory() as directory:
        os.environ[HOME_VARIABLE] = directory
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")
        for count in (1, 10):
            project_directory = Path(tempfile.mkdtemp(dir=directory))
            path = common.write_copies(
                common.get_treebank_path("en_ewt-ud-train"), count, project_directory
            )
            udapi = common.run_in_fresh_process("benchmarks.reading", "load", "Udapi", path)
            kind = "long run" if count == 1 else "window"
            ours = common.run_in_fresh_process("benchmarks.large_files", kind, path)
            columns.append(
                {
                    "Open to first sentence on screen, s": f"{ours['open']:.2f}",
                    "Udapi's load, s": f"{udapi['s']:.2f}",
                    "share of Udapi's time (target 0.20)": f"{ours['open'] / udapi['s']:.2f}",
                    "memory, MB": round(ours["memory"]),
                    "Udapi's memory, MB": round(udapi["MB"]),
                    "share of Udapi's (target 0.50)": f"{ours['memory'] / udapi['MB']:.2f}",
                    "next sentence, median / 95th percentile, ms (target 16)": format_percentiles(
                        ours["step"]
                    ),
                    "jump to a random sentence, ms": format_percentiles(ours["jump"]),
                    "edit, ms": format_percentiles(ours["edit"]),
                    "next sentence or edit while counting, ms": format_percentiles(ours["early"]),
                    "save, s": f"{ours['save']:.2f}",
                    "longest pause while opening, ms (target 100)": round(ours["open pause"]),
                    "longest pause while saving, ms (target 100)": round(ours["save pause"]),
                    "process after each 1,000 edits, MB": ", ".join(map(str, ours["long run"])),
                }
            )
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    common.print_table(["", "EWT train", "ten copies"], rows)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["window" | "long run" as kind, file]:
            print(json.dumps(measure_window(Path(file), kind == "long run")))
        case _:
            main()
