"""Modal dialogs for choosing files and confirming unsaved changes."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from annotator.editor.document.open_file import OpenFile
from annotator.formats.conllu.reader import SUFFIXES
from annotator.formats.registry import FORMATS
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import get_start_directory

Answer = QMessageBox.StandardButton

TREEBANK_PATTERNS = " ".join(f"*{suffix}" for suffix in SUFFIXES)


def select_files(window: MainWindow) -> list[Path]:
    suffixes = dict.fromkeys(suffix for each in FORMATS for suffix in each.suffixes)
    patterns = " ".join(f"*{suffix}" for suffix in suffixes)
    name_filters = (
        f"Treebanks, glossed and raw text ({patterns});;CoNLL-U ({TREEBANK_PATTERNS});;"
        "All files (*)"
    )
    names, _ = QFileDialog.getOpenFileNames(
        window, "Open", str(get_start_directory(window)), name_filters
    )
    return [Path(name) for name in names]


def select_directory(window: MainWindow) -> list[Path]:
    name = QFileDialog.getExistingDirectory(window, "Open Folder", str(get_start_directory(window)))
    return [Path(name)] if name else []


def select_save_path(window: MainWindow, file: OpenFile) -> Path | None:
    dialog = QFileDialog(window, "Save As", str(get_start_directory(window)))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters([f"Treebanks ({TREEBANK_PATTERNS})", "All files (*)"])
    dialog.setDefaultSuffix("conllu")
    # A document created from `story.txt` must not default to overwriting that file.
    is_treebank = Path(file.name).suffix in SUFFIXES
    dialog.selectFile(file.name if is_treebank else file.name.removesuffix(".txt") + ".conllu")
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def confirm_unsaved_changes(window: MainWindow, title: str) -> Answer:
    """Save, Discard or Cancel."""
    choices = Answer.Save | Answer.Discard | Answer.Cancel
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Unsaved Changes", "", choices, window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"Save the changes to {title}?\n\nOtherwise they will be lost.")
    box.setDefaultButton(Answer.Save)
    box.button(Answer.Discard).setText("Don't Save")
    answer = Answer(box.exec())
    box.deleteLater()
    return answer
