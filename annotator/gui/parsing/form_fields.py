"""Form fields that the parser's dialogs share."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from annotator.parser.model.directory import ENGLISH_MODEL, MULTILINGUAL_MODEL


class ModelComboBox(QComboBox):
    """Offers `default_text` (None), the bundled models and any other directory."""

    def __init__(self, default_text: str) -> None:
        super().__init__()
        self._directories: list[Path | None] = [None, MULTILINGUAL_MODEL, ENGLISH_MODEL]
        self.addItems(
            [default_text, "Multilingual (bundled)", "English (bundled)", "Another model…"]
        )
        self.activated.connect(self._browse_if_last)

    @property
    def directory(self) -> Path | None:
        return [*self._directories, None][self.currentIndex()]

    def select_model(self, directory: Path | None) -> None:
        if directory and directory not in self._directories:
            self._directories.append(directory)
            self.insertItem(len(self._directories) - 1, directory.name)
        self.setCurrentIndex(self._directories.index(directory))

    def _browse_if_last(self, index: int) -> None:
        if index == len(self._directories):
            self.select_model(ask_model_directory(self, Path.home()))


def ask_model_directory(parent: QWidget, start: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, "Model Folder", str(start))
    return Path(name) if name else None


def create_combo_box(choices: Iterable[tuple[str, object]]) -> QComboBox:
    box = QComboBox()
    for text, value in choices:
        box.addItem(text, value)
    return box
