"""The banners and dialogs that ask for the language or the model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDialog, QVBoxLayout

from annotator.gui.core.main_window import MainWindow
from annotator.gui.parsing.form_fields import ask_model_directory
from annotator.gui.parsing.session import ParserSession
from annotator.gui.widgets.banner import BannerChoices
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.text import create_label
from annotator.project.languages import get_language_name
from annotator.runtime.errors import InputError
lazy from annotator.gui.widgets.language_field import LanguageField

BANNER = "parser"
_PROBLEM_BANNER = "parser-model"

type Callback = Callable[[], object]


class LanguageDialog(QDialog):
    def __init__(self, window: MainWindow, language: str | None) -> None:
        super().__init__(window)
        self.setWindowTitle("Language")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(380)
        self.field = LanguageField()
        self.field.set_language(language)
        self.confirm = create_button("OK", self._accept_if_named, "primary")
        layout = QVBoxLayout(self)
        layout.addWidget(create_label("Which language is this treebank in?"))
        layout.addWidget(self.field)
        layout.addWidget(create_row(None, create_button("Cancel", self.reject), self.confirm))
        self.confirm.setDefault(True)

    def _accept_if_named(self) -> None:
        if self.field.language_code:
            self.accept()


class ModelPrompts(QObject):
    def __init__(
        self, window: MainWindow, session: ParserSession, describe_learning: Callable[[], str]
    ) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._describe_learning = describe_learning
        self._is_language_waived = False
        self._shown_problem = ""
        window.state.document_replaced.connect(self._reset_prompts)
        session.model_required.connect(self.prompt_for_model)
        session.changed.connect(self._show_problem)

    @property
    def needs_language(self) -> bool:
        """Whether a bundled model would parse a language that the user has not confirmed."""
        selection = self._session.selection
        return bool(
            selection
            and selection.model
            and selection.is_automatic
            and not (selection.language.is_declared or self._is_language_waived)
            and selection.language.code != "en"
        )

    def prompt_to_preannotate(self, preannotate: Callback) -> None:
        """Offer to call `preannotate`, asking first for whatever that needs."""
        session, language = self._session, self._session.language
        if session.selection is None or session.model is None:
            self.prompt_for_model(preannotate)
            return
        text = "Some sentences have no tree yet."
        other_language = "Another Language…", partial(self.ask_language, preannotate)
        choices: BannerChoices = [("Pre-annotate", preannotate)]
        if self.needs_language and language:
            name = get_language_name(language)
            text += f" The text looks like {name}."
            confirm = partial(self._declare_language, language, preannotate)
            choices = [(f"Pre-annotate as {name}", confirm), other_language]
        elif self.needs_language:
            text += " Which language is this?"
            choices = [
                ("Choose the Language…", other_language[1]),
                ("Pre-annotate Anyway", partial(self._waive_language, preannotate)),
            ]
        elif session.selection.is_automatic and not session.selection.language.is_declared:
            text += f" The text looks like {get_language_name(language)}." if language else ""
            choices = [*choices, other_language]
        else:
            text += " The parser can propose one for each."
        self._window.show_banner(BANNER, text, choices)

    def prompt_for_model(self, callback: Callback) -> None:
        selection = self._session.selection
        if selection is None or self._session.error:
            self._shown_problem = ""
            self._show_problem()
            return
        choices: BannerChoices = [
            ("Choose a Model…", partial(self.browse_for_model, callback)),
            ("Train…", partial(self._window.trigger_action, "parser.train")),
        ]
        text = f"There are no suggestions yet: {selection.absence_reason}."
        self._window.show_banner(BANNER, f"{text} {self._describe_learning()}", choices)

    def ask_language(self, callback: Callback | None = None) -> LanguageDialog:
        self._session.ensure_selection()
        dialog = LanguageDialog(self._window, self._session.language)
        dialog.accepted.connect(
            lambda: self._declare_language(dialog.field.language_code or "", callback)
        )
        dialog.open()
        return dialog

    def browse_for_model(self, callback: Callback | None = None) -> None:
        start = self._window.state.document.project.root or Path.home()
        directory = ask_model_directory(self._window, start)
        if directory and self.choose_model(directory) and callback:
            callback()

    def choose_model(self, choice: Path | str) -> bool:
        try:
            self._session.choose_model(choice)
        except InputError as error:
            self._window.show_banner(_PROBLEM_BANNER, str(error), kind="error")
            return False
        return True

    def _declare_language(self, language: str, callback: Callback | None) -> None:
        self._session.declare_language(language)
        if callback:
            callback()

    def _waive_language(self, callback: Callback) -> None:
        self._is_language_waived = True
        callback()

    def _reset_prompts(self) -> None:
        self._is_language_waived = False
        self._window.dismiss_banner(BANNER)

    def _show_problem(self) -> None:
        """Show why the model fails or does not suit the text, once per problem."""
        session, window = self._session, self._window
        warning = "; ".join(session.selection.warnings) if session.selection else ""
        problem = session.error or (warning and f"{warning[0].upper()}{warning[1:]}.")
        if problem == self._shown_problem:
            return
        self._shown_problem = problem
        browse = "Choose a Model…", self.browse_for_model
        # The files plugin reports unreadable settings.
        if not problem or window.state.document.project.settings_error:
            window.dismiss_banner(_PROBLEM_BANNER)
        elif session.error:
            window.dismiss_banner(BANNER)
            choices = [browse, ("Try Again", session.select_model)]
            window.show_banner(_PROBLEM_BANNER, problem, choices, "error")
        else:
            language = "Set the Language…", self.ask_language
            window.show_banner(_PROBLEM_BANNER, problem, [language, browse], "warning")
