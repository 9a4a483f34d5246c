"""From the drop of a dragged arc to the re-parsed tree on screen, in the real window.

    python -m benchmarks.reparsing [DROPS]

Each drop corrects the leftmost wrong head of the bundled model's parse of an EWT dev sentence
of up to 40 words. CPU time adds up the window's process and the parser's.
"""

import os
import sys
import tempfile
import time

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from annotator.editor.document.document import Document
from annotator.formats.conllu.reader import read_file
from annotator.gui.app import launch_window
from annotator.gui.parsing.plugin import get_parser_controller
from annotator.gui.tasks.parser_client import Priority
from annotator.runtime.paths import HOME_VARIABLE
from annotator.treebank import provenance
from benchmarks.common import compute_percentile, describe_hardware, get_treebank_path, print_table
from tests.gui.diagram.driver import UserDriver

MAX_WORDS = 40
LONG_SENTENCE_WORDS = 25


def wait_until(condition) -> None:
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def get_cpu_time(_parser) -> float:
    return time.process_time()


def get_parser_cpu_time(client) -> float:
    """Asked at the lowest priority, so it also waits until the parser is idle."""
    answers = []
    client.send_request(
        get_cpu_time, on_result=answers.append, on_error=print, priority=Priority.BATCH
    )
    wait_until(lambda: answers)
    return answers[0]


def time_drop(driver: UserDriver, word: int, head: int) -> tuple[float, float, float] | None:
    """Milliseconds: to the first redraw, and to the re-parsed tree by the clock and in CPU."""
    controller, before = get_parser_controller(driver.window), driver.state.sentence
    driver.state.select_words(word)
    get_parser_cpu_time(controller.session.client)
    driver.start_drag(word, head)
    parser_start = get_parser_cpu_time(controller.session.client)
    start, cpu_start = time.perf_counter(), time.process_time()
    driver.release_mouse(head)
    QApplication.processEvents()
    first = time.process_time() - cpu_start
    wait_until(lambda: not controller.reparser.is_busy)
    QApplication.processEvents()
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    cpu += get_parser_cpu_time(controller.session.client) - parser_start
    return None if driver.state.sentence == before else (1e3 * first, 1e3 * wall, 1e3 * cpu)


def measure_drops(drops: int) -> list[tuple[int, tuple[float, float, float]]]:
    gold = [
        s
        for s in read_file(get_treebank_path("en_ewt-ud-dev")).sentences
        if len(s.words) <= MAX_WORDS
    ]
    gold = gold[:: max(1, len(gold) // (3 * drops))]
    window = launch_window(QApplication.instance(), [])
    window.state.set_document(
        Document.create_untitled(map(provenance.clear_annotation, gold), is_modified=False)
    )
    controller, driver, times = get_parser_controller(window), UserDriver(window), []
    window.trigger_action("parser.preannotate")
    wait_until(lambda: not controller.preannotator.batch_task)
    for index, true in enumerate(gold):
        heads = enumerate(zip(true.heads, window.state.document[index].heads, strict=True), 1)
        wrong = [(word, head) for word, (head, ours) in heads if head and head != ours]
        if wrong and len(times) < drops:
            window.state.go_to(index)
            if durations := time_drop(driver, *wrong[0]):
                times.append((len(true.words), durations))
    window.closed.emit()
    window.state.document.close()
    return times


def main(drops: int = 150) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        application = QApplication([])
        times = measure_drops(drops)
        application.quit()
    rows = []
    for shortest in (1, LONG_SENTENCE_WORDS):
        chosen = [durations for words, durations in times if words >= shortest]
        percentiles = (
            f"{compute_percentile(column, 50):.0f} / {compute_percentile(column, 95):.0f}"
            for column in zip(*chosen, strict=True)
        )
        rows.append([f"{shortest} to {MAX_WORDS}", len(chosen), *percentiles])
    print(f"{describe_hardware()}; milliseconds, median / 95th percentile")
    print_table(["words", "drops", "own arc, CPU", "re-parsed, clock", "re-parsed, CPU"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
