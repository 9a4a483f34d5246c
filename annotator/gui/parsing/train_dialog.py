"""The Train dialog. It is not modal, and training continues when it is closed."""

from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from annotator.editor.document.document import Document
from annotator.gui.core.main_window import MainWindow
from annotator.gui.parsing.form_fields import ModelComboBox, ask_model_directory, create_combo_box
from annotator.gui.parsing.session import ParserSession
from annotator.gui.tasks.calls import call_in_process
from annotator.gui.tasks.runner import TaskRunner
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.language_field import LanguageField
from annotator.gui.widgets.layout import create_column, create_row
from annotator.gui.widgets.progress import ProgressItem
from annotator.gui.widgets.text import create_label
from annotator.operations.train import train_corpus
from annotator.parser.model.directory import CARD_FILE, check_destination, read_card
from annotator.parser.options import (
    NON_PROJECTIVE,
    PRESETS,
    TrainingOptions,
    TrainingReport,
)
from annotator.runtime.errors import InputError
from annotator.runtime.paths import get_user_directory
from annotator.runtime.tasks import Progress

_BANNER = "training"
_PROGRESS_STEPS = 1000


class TrainDialog(QDialog):
    def __init__(self, window: MainWindow, session: ParserSession) -> None:
        super().__init__(window)
        self.setWindowTitle("Train a Model")
        self._window, self._session = window, session
        self._runner = TaskRunner(self)
        self._runner.progressed.connect(self._show_progress)
        self._item: ProgressItem | None = None
        self._prepared_for: Document | None = None
        self._may_replace: Path | None = None

        self.source = create_label(wrap=True)
        self.preset = create_combo_box((name, name) for name in PRESETS)
        self.crossing = create_combo_box((name, name) for name in NON_PROJECTIVE)
        self._preset_help = create_label(role="muted")
        self._crossing_help = create_label(role="muted")
        self.on_beam = QCheckBox("Train on the beam, with a globally normalised loss")
        self.start_from = ModelComboBox("The default for the other options")
        self.from_scratch = QCheckBox("Train from scratch, without a pretrained model")
        self.encoder = QLineEdit(placeholderText="none; or a Hugging Face name or folder")
        self.epochs = QSpinBox(minimum=0, maximum=1000)
        self.epochs.setSpecialValueText("as the data needs")
        self.language = LanguageField()
        self.directory = QLineEdit()
        self.use = QCheckBox("Use the new model for this treebank")
        self.use.setChecked(True)
        self.advanced = QCheckBox("Advanced options")
        self.bar = QProgressBar(maximum=_PROGRESS_STEPS, textVisible=False)
        self.status = create_label(wrap=True)
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setMaximumHeight(110)
        self.report.hide()
        self.start = create_button("Train", self._start_training, "primary")
        self.stop = create_button("Cancel Training", self.cancel_training)
        self._build_layout()
        for box in (self.preset, self.crossing, self.start_from):
            box.currentIndexChanged.connect(self._show_state)
        self.from_scratch.toggled.connect(self._show_state)
        self.start_from.currentIndexChanged.connect(self._on_base_model_changed)
        window.state.document_replaced.connect(self._fill_defaults)

    def show_dialog(self) -> None:
        self._fill_defaults()
        self.show()
        self.raise_()
        self.activateWindow()

    def cancel_training(self) -> None:
        if self._runner.is_running:
            self._runner.cancel()
            self._end_training("Training was cancelled.")

    def _build_layout(self) -> None:
        advanced = QWidget()
        advanced_form = QFormLayout(advanced)
        advanced_form.setContentsMargins(0, 0, 0, 0)
        advanced_form.addRow("Start from", self.start_from)
        advanced_form.addRow("", self.from_scratch)
        advanced_form.addRow("Parser", create_column(self.preset, self._preset_help, spacing=2))
        crossing = create_column(self.crossing, self._crossing_help, spacing=2)
        advanced_form.addRow("Crossing arcs", crossing)
        advanced_form.addRow("", self.on_beam)
        advanced_form.addRow("Pretrained encoder", self.encoder)
        advanced_form.addRow("Epochs", self.epochs)
        advanced.hide()
        self.advanced.toggled.connect(advanced.setVisible)
        self._form = QWidget(minimumWidth=560)
        form = QFormLayout(self._form)
        form.setContentsMargins(0, 6, 0, 6)
        form.addRow("Language", self.language)
        browse = create_button("Choose…", self._browse_for_directory)
        form.addRow("Save in folder", create_row(self.directory, browse))
        form.addRow("", self.use)
        form.addRow(self.advanced)
        form.addRow(advanced)
        layout = QVBoxLayout(self)
        for part in (self.source, self._form, self.bar, self.status, self.report):
            layout.addWidget(part)
        layout.setSizeConstraint(QVBoxLayout.SizeConstraint.SetFixedSize)
        layout.addWidget(create_row(None, create_button("Close", self.hide), self.stop, self.start))
        self.start.setDefault(True)

    def _fill_defaults(self) -> None:
        document = self._window.state.document
        if document is not self._prepared_for and not self._runner.is_running:
            self._prepared_for = document
            self.source.setText(
                f"Learns from what people have annotated in {document.title}, saved or not. "
                "Unaccepted parses and reserved test sentences are left out."
            )
            self._session.ensure_selection()
            self.language.set_language(self._session.language)
            self.directory.setText(str(_find_unused_directory(document)))
        self._show_state()

    def _browse_for_directory(self) -> None:
        if directory := ask_model_directory(self, Path(self.directory.text()).parent):
            is_model_or_empty = (directory / CARD_FILE).exists() or not any(directory.iterdir())
            self.directory.setText(str(directory if is_model_or_empty else directory / "model"))

    def _on_base_model_changed(self) -> None:
        if directory := self.start_from.directory:
            try:
                architecture = read_card(directory).architecture
            except InputError as error:
                self.status.setText(str(error))
            else:
                self.preset.setCurrentText(architecture.get("preset", ""))
                self.crossing.setCurrentText(architecture.get("non_projective", ""))

    def _show_state(self) -> None:
        self._preset_help.setText(PRESETS[self.preset.currentData()])
        self._crossing_help.setText(NON_PROJECTIVE[self.crossing.currentData()])
        self.on_beam.setEnabled(self.preset.currentData() != "biaffine")
        self.start_from.setEnabled(not self.from_scratch.isChecked())
        self.encoder.setEnabled(self.from_scratch.isChecked() or self.start_from.directory is None)
        running = self._runner.is_running
        self._form.setEnabled(not running)
        self.start.setVisible(not running)
        self.stop.setVisible(running)
        self.bar.setVisible(running)

    def _get_options(self) -> TrainingOptions:
        return TrainingOptions(
            preset=self.preset.currentData() if self.preset.currentIndex() else None,
            encoder=self.encoder.text().strip() or None if self.encoder.isEnabled() else None,
            start_from="scratch" if self.from_scratch.isChecked() else self.start_from.directory,
            epochs=self.epochs.value() or None,
            non_projective=self.crossing.currentData() if self.crossing.currentIndex() else None,
            global_training=self.on_beam.isEnabled() and self.on_beam.isChecked(),
            language=self.language.language_code or None,
        )

    def _validate_destination(self, document: Document) -> Path | None:
        """Return the output directory, or None after showing why it cannot be used."""
        base_directory = document.path.parent if document.path else Path.home()
        directory = base_directory / Path(self.directory.text().strip()).expanduser()
        try:
            check_destination(directory)
        except InputError as error:
            self.status.setText(str(error))
            return None
        if (directory / CARD_FILE).exists() and directory != self._may_replace:
            self._may_replace = directory
            self.status.setText("That folder holds a model. Press Train again to replace it.")
            return None
        self._may_replace = None
        return directory

    def _start_training(self) -> None:
        document = self._window.state.document
        directory = None if self._runner.is_running else self._validate_destination(document)
        if directory is None:
            return
        options = self._get_options()
        steps = call_in_process(train_corpus, document.snapshot(), directory, options)
        on_finished = partial(self._on_training_finished, document, directory)
        self._runner.start(steps, on_finished, self._on_training_failed)
        self._item = self._window.start_progress("Training", self.cancel_training)
        self._window.dismiss_banner(_BANNER)
        self.report.hide()
        self._show_progress(Progress(0, 1, "Starting"))
        self._show_state()

    def _show_progress(self, progress: Progress) -> None:
        self.bar.setValue(round(_PROGRESS_STEPS * progress.fraction))
        self.status.setText(progress.message)
        if self._item:
            self._item.show_progress(progress)

    def _end_training(self, message: str) -> None:
        if self._item:
            self._item.finish()
        self._item = None
        self.status.setText(message)
        self._show_state()

    def _on_training_failed(self, error: InputError) -> None:
        self._end_training(f"Training failed: {error}")
        if not self.isVisible():
            self._window.show_banner(_BANNER, self.status.text(), kind="error")

    def _on_training_finished(
        self, document: Document, directory: Path, report: TrainingReport
    ) -> None:
        self._end_training(f"The model is in {directory}")
        self.report.setPlainText("\n".join([*report.warnings, *report.lines()]))
        self.report.show()
        if self.use.isChecked() and document is self._window.state.document:
            self._session.choose_model(directory)
        else:
            self._session.select_model()  # Training may have replaced the model in use.
        if not self.isVisible():
            text = f"Training has finished. {report.lines()[-1]}"
            self._window.show_banner(_BANNER, text, [("Details", self.show_dialog)])


def _find_unused_directory(document: Document) -> Path:
    parent = document.path.parent if document.path else get_user_directory("models")
    stem = f"{Path(document.title).stem}-model"
    directories = (parent / (f"{stem}-{n}" if n > 1 else stem) for n in count(1))
    return next(directory for directory in directories if not directory.exists())
