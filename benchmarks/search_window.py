"""The longest pause of the window while it searches, counts and rewrites two million words.

Pauses are in CPU time of the whole process, which other programs barely change.

    python -m benchmarks.search_window [COPIES OF EWT TRAIN, 10 by default]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from annotator.editor.document.document import Document
from annotator.gui.app import launch_window
from annotator.gui.search import plugin as search
from annotator.gui.tasks.runner import TaskRunner
from annotator.treebank.edits import cell_edits
from benchmarks.common import describe_hardware, get_treebank_path, print_table, write_copies

REQUEST = "pattern { V [upos=VERB]; V -[1=nsubj]-> S }"
RULE = "pattern { e: V -[iobj]-> O } commands { e.label = obl }"


def measure_pauses(name, action, runner):
    start = last = time.process_time()
    action()
    longest = 0.0
    while True:
        now = time.process_time()
        longest, last = max(longest, now - last), now
        if not runner.is_running:
            return name, f"{now - start:.2f}", f"{longest * 1000:.0f}"
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def measure_rows(window):
    state = window.state
    panel = search.show_search_panel(window)
    while any(runner.is_scheduled for runner in window.findChildren(TaskRunner)):
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def edit_and_search():
        state.edit_sentence("Tag", lambda sentence: cell_edits.set_cell(sentence, 1, "upos", "X"))
        panel.run_query()

    yield measure_pauses(
        "first search, with indexing", lambda: panel.search_for(REQUEST), panel.runner
    )
    yield measure_pauses(
        "search, clustered", lambda: panel.search_for(REQUEST, "S.lemma"), panel.runner
    )
    yield measure_pauses("the same after an edit", edit_and_search, panel.runner)
    yield measure_pauses("plain text", lambda: panel.search_for("of course"), panel.runner)
    yield measure_pauses("preview of a rewrite", lambda: panel.search_for(RULE), panel.runner)
    count = len(panel.preview.get_changed_sentences())
    yield measure_pauses(f"applying it to {count:,} sentences", panel.apply_rewrite, panel.runner)
    statistics = window.show_panel("statistics")
    yield measure_pauses("statistics", lambda: None, statistics.runner)


def main():
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update(QT_QPA_PLATFORM="offscreen", ANNOTATOR_HOME=directory)
        application = QApplication([])
        window = launch_window(application, [])
        path = write_copies(
            get_treebank_path("en_ewt-ud-train"),
            int(sys.argv[1]) if sys.argv[1:] else 10,
            Path(directory),
        )
        window.state.set_document(Document.open([path]))
        print_table(["job", "CPU s", "longest pause, ms"], measure_rows(window))
        window.closed.emit()
        window.state.document.close()
        application.quit()
    print(describe_hardware())


if __name__ == "__main__":
    main()
