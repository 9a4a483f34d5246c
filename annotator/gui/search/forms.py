"""Forms that generate a request and a rewrite, for users who do not write Grew."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QGridLayout, QHBoxLayout, QLineEdit, QWidget

from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.text import create_label, format_tooltip
from annotator.search.builder import WordFields, build_assignment, build_pattern
from annotator.treebank.tagset import TagSet

_FIELD_TITLES = WordFields("Form", "Lemma", "UPOS", "Features", "Relation")
_VALUE_HELP = "An empty field matches anything. Write a|b for alternatives, and * for any letters."
_FEATURE_HELP = "Items of FEATS or MISC, such as Number=Sing, Case=Nom|Gender, or !Definite"
_COLUMN_BY_TITLE = {"Relation": "deprel", "UPOS": "upos", "Lemma": "lemma", "XPOS": "xpos"}


class PatternForm(QWidget):
    """One row of fields for the word, and one for its head."""

    edited = Signal()
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.word_fields = [QLineEdit() for _ in _FIELD_TITLES]
        self.head_fields = [QLineEdit() for _ in _FIELD_TITLES]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for row, (name, fields) in enumerate(
            (("Word X", self.word_fields), ("Head H", self.head_fields)), 1
        ):
            grid.addWidget(create_label(name), row, 0)
            for column, (title, field) in enumerate(zip(_FIELD_TITLES, fields, strict=True), 1):
                field.setAccessibleName(f"{name}, {title}")
                is_features = title == _FIELD_TITLES.features
                field.setToolTip(format_tooltip(_FEATURE_HELP if is_features else _VALUE_HELP))
                field.textEdited.connect(self.edited)
                field.returnPressed.connect(self.submitted)
                grid.addWidget(field, row, column)
                grid.setColumnStretch(column, 3 if is_features else 2)
        for column, title in enumerate(_FIELD_TITLES, 1):
            grid.addWidget(create_label(title, "muted"), 0, column)
        grid.setRowStretch(3, 1)
        self.setFocusProxy(self.word_fields[0])

    def set_tagset(self, tagset: TagSet) -> None:
        for *_, upos, features, relation in (self.word_fields, self.head_fields):
            for field, column in ((upos, "upos"), (features, "feats"), (relation, "deprel")):
                _set_completions(field, tagset.get_labels(column))

    def set_fields(self, word: WordFields, head: WordFields) -> None:
        for field, text in zip(self.word_fields + self.head_fields, word + head, strict=True):
            field.setText(text)

    def build_request(self) -> str:
        word, head = (
            WordFields(*(field.text() for field in fields))
            for fields in (self.word_fields, self.head_fields)
        )
        return build_pattern(word, head)


class AssignmentForm(QWidget):
    """Sets one column, feature or MISC item of one node in all listed matches."""

    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._tagset = TagSet()
        self.node = QComboBox()
        self.node.setAccessibleName("Word of the match")
        self.key = QComboBox(editable=True)
        self.key.setAccessibleName("Column or feature")
        self.key.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.key.setToolTip("A column, or the name of a feature or MISC item")
        self.value = QLineEdit(placeholderText="New value")
        self.value.setToolTip("An empty value deletes the feature")
        self.button = create_button(
            "Set on All…", self.submitted.emit, tooltip_text="Preview this on the listed matches"
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.node, self.key, self.value, self.button):
            layout.addWidget(widget)
        self.key.currentTextChanged.connect(self._update_completions)
        self.value.returnPressed.connect(self.submitted)

    def set_choices(self, nodes: Sequence[str], default_node: str, tagset: TagSet) -> None:
        self._tagset = tagset
        self.node.clear()
        self.node.addItems(nodes)
        self.node.setCurrentText(default_node)
        self.node.setVisible(len(nodes) > 1)
        key = self.key.currentText()
        self.key.clear()
        self.key.addItems([*_COLUMN_BY_TITLE, *tagset.features, "Gloss"])
        if key:
            self.key.setEditText(key)

    def build_command(self) -> str:
        key = self.key.currentText()
        node = self.node.currentText()
        return build_assignment(node, _COLUMN_BY_TITLE.get(key, key), self.value.text())

    def _update_completions(self, key: str) -> None:
        labels = self._tagset.get_labels(_COLUMN_BY_TITLE.get(key, ""))
        _set_completions(self.value, labels or self._tagset.features.get(key, ()))


def _set_completions(field: QLineEdit, values: Iterable[str]) -> None:
    completer = QCompleter(list(values), field)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    field.setCompleter(completer)
