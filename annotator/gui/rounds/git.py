"""The git commands of the Team menu. Git runs on a thread, so editing continues meanwhile."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QInputDialog

from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import get_start_directory
from annotator.gui.core.services import ConflictViewer, FileService
from annotator.gui.tasks.calls import call_in_thread
from annotator.gui.tasks.runner import Steps, TaskRunner
from annotator.gui.widgets.banner import BannerChoices
from annotator.gui.widgets.file_filters import TREEBANK_FILTER
from annotator.operations import sync
from annotator.runtime.errors import InputError
from annotator.runtime.text import format_count

BANNER_KEY = "git"


class GitController(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._state = window, window.state
        self.runner = TaskRunner(self)

    @property
    def _files(self) -> FileService:
        return self._window.services.require(FileService)

    def sync_document(self) -> None:
        self._files.save_document(self._start_sync)

    def set_up_repository(self, remote_url: str = "", then_sync: bool = False) -> None:
        def show_result(root: Path) -> None:
            if then_sync:
                self.sync_document()
            else:
                self._state.show_message(f"Git now merges the treebanks in {root.name} by cells.")

        steps = call_in_thread(sync.set_up_repository, self._get_directory(), remote_url)
        self._run_task("Setting up git…", steps, show_result)

    def clone_repository(self) -> None:
        if not (url := self._prompt_for_url("Get a Shared Treebank")):
            return
        start = str(get_start_directory(self._window))
        if parent := QFileDialog.getExistingDirectory(self._window, "Where to Put It", start):
            name = url.rstrip("/\\").replace("\\", "/").replace(":", "/").rpartition("/")[2]
            directory = Path(parent, name.removesuffix(".git") or "treebank")
            steps = call_in_thread(sync.clone_repository, url, directory)
            self._run_task("Downloading…", steps, self._open_clone)

    def _get_directory(self) -> Path:
        document = self._state.document
        return document.project.root or document.snapshot().paths[0].parent

    def _open_clone(self, directory: Path) -> None:
        """Let the user choose, since an annotator opens their own copy and not the master."""
        title = "Open Your File"
        name, _ = QFileDialog.getOpenFileName(self._window, title, str(directory), TREEBANK_FILTER)
        if name:
            self._files.open_paths([Path(name)])

    def _prompt_for_url(self, title: str) -> str:
        label = "The address of the shared git repository, or the path of one:"
        url, is_accepted = QInputDialog.getText(self._window, title, label)
        return url.strip() if is_accepted else ""

    def _add_remote(self) -> None:
        if url := self._prompt_for_url("Share Through Git"):
            self.set_up_repository(url, then_sync=True)

    def _start_sync(self) -> None:
        options = sync.SyncOptions(self._window.preferences.annotator_name)
        steps = call_in_thread(sync.sync_treebank, self._state.document.snapshot().paths, options)
        self._run_task("Syncing…", steps, self._on_sync_finished)

    def _on_sync_finished(self, result: sync.SyncResult) -> None:
        if result.received_count:
            self._files.reload_document(partial(self._show_sync_result, result))
        else:
            self._show_sync_result(result)

    def _show_sync_result(self, result: sync.SyncResult) -> None:
        if result.conflict_paths:
            self._show_conflicts(result.conflict_paths)
        elif not result.has_remote:
            text = "Your work is committed on this computer. There is no shared repository yet."
            self._window.show_banner(BANNER_KEY, text, [("Add One…", self._add_remote)])
        else:
            received = f"Received {format_count(result.received_count, 'commit')}."
            parts = [received] * bool(result.received_count) + [
                "Your work is shared."
            ] * result.is_pushed
            self._state.show_message(" ".join(parts) or "Everything was already in sync.")

    def _show_conflicts(self, paths: list[Path]) -> None:
        open_paths = {path.resolve() for path in self._state.document.snapshot().paths}
        names = ", ".join(path.name for path in paths)
        text = f"You and someone else changed the same cells of {names}. Decide, then sync again."
        choices: BannerChoices = [("Sync", self.sync_document)]
        if open_paths.isdisjoint(path.resolve() for path in paths):
            choices = [("Open It", partial(self._files.open_paths, paths[:1]))]
        elif viewer := self._window.services.get(ConflictViewer):
            viewer.show_next_conflict()
        self._window.show_banner(BANNER_KEY, text, choices, "warning")

    def _show_error(self, error: InputError) -> None:
        if isinstance(error, sync.NoRepositoryError):
            text = f"The folder {self._get_directory()} is not in a git repository yet."
            choices = [("Create One", partial(self.set_up_repository, then_sync=True))]
            self._window.show_banner(BANNER_KEY, text, choices)
        else:
            self._window.show_banner(BANNER_KEY, str(error), kind="error")

    def _run_task[T](self, text: str, steps: Steps[T], on_result: Callable[[T], object]) -> None:
        """There is no Cancel button, because git must not be interrupted during a merge."""
        if self.runner.is_running:
            self._state.show_message("Git is still working.")
            return
        self._window.dismiss_banner(BANNER_KEY)

        def run_with_progress() -> Steps[T]:
            progress = self._window.start_progress(text)
            try:
                return (yield from steps)
            finally:
                progress.finish()

        self.runner.start(run_with_progress(), on_result, self._show_error)
