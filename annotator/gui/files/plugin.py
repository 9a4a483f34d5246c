"""The File menu, and synchronization between the document and the disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from annotator.editor.document.document import Document
from annotator.gui.core.actions import Action
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import RecentFiles
from annotator.gui.core.services import FileService
from annotator.gui.files import dialogs
from annotator.gui.files.conflicts import ConflictBanner
from annotator.gui.files.crash_reporter import CrashReporter
from annotator.gui.files.drop_target import DropTarget
from annotator.gui.files.file_watcher import FileWatcher
from annotator.gui.files.open_controller import OpenController
from annotator.gui.files.recovery_controller import RecoveryController
from annotator.gui.files.save_controller import SaveController
from annotator.gui.files.save_status import SaveStatus
from annotator.gui.tasks.runner import TaskRunner


@dataclass(frozen=True)
class FileControllers:
    """The plugin's controllers, which together implement `FileService`."""

    queue: TaskRunner
    """Runs saves, reloads and recoveries one at a time."""
    opener: OpenController
    saver: SaveController
    watcher: FileWatcher

    def open_paths(
        self, paths: Sequence[Path], on_opened: Callable[[], object] | None = None
    ) -> None:
        self.opener.open_paths(paths, on_opened=on_opened)

    def save_document(self, on_saved: Callable[[], object] | None = None) -> None:
        self.saver.save(on_saved=on_saved)

    def reload_document(self, on_reloaded: Callable[[], object] | None = None) -> None:
        self.watcher.reload_document(on_reloaded)


def register_plugin(window: MainWindow) -> None:
    def is_open() -> bool:
        return len(window.state.document) > 0 or has_file() or window.state.document.is_modified

    def has_file() -> bool:
        return window.state.document.path is not None

    CrashReporter(window)
    file_queue = TaskRunner(window)
    recent_files = RecentFiles(window)
    conflicts = ConflictBanner(window)
    opener = OpenController(window, recent_files)
    watcher = FileWatcher(window, file_queue, conflicts)
    saver = SaveController(window, file_queue, watcher)
    controllers = FileControllers(file_queue, opener, saver, watcher)
    window.services.provide(FileControllers, controllers)
    file_service: FileService = controllers
    window.services.provide(FileService, file_service)
    recoverer = RecoveryController(window, file_queue, opener, recent_files, conflicts)
    drop_target = DropTarget(window, opener)
    SaveStatus(window, saver)

    def open_files() -> None:
        opener.open_paths(dialogs.select_files(window))

    def open_directory() -> None:
        opener.open_paths(dialogs.select_directory(window))

    def close_document() -> None:
        window.open_document(Document.create_untitled())

    recover = partial(recoverer.check_journals, is_user_initiated=True)
    window.add_actions(
        Action(
            "file.paste",
            "New from Clipboard",
            "File",
            drop_target.open_clipboard,
            "Ctrl+Shift+V",
            group=10,
        ),
        Action("file.open", "Open…", "File", open_files, "Ctrl+O", group=11),
        Action(
            "file.open_folder", "Open Folder…", "File", open_directory, "Ctrl+Shift+O", group=11
        ),
        Action("file.recover", "Recover Unsaved Work", "File", recover, group=11),
        Action("file.save", "Save", "File", saver.save, "Ctrl+S", is_open, group=20),
        Action(
            "file.save_as", "Save As…", "File", saver.save_as, "Ctrl+Shift+S", is_open, group=20
        ),
        Action("file.close", "Close", "File", close_document, "Ctrl+W", is_open, group=90),
        Action("file.quit", "Quit", "File", window.close, "Ctrl+Q", group=90),
    )
    window.add_actions(*opener.importer.create_actions())
    recent_files.attach_menu(window.get_menu("File/Open Recent", 11))
