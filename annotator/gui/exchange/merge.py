"""Merge a colleague's edited copy into the open document."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import get_start_directory
from annotator.gui.core.services import ConflictViewer
from annotator.gui.tasks.calls import call_in_thread
from annotator.gui.tasks.runner import Steps
from annotator.operations.merge import MergeOptions, merge_corpora
from annotator.project.corpus import read_corpus
from annotator.runtime.errors import InputError
from annotator.runtime.text import format_count

_DIALOG_TITLES = ("Choose the Edited Copy", "Choose the Version That Both Started From")


def select_and_merge(window: MainWindow) -> None:
    paths = []
    for title in _DIALOG_TITLES:
        name, _ = QFileDialog.getOpenFileName(window, title, str(get_start_directory(window)))
        if not name:
            return
        paths.append(Path(name))
    window.run_task("Merging", _merge_into_document(window, *paths))


def _merge_into_document(window: MainWindow, their_path: Path, base_path: Path) -> Steps[None]:
    """The result is one undo step. Nothing is written until the user saves."""
    state, document = window.state, window.state.document
    base = yield from call_in_thread(read_corpus, [base_path], strict=False)
    theirs = yield from call_in_thread(read_corpus, [their_path], strict=False)
    revision = document.revision
    result = yield from call_in_thread(
        merge_corpora, base, document.snapshot(), theirs, MergeOptions()
    )
    if state.document is not document or document.revision != revision:
        raise InputError("Not merged: the treebank was edited meanwhile. Merge again.")
    if state.splice_sentences("Merge Edited Copy", 0, len(document), lambda: result.sentences):
        conflicts = format_count(len(result.conflicts), "conflict")
        state.show_message(f"Merged {their_path.name}: {conflicts}.")
        viewer = window.services.get(ConflictViewer)
        if result.conflicts and not (viewer and viewer.show_next_conflict()):
            state.go_to(result.conflicts[0].index)
