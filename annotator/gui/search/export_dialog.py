"""The file dialog for exporting matches and statistics."""

import os
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import get_start_directory


def prompt_for_export_path(
    window: MainWindow, name: str, suffix_by_filter: Mapping[str, str]
) -> Path | None:
    """Return the chosen path. The user has confirmed it if it exists."""
    dialog = QFileDialog(window, "Export", str(get_start_directory(window) / name))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffix_by_filter))
    dialog.setDefaultSuffix(next(iter(suffix_by_filter.values())))
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(suffix_by_filter[text]))
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    open_paths = {os.path.realpath(file.path) for file in window.state.document.files if file.path}
    if path and os.path.realpath(path) in open_paths:
        window.state.show_message(f"Not exported: {path.name} is open in this window")
        return None
    return path
