"""The form fields that New Project and Project Settings share."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit

from annotator.gui.core.preferences import Preferences
from annotator.gui.widgets.language_field import LanguageField
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.text import format_tooltip
from annotator.project.settings import ANNOTATED_COLUMNS, ProjectSettings
from annotator.runtime.errors import InputError

_SCHEME_TITLES = {
    "UD": "Universal Dependencies (UD)",
    "SUD": "Surface-syntactic UD (SUD)",
    "mSUD": "SUD with morphemes as tokens (mSUD)",
    "own": "Our own labels",
}
_MISC_KEY_DESCRIPTIONS = {
    "Gloss": "A gloss for each word",
    "MSeg": "The word split into morphemes",
    "MGloss": "A gloss for each morpheme",
    "Translit": "The word in Latin letters",
}


class ConventionFields:
    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self.language = LanguageField()
        self.scheme = QComboBox()
        for scheme, title in _SCHEME_TITLES.items():
            self.scheme.addItem(title, scheme)
        self.columns = {column: QCheckBox(column.upper()) for column in ANNOTATED_COLUMNS}
        self.misc_keys = {key: QCheckBox(key) for key in _MISC_KEY_DESCRIPTIONS}
        for key, description in _MISC_KEY_DESCRIPTIONS.items():
            self.misc_keys[key].setToolTip(format_tooltip(description))
        self.other_misc_keys = QLineEdit(placeholderText="Other MISC keys")
        self.annotator_name = QLineEdit(
            preferences.get("annotator", ""),
            placeholderText="Written into the sentences you accept",
        )

    def add_rows(self, form: QFormLayout) -> None:
        form.addRow("Language", self.language)
        form.addRow("Your name", self.annotator_name)
        form.addRow("Scheme", self.scheme)
        form.addRow("Columns to annotate", create_row(*self.columns.values(), None, spacing=12))
        form.addRow(
            "Glossing", create_row(*self.misc_keys.values(), self.other_misc_keys, spacing=12)
        )

    def show_settings(self, settings: ProjectSettings) -> None:
        """Fill in the fields. The language is kept if `settings` has none."""
        if settings.language:
            self.language.set_language(settings.language)
        self.scheme.setCurrentIndex(max(self.scheme.findData(settings.scheme), 0))
        for column, box in self.columns.items():
            box.setChecked(column in (settings.annotated or ()))
        keys = settings.misc_keys or ()
        for key, box in self.misc_keys.items():
            box.setChecked(key in keys)
        self.other_misc_keys.setText(", ".join(key for key in keys if key not in self.misc_keys))

    def get_values(self) -> dict[str, object]:
        """Return the keys of `annotator.toml`. Raise `InputError` if no column is checked."""
        columns = [column for column, box in self.columns.items() if box.isChecked()]
        if not columns:
            raise InputError("Choose at least one column to annotate.")
        keys = [key for key, box in self.misc_keys.items() if box.isChecked()]
        keys += self.other_misc_keys.text().replace(",", " ").split()
        return {
            "language": self.language.language_code,
            "scheme": self.scheme.currentData(),
            "annotated": columns,
            "misc_keys": list(dict.fromkeys(keys)) or None,
        }

    def store_annotator_name(self) -> None:
        self._preferences.set("annotator", self.annotator_name.text().strip())
