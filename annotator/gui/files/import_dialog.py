"""The dialog that maps an interlinear file's tiers, tags and glosses, with a live preview."""

import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QSplitter,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from annotator.formats.conllu.reader import TreebankFile
from annotator.formats.interlinear.tiers import TierError
from annotator.formats.options import ANY_FORMAT, COLUMN_ROLES, TIER_ROLES, ImportOptions
from annotator.formats.report import Tier
from annotator.gui.tasks.calls import call_in_thread
from annotator.gui.tasks.runner import TaskRunner
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.text import create_label, set_role
from annotator.runtime.errors import InputError
from annotator.treebank import fields
from annotator.treebank.sentence import Sentence
from annotator.treebank.tagset import TagSet

type ReadFiles = Callable[[ImportOptions], list[TreebankFile]]

_PREVIEW_SENTENCE_COUNT = 6
_PREVIEW_WORD_COUNT = 40
_PREVIEW_KEYS = ("MSeg", "MGloss", "Gloss")


class ImportDialog(QDialog):
    """After acceptance, `files` is the import and `choices` is what the user decided."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        format_name: str,
        read_files: ReadFiles,
        choices: ImportOptions,
        initial: list[TreebankFile] | TierError,
        uses_morphemes: bool,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {title}")
        self.choices = choices
        self.files: list[TreebankFile] = []
        self._format_name, self._read_files = format_name, read_files
        self.runner = TaskRunner(self)

        self.tokens = QComboBox()
        self.tokens.setAccessibleName("Tokens")
        self.tokens.addItem("Words", "words")
        self.tokens.addItem("Morphemes (mSUD)", "morphemes")
        self.tokens.setCurrentIndex(int(uses_morphemes))
        self.tiers = _create_table("Tier", "Read as", "Sample")
        self.tags = _create_table("Tag in the file", "Suggested UPOS")
        self.glosses = _create_table("Gloss", "Suggested FEATS")
        self.tabs = QTabWidget()
        for table, name in ((self.tiers, "Tiers"), (self.tags, "Tags"), (self.glosses, "Glosses")):
            self.tabs.addTab(table, name)
        self.preview = QTextBrowser()
        self.preview.setAccessibleName("Preview")
        self.preview.setTabChangesFocus(True)
        self.report = create_label(wrap=True)
        self.remember = QCheckBox("Remember for this project")
        self.remember.setChecked(True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.import_button = self.buttons.addButton(
            "Import", QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.import_button.setDefault(True)

        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.tabs)
        splitter.addWidget(self.preview)
        splitter.setSizes([520, 460])
        layout = QVBoxLayout(self)
        layout.addWidget(create_row(create_label("Annotate trees over"), self.tokens, None))
        layout.addWidget(splitter, 1)
        layout.addWidget(self.report)
        layout.addWidget(create_row(self.remember, None, self.buttons))
        self.resize(1000, 600)

        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.runner.cancel)
        self.tokens.currentIndexChanged.connect(
            lambda: self._update_choices(ImportOptions(tokens=self.tokens.currentData()))
        )
        self.glosses.itemChanged.connect(self._on_gloss_changed)
        if isinstance(initial, TierError):
            self._show_error(initial)
        else:
            self._show_files(initial)

    def accept(self) -> None:
        """Confirm the guessed roles too, so that the same file is not asked about again."""
        tiers = (tier for file in self.files if file.report for tier in file.report.tiers)
        guesses = {tier.name: tier.role for tier in tiers if not tier.is_certain}
        confirmed = self.choices.merge(ImportOptions(tiers={ANY_FORMAT: guesses}))
        self.choices = replace(confirmed.bind_tiers(self._format_name), format_name=None)
        super().accept()

    def _update_choices(self, change: ImportOptions) -> None:
        self.choices = self.choices.merge(change)
        self.import_button.setEnabled(False)
        steps = call_in_thread(self._read_files, self.choices)
        self.runner.start(steps, self._show_files, self._show_error)

    def _on_gloss_changed(self, item: QTableWidgetItem) -> None:
        name_item = self.glosses.item(item.row(), 0)
        assert name_item is not None
        try:
            change = ImportOptions(glosses={name_item.text(): "".join(item.text().split())})
        except InputError as error:
            self._show_error(error)
        else:
            self._update_choices(change)

    def _show_error(self, error: InputError) -> None:
        message = error.message
        if isinstance(error, TierError):
            message = "Choose the tier that holds the words."
            self._fill_tiers(error.tiers)
        self.report.setText(message)
        set_role(self.report, "error")
        self.import_button.setEnabled(False)

    def _show_files(self, files: list[TreebankFile]) -> None:
        self.files = files
        reports = [file.report for file in files if file.report]
        self._fill_tiers(list({tier.name: tier for r in reports for tier in r.tiers}.values()))
        self._fill_tags({tag: upos for r in reports for tag, upos in r.tags.items()})
        self._fill_glosses({name: feats for r in reports for name, feats in r.glosses.items()})
        self.tabs.setTabVisible(0, self.tiers.rowCount() > 0)
        sentences = [each for file in files for each in file.sentences[:200]]
        self.preview.setHtml("".join(map(_format_sentence, _select_examples(sentences))))
        lines = [line for report in reports[:1] for line in report.format_lines(with_tables=False)]
        self.report.setText("\n".join(line[0].upper() + line[1:300] for line in lines[:6]))
        set_role(self.report, "muted")
        self.import_button.setEnabled(True)

    def _fill_tiers(self, tiers: Sequence[Tier]) -> None:
        roles = TIER_ROLES | (COLUMN_ROLES if self._format_name == "spreadsheet" else {})
        self.tiers.setRowCount(len(tiers))
        for row, tier in enumerate(tiers):
            self.tiers.setItem(
                row, 0, _create_item(tier.name + " (guessed)" * (not tier.is_certain))
            )
            self.tiers.setItem(row, 2, _create_item(tier.sample))
            options = dict(roles)
            if tier.role.startswith("translation:"):
                options[tier.role] = f"{options.pop('translation')} ({tier.role.partition(':')[2]})"

            def choose_role(role: str, name: str = tier.name) -> None:
                self._update_choices(ImportOptions(tiers={ANY_FORMAT: {name: role}}))

            _set_choice(self.tiers, row, tier.name, options, tier.role, choose_role)

    def _fill_tags(self, tags: Mapping[str, str]) -> None:
        self.tags.setRowCount(len(tags))
        for row, (tag, upos) in enumerate(sorted(tags.items())):
            self.tags.setItem(row, 0, _create_item(tag))
            options = {name: name or "(none)" for name in ("", *TagSet.load_ud().upos, upos)}

            def choose_upos(value: str, name: str = tag) -> None:
                self._update_choices(ImportOptions(tags={name: value}))

            _set_choice(self.tags, row, tag, options, upos, choose_upos)

    def _fill_glosses(self, glosses: Mapping[str, str]) -> None:
        self.glosses.blockSignals(True)
        self.glosses.setRowCount(len(glosses))
        for row, (name, feats) in enumerate(sorted(glosses.items())):
            self.glosses.setItem(row, 0, _create_item(name))
            self.glosses.setItem(row, 1, QTableWidgetItem(feats))
        self.glosses.blockSignals(False)


def _create_table(*headings: str) -> QTableWidget:
    table = QTableWidget(0, len(headings))
    table.setAccessibleName(headings[0])
    table.setHorizontalHeaderLabels(headings)
    table.setTabKeyNavigation(False)
    table.verticalHeader().hide()
    table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
    table.horizontalHeader().setStretchLastSection(True)
    table.setColumnWidth(1, 200)
    return table


def _create_item(text: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
    return item


def _set_choice(
    table: QTableWidget,
    row: int,
    name: str,
    options: Mapping[str, str],
    value: str,
    on_chosen: Callable[[str], None],
) -> None:
    """Show `value` in the row's combo box. An unchanged box is kept, so that it keeps the focus."""
    existing = table.cellWidget(row, 1)
    if isinstance(existing, QComboBox) and (existing.accessibleName(), existing.currentData()) == (
        name,
        value,
    ):
        return
    box = QComboBox()
    box.setAccessibleName(name)
    for key, text in options.items():
        box.addItem(text, key)
    box.setCurrentIndex(box.findData(value))
    box.currentIndexChanged.connect(lambda: on_chosen(box.currentData()))
    table.setCellWidget(row, 1, box)


