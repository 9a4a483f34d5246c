"""The parts of the parsing plugin in one window."""

from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from annotator.gui.core.main_window import MainWindow
from annotator.gui.parsing.alternative_heads import AlternativeHeadActions
from annotator.gui.parsing.alternative_parses import AlternativeParses
from annotator.gui.parsing.initial_parses import InitialParseRecorder
from annotator.gui.parsing.model_prompts import ModelPrompts
from annotator.gui.parsing.preannotation import Preannotator
from annotator.gui.parsing.reparsing import ReparseController
from annotator.gui.parsing.reserved_sentences import ReservedSentenceActions
from annotator.gui.parsing.retokenization import RetokenizationController
from annotator.gui.parsing.retraining import RetrainingController
from annotator.gui.parsing.session import ParserSession
from annotator.gui.parsing.status import ModelStatus
from annotator.gui.parsing.suggestions import ParserSuggestions
lazy from annotator.gui.parsing.learning_panel import LearningPanel
lazy from annotator.gui.parsing.text_import import TextImportDialog
lazy from annotator.gui.parsing.train_dialog import TrainDialog
lazy from annotator.gui.parsing.transitions_panel import TransitionsPanel


class ParserController(QObject):
    """Dialogs and panels are imported on first use, since some of them need numpy."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.session = session = ParserSession(window)
        self.retrainer = RetrainingController(window, session)
        self.prompts = ModelPrompts(window, session, self.retrainer.describe_state)
        self.recorder = InitialParseRecorder(window, session)
        self.reparser = ReparseController(window, session, self.prompts)
        self.suggestions = ParserSuggestions(window, session, self.reparser)
        self.head_actions = AlternativeHeadActions(window, session, self.suggestions)
        self.alternatives = AlternativeParses(window, session)
        self.preannotator = Preannotator(window, session, self.prompts)
        self.retokenizer = RetokenizationController(window, session, self.preannotator)
        self.test_set = ReservedSentenceActions(window.state)
        self.status = ModelStatus(window, session, self.retrainer, self.preannotator)
        self.suggestions.updated.connect(self.preannotator.record_expected_errors)
        self.retrainer.model_adopted.connect(self.preannotator.refresh_parses)

    @cached_property
    def train_dialog(self) -> TrainDialog:
        return TrainDialog(self._window, self.session)

    def import_text(self, source: Path | str | None = None) -> None:
        dialog = TextImportDialog(self._window, self.session, self.retokenizer)
        dialog.open()
        if source is not None:
            dialog.load_text(source)

    def ask_parser_name(self) -> None:
        self._window.show_prompt(
            "Which parser made these trees?",
            self.preannotator.treat_as_parser_output,
            hint="Such as Stanza. Every sentence without a status is marked as that parser's.",
        )

    def create_learning_panel(self) -> QWidget:
        return LearningPanel(self._window, self.session, self.retrainer, self.recorder)

    def create_transitions_panel(self) -> QWidget:
        return TransitionsPanel(self._window, self.session)

    def step_transitions(self, offset: int) -> None:
        panel = self._window.show_panel("transitions")
        assert isinstance(panel, TransitionsPanel)
        panel.step_by(offset)
