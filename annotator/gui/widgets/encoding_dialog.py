"""The dialog for selecting a non-UTF-8 encoding, with a decoded preview."""

from itertools import islice
from pathlib import Path

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from annotator.gui.widgets.text import create_label

ENCODINGS = {
    "cp1252": "Western European",
    "latin-1": "Western European",
    "cp1250": "Central European",
    "iso8859-2": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "shift_jis": "Japanese",
    "euc-jp": "Japanese",
    "euc-kr": "Korean",
    "mac-roman": "Classic Mac",
    "utf-16": "Unicode, as spreadsheets save it",
    "utf-16-be": "Unicode, big-endian",
}
_SAMPLE_BYTES = 1_000_000
_PREVIEW_LINES = 30


class EncodingDialog(QDialog):
    def __init__(self, parent: QWidget, path: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose an Encoding")
        with path.open("rb") as stream:
            self._sample = stream.read(_SAMPLE_BYTES)
        self.choice = QComboBox()
        for encoding, script in ENCODINGS.items():
            self.choice.addItem(f"{script} ({encoding})", encoding)
        if b"\0" in self._sample[:100]:
            self.choice.setCurrentIndex(self.choice.findData("utf-16"))
        self.preview = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.preview.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        button_types = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(button_types.Open | button_types.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        instructions = (
            f"{path.name} is not UTF-8. Choose the encoding in which these lines read right."
        )
        layout = QVBoxLayout(self)
        for widget in (create_label(instructions, wrap=True), self.choice, self.preview, buttons):
            layout.addWidget(widget)
        self.choice.currentIndexChanged.connect(self._show_preview)
        self._show_preview()
        self.resize(640, 380)

    def _show_preview(self) -> None:
        lines = self._sample.decode(self.choice.currentData(), "replace").split("\n")
        non_ascii_lines = [line for line in lines if not line.isascii()] or lines
        self.preview.setPlainText(
            "\n".join(line[:200] for line in islice(non_ascii_lines, _PREVIEW_LINES))
        )


def select_encoding(parent: QWidget, path: Path) -> str | None:
    dialog = EncodingDialog(parent, path)
    encoding = dialog.choice.currentData() if dialog.exec() else None
    dialog.deleteLater()
    return encoding
