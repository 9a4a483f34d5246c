"""The window with the Compare panel open, on EWT train against a second annotation of it."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication

from annotator.editor.document.document import Document
from annotator.gui.app import launch_window
from annotator.gui.compare import plugin as compare
from annotator.gui.compare.sources import Source, SourceKind
from annotator.runtime.paths import HOME_VARIABLE
from annotator.treebank.edits import cell_edits
from benchmarks.common import compute_percentile, describe_hardware, get_treebank_path, print_table
from benchmarks.teams import write_perturbed_copy


def measure_milliseconds(action: Callable[[], object]) -> float:
    """Return the CPU time of `action` on the GUI thread."""
    start = time.thread_time()
    action()
    return 1000 * (time.thread_time() - start)


def measure_panel(directory: Path) -> list[tuple[str, list[float]]]:

    application = QApplication([])
    train = get_treebank_path("en_ewt-ud-train")
    first, second = (
        write_perturbed_copy(train, directory / f"{seed}.conllu", seed, 0.04) for seed in (1, 2)
    )
    window = launch_window(application, [])
    state = window.state
    state.set_document(Document.open([first]))
    panel, controller = (
        window.show_panel("compare"),
        window.services.require(compare.ComparePlugin).controller,
    )

    def time_event_loop(is_busy: Callable[[], bool]) -> list[float]:
        times = []
        while is_busy():
            times.append(measure_milliseconds(application.processEvents))
            time.sleep(0.005)
        return times

    def time_with_repaint(action: Callable[[], object]) -> float:
        return measure_milliseconds(lambda: (action(), application.processEvents()))

    time_event_loop(lambda: controller.annotations.is_busy)
    controller.annotations.add_sources(Source(SourceKind.ANNOTATOR, (second,)))
    rows = [
        (
            "An event-loop turn while the file is scored",
            time_event_loop(lambda: controller.annotations.is_busy),
        )
    ]
    moves, changes = [], []
    for index in range(0, len(state.document), 100):
        moves.append(time_with_repaint(lambda position=index: state.go_to(position)))
        changes.append(
            time_with_repaint(
                lambda: state.edit_sentence("", lambda s: cell_edits.set_cell(s, 1, "deprel", "x"))
            )
        )
    panel.setCurrentIndex(2)
    measuring = time_event_loop(lambda: controller.metrics.is_stale)
    window.closed.emit()
    state.document.close()
    return [
        *rows,
        ("Moving to a sentence, repainted", moves),
        ("An edit, rescored and repainted", changes),
        ("An event-loop turn while agreement is measured", measuring),
    ]


def main() -> None:
    print(describe_hardware(), end="\n\n")
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update({"QT_QPA_PLATFORM": "offscreen", HOME_VARIABLE: directory})
        rows = [
            (name, *(f"{compute_percentile(times, percent):.0f} ms" for percent in (50, 95, 100)))
            for name, times in measure_panel(Path(directory))
        ]
    print_table(("Step", "Median", "95th percentile", "Longest"), rows)


if __name__ == "__main__":
    main()