def _select_examples(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Return the first sentences of three or more words, since recordings begin with pauses."""
    longer = [sentence for sentence in sentences if len(sentence.words) > 2]
    return (longer if len(longer) > _PREVIEW_SENTENCE_COUNT else list(sentences))[
        :_PREVIEW_SENTENCE_COUNT
    ]


def _format_sentence(sentence: Sentence) -> str:
    words = sentence.words[:_PREVIEW_WORD_COUNT]
    lines = [[word.form for word in words]]
    lines += [[fields.get_value(word.misc, key) or "" for word in words] for key in _PREVIEW_KEYS]
    lines += [
        [getattr(word, column).removeprefix("_") for word in words] for column in ("upos", "feats")
    ]
    lines[-1] = [value.replace("|", "\n") for value in lines[-1]]
    rows = "".join(
        f"<tr>{''.join(_format_cell(value, index == 0) for value in line)}</tr>"
        for index, line in enumerate(lines)
        if any(line) and (index == 0 or line != lines[0])
    )
    heading = " · ".join(
        filter(None, map(sentence.meta, ("sent_id", "speaker_id", "sent_timecode")))
    )
    keys = (key for key in map(fields.get_key, sentence.comments) if key.startswith("text_"))
    translations = "".join(f"‘{html.escape(sentence.meta(key) or '')}’<br>" for key in keys)
    return f"<small>{html.escape(heading)}</small><table>{rows}</table>{translations}<hr>"


def _format_cell(value: str, is_bold: bool) -> str:
    style = "white-space:pre; padding-right:10px" + "; font-weight:bold" * is_bold
    return f"<td style='{style}'>{html.escape(value)}</td>"
