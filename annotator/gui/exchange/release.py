"""Release the open document, with its unsaved edits."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from annotator.editor.document.view import ViewSnapshot
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import get_start_directory
from annotator.gui.tasks.calls import call_in_process
from annotator.gui.tasks.runner import Steps
from annotator.gui.widgets.banner import BannerChoices
from annotator.operations.release import ReleaseOptions, ReleaseResult, release_corpus
from annotator.runtime.errors import OutputExistsError

_BANNER = "release"
_DUPLICATES_FILTER = "Shared between splits"


def select_and_release(window: MainWindow) -> None:
    document = window.state.document
    # Start beside an open directory: files released into it would become part of the treebank.
    start = document.path.parent if document.path else get_start_directory(window)
    if name := QFileDialog.getExistingDirectory(window, "Release into Folder", str(start)):
        start_release(window, ReleaseOptions(Path(name), untitled_name=document.files[0].name))


def start_release(window: MainWindow, options: ReleaseOptions) -> None:
    window.dismiss_banner(_BANNER)
    runner = window.run_task("Validating for release", _release_document(window, options))
    window.state.document_replaced.connect(runner.cancel)


def _release_document(window: MainWindow, options: ReleaseOptions) -> Steps[None]:
    snapshot, corpus = window.state.view.create_snapshot(), window.state.document.snapshot()
    try:
        result = yield from call_in_process(release_corpus, corpus, options)
    except OutputExistsError as error:
        retry = "Replace It", lambda: start_release(window, replace(options, force=True))
        text = f"Not released. {error.file}: {error.message}."
        is_input = Path(error.file or "").resolve() in map(Path.resolve, corpus.paths)
        window.show_banner(_BANNER, text, [] if is_input else [retry], "error")
        return
    if result.blocking_errors:
        _show_first_error(window, snapshot, result)
        return
    text = ". ".join(
        [f"Released to {options.output_directory}", *map(_capitalize, result.warnings)]
    )
    choices: BannerChoices = []
    if result.duplicate_texts:
        duplicates = {corpus.sentences[i] for each in result.duplicate_texts for i in each.indices}
        window.sentence_filter.add_filter(_DUPLICATES_FILTER, lambda _, s: s in duplicates)
        text += f". Texts in more than one split: {len(result.duplicate_texts):,}"
        choices = [("List Them", lambda: window.sentence_filter.set_criteria(_DUPLICATES_FILTER))]
    window.show_banner(_BANNER, f"{text}.", choices, "warning" if choices else "info")


def _show_first_error(window: MainWindow, snapshot: ViewSnapshot, result: ReleaseResult) -> None:
    index, located = result.blocking_errors[0]
    count = len({index for index, _ in result.blocking_errors})
    window.state.go_to(snapshot.get_nearest_index(index), located.problem.word)
    text = f"Not released. Unfinished or invalid sentences: {count:,}. This is the first."
    window.show_banner(_BANNER, f"{text} {located.problem.message}", kind="error")


def _capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]
