"""The Problems panel: validation results, filtered by scope and kind."""

from collections import Counter

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from annotator.drawing.overlay import Overlay
from annotator.editor.document.change import Change
from annotator.gui.core.main_window import MainWindow
from annotator.gui.diagram.plugin import get_diagram_editor
from annotator.gui.tasks.runner import Debouncer
from annotator.gui.validation.controller import ValidationController
from annotator.gui.validation.markers import ProblemMarkers
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.hit_list import HitList, HitRow
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.text import ElidedLabel, format_tooltip
from annotator.validation.fixes import get_fix
from annotator.validation.problem import SEVERITIES, Problem

TREEBANK, SENTENCE, NEW = "Whole treebank", "This sentence", "New since opening"
_REFRESH_DELAY_MS = 100
_SETTINGS = "file.project"
_SIGNS = {"error": "✕", "warning": "△", "info": "·"}


class ProblemsPanel(QWidget):
    def __init__(
        self, window: MainWindow, validation: ValidationController, problems: ProblemMarkers
    ) -> None:
        super().__init__()
        self._window, self._state = window, window.state
        self._validation, self._problems = validation, problems
        self.listed: list[tuple[int, Problem]] = []
        self.scope, self.kind = QComboBox(), QComboBox(minimumContentsLength=14)
        self.scope.addItems([TREEBANK, SENTENCE, NEW])
        self.kind.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.status_label = ElidedLabel(role="muted")
        self.language_button = create_button(
            "Set Language…",
            lambda: window.trigger_action(_SETTINGS),
            "flat",
            "Levels 4 and 5 need one",
        )
        self.fix_button = create_button(
            "Fix", self._apply_fix, tooltip_text="Apply the suggested fix"
        )
        self.run_button = create_button("", self._run_or_cancel)
        self.hits = HitList(lambda: len(window.state.view), detail_fraction=0.68)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        buttons = (self.language_button, self.fix_button, self.run_button)
        layout.addWidget(create_row(self.scope, self.kind, self.status_label, *buttons))
        layout.addWidget(self.hits, 1)
        self.setFocusProxy(self.hits)
        debouncer = Debouncer(self, _REFRESH_DELAY_MS, self.refresh_list)
        validation.changed.connect(lambda: None if debouncer.is_pending else debouncer.schedule())
        self._state.sentences_changed.connect(self._on_sentences_changed)
        self._state.view_replaced.connect(self._clear_list)
        self.scope.currentIndexChanged.connect(self.refresh_list)
        self.kind.activated.connect(self.refresh_list)
        self.hits.chosen.connect(self._go_to_problem)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._validation.is_complete and self._validation.progress is None:
            self._validation.validate_all()
        self.refresh_list()

    def _on_sentences_changed(self, change: Change) -> None:
        if change.is_structural:  # The listed indices are invalid now.
            self.refresh_list()

    def _clear_list(self) -> None:
        self.listed = []
        self.hits.set_rows(0, None)

    def refresh_list(self) -> None:
        if not self.isVisible():
            self._clear_list()
            return
        validation, scope = self._validation, self.scope.currentText()
        indices = [self._state.index] if scope == SENTENCE else validation.list_reported_indices()
        found = [
            (index, problem)
            for index in indices
            for report in [validation.get_report(index)]
            for problem in report.problems
            if scope != NEW or problem in report.new
        ]
        kind = self._update_kind_filter(
            Counter((problem.severity, problem.kind) for _, problem in found)
        )
        listed = [each for each in found if kind in (None, each[1].kind)]
        listed.sort(key=lambda each: SEVERITIES.index(each[1].severity))
        if listed != self.listed:
            current_row, scrolled = self.hits.row, self.hits.verticalScrollBar().value()
            self.listed = listed
            self.hits.set_rows(len(listed), self._build_row)
            self.hits.select_row(min(current_row, len(listed) - 1))
            self.hits.verticalScrollBar().setValue(scrolled)
        self.hits.placeholder = (
            "No problems" if validation.is_complete or scope != TREEBANK else "No problems so far"
        )
        self.hits.refresh_rows()
        self._update_status()

    def _update_kind_filter(self, counts: Counter[tuple[str, str]]) -> str | None:
        """Fill the kind filter with `counts`, and return the selected kind."""
        chosen: str | None = self.kind.currentData()
        if not self.kind.view().isVisible():
            self.kind.clear()
            self.kind.addItem(f"All kinds ({counts.total():,})")
            for (severity, kind), count in counts.most_common():
                self.kind.addItem(f"{_SIGNS[severity]} {kind} ({count:,})", kind)
            self.kind.setCurrentIndex(max(self.kind.findData(chosen), 0))
        return chosen if self.kind.currentIndex() else None

    def _update_status(self) -> None:
        progress, checker = self._validation.progress, self._validation.checker
        text = "" if checker is None else f"Level {checker.level}"
        if checker and checker.level > 3:
            text += f", language {checker.profile.language}"
        self.status_label.setText(text if progress is None else f"Validating… {progress:.0%}")
        self.status_label.setToolTip(format_tooltip(checker.level_warning if checker else ""))
        lacks_language = bool(checker and checker.level == 3 and not checker.profile.language)
        self.language_button.setVisible(lacks_language and self._can_open_settings())
        self.run_button.setText("Validate All" if progress is None else "Cancel")
        rules, current_row = self._state.document.settings.rules, self.hits.row
        self.fix_button.setEnabled(
            current_row >= 0 and bool(get_fix(self.listed[current_row][1], rules))
        )

    def _can_open_settings(self) -> bool:
        commands = self._window.commands
        return _SETTINGS in commands and commands.is_available(_SETTINGS)

    def _build_row(self, position: int) -> HitRow:
        index, problem = self.listed[position]
        is_new = problem in self._validation.get_report(index).new
        detail = f"{_SIGNS[problem.severity]} {'New: ' * is_new}{problem.message}"
        color = "muted" if problem.severity == "info" else problem.severity
        return HitRow(index, self._state.view[index], {problem.word or 0}, detail, color)

    def _go_to_problem(self, position: int) -> None:
        index, problem = self.listed[position]
        self._state.go_to(index)
        self._state.select_words(*filter(None, [problem.word]))
        get_diagram_editor(self._window).set_overlay("search", Overlay(highlighted=problem.related))
        self._update_status()

    def _apply_fix(self) -> None:
        position = self.hits.row
        problem = self.listed[position][1]
        self._go_to_problem(position)
        self._problems.apply_fix(problem)

    def _run_or_cancel(self) -> None:
        if self._validation.progress is None:
            self._validation.validate_all()
        else:
            self._validation.cancel_full_pass()
