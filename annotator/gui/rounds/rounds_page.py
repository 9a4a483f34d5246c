"""Each round's agreement, each annotator's progress and the commonest disagreements."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from annotator.drawing.overlay import Overlay
from annotator.editor.document.keys import SentenceKey
from annotator.gui.core.main_window import MainWindow
from annotator.gui.diagram.plugin import get_diagram_editor
from annotator.gui.rounds.controller import RoundController
from annotator.gui.tasks.calls import call_in_process
from annotator.gui.tasks.runner import TaskRunner
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.report_grid import ReportGrid
from annotator.gui.widgets.text import ElidedLabel
from annotator.operations.progress import Disagreement, RoundProgress, measure_progress
from annotator.reports.tables import Table
from annotator.runtime.errors import InputError
from annotator.runtime.text import format_count
from annotator.scoring.projection import project_annotation
from annotator.treebank.sentence import Sentence

_INTRODUCTION = "A round gives each annotator a file, and collects their work into this one."


class RoundsPage(QWidget):
    def __init__(
        self,
        window: MainWindow,
        controller: RoundController,
        grade_directory: Callable[[Path], object],
    ) -> None:
        super().__init__()
        self._window, self._state = window, window.state
        self._controller, self._grade_directory = controller, grade_directory
        self._results: list[RoundProgress] = []
        self._keys: Sequence[SentenceKey] = ()
        self._filter_name: str | None = None
        self._versions: dict[SentenceKey | None, tuple[dict[str, Sentence], int]] = {}
        """For the selected disagreement: each sentence's versions, and the word."""
        self._is_previewing = False
        self.runner = TaskRunner(self)
        self.rounds = ReportGrid("Rounds", padding=2)
        self.annotators = ReportGrid("Annotators", padding=2)
        self.disagreements = ReportGrid("Commonest disagreements", padding=2)
        self.rounds.itemSelectionChanged.connect(self._show_selected_round)
        self.annotators.cellClicked.connect(self._show_annotator_sentences)
        self.disagreements.cellClicked.connect(self._show_disagreement_sentences)
        self.collect_button = create_button("Collect", self._collect_selected_round, "primary")
        self.message = ElidedLabel(role="muted")
        splitter = QSplitter()
        for grid in (self.rounds, self.annotators, self.disagreements):
            splitter.addWidget(grid)
        splitter.setSizes([380, 340, 280])
        buttons = (
            self.collect_button,
            create_button("New Round…", controller.start_round),
            create_button("Refresh", self.refresh, tooltip_text="Read the annotators' files again"),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(splitter, 1)
        layout.addWidget(create_row(*buttons, self.message, margin=5))
        controller.rounds_changed.connect(self.refresh)
        self._state.document_replaced.connect(self._on_document_replaced)
        self._state.current_changed.connect(self._update_preview)
        self._set_results((), [])

    @property
    def _selected(self) -> RoundProgress | None:
        return self._results[self.rounds.currentRow()] if self._results else None

    def refresh(self) -> None:
        document = self._state.document
        if self.isVisible() and document.path:
            self.message.setText("Reading the annotators' files…")
            steps = call_in_process(measure_progress, document.snapshot())
            self.runner.start(
                steps, partial(self._set_results, document.copy_keys()), self._show_error
            )

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._versions = {}
        self._update_preview()

    def _update_preview(self) -> None:
        """Show the annotators' trees, which the master does not have before they are collected."""
        editor = get_diagram_editor(self._window)
        versions, word = self._versions.get(self._state.key, ({}, 0))
        if versions:
            (name, first), *others = versions.items()
            compared = [(other, project_annotation([first], [tree])[0]) for other, tree in others]
            overlay = Overlay(compared=tuple(compared), name=name, highlighted=[word])
            editor.show_preview(first, f"As annotated by {', '.join(versions)}", overlay)
        elif self._is_previewing:
            editor.end_preview()
        self._is_previewing = bool(versions)

    def _on_document_replaced(self) -> None:
        self.runner.cancel()
        self._remove_filter()
        self._set_results((), [])
        self.refresh()

    def _show_error(self, error: InputError) -> None:
        self.message.setText(str(error))

    def _set_results(self, keys: Sequence[SentenceKey], results: list[RoundProgress]) -> None:
        is_same_list = len(results) == len(self._results)
        row = self.rounds.currentRow() if is_same_list else len(results) - 1
        self._keys, self._results = keys, results
        names = list(dict.fromkeys(name for result in results for name in result.metrics))
        names.sort(key=lambda name: name != "LAS")
        rows = [
            (
                result.round.name,
                _format_fraction(
                    sum(annotator.finished_count for annotator in result.annotators),
                    sum(annotator.assigned_count for annotator in result.annotators),
                ),
                *map(result.metrics.get, names),
            )
            for result in results
        ]
        with QSignalBlocker(self.rounds):
            self.rounds.set_rows(("Round", "Finished", *names), rows)
            self.rounds.setCurrentCell(row, 0)
        self._show_selected_round()

    def _show_selected_round(self) -> None:
        result = self._selected
        is_exercise = result is not None and result.round.is_exercise
        self.collect_button.setVisible(result is not None)
        self.collect_button.setText("Grade" if is_exercise else "Collect")
        rows = [
            (
                annotator.name,
                _format_fraction(annotator.finished_count, annotator.assigned_count),
                None if is_exercise else annotator.uncollected_count,
                annotator.las,
            )
            for annotator in (result.annotators if result else ())
        ]
        header = "Student" if is_exercise else "Annotator", "Finished", "To collect", "LAS"
        self.annotators.set_rows(*Table("", header, rows).drop_empty_columns()[1:])
        self.disagreements.set_rows(
            ("Disagreement", "Words"),
            [
                (_format_disagreement(disagreement), len(disagreement.locations))
                for disagreement in (result.disagreements if result else ())
            ],
        )
        self.disagreements.setVisible(bool(result and result.disagreements))
        self.message.setText(_describe_round(result) if result else _INTRODUCTION)

    def _collect_selected_round(self) -> None:
        self._remove_filter()
        if result := self._selected:
            run = (
                self._grade_directory
                if result.round.is_exercise
                else self._controller.collect_round
            )
            run(result.round.directory)

    def _show_annotator_sentences(self, row: int) -> None:
        if result := self._selected:
            annotator = result.annotators[row]
            locations = ((index, None) for index in annotator.master_indices)
            self._show_sentences(f"{annotator.name}, {result.round.name}", locations)

    def _show_disagreement_sentences(self, row: int) -> None:
        if result := self._selected:
            disagreement = result.disagreements[row]
            self._show_sentences(_format_disagreement(disagreement), disagreement.locations)
            self._versions = {
                self._keys[index]: (result.versions.get(index, {}), word)
                for index, word in reversed(disagreement.locations)
            }
            self._update_preview()

    def _show_sentences(self, title: str, locations: Iterable[tuple[int, int | None]]) -> None:
        """Filter the sentence list to `locations`, and go to the first."""
        document = self._state.document
        words = {self._keys[index]: word for index, word in reversed(list(locations))}
        self._remove_filter()
        self._filter_name = f"Team: {title}"
        sentence_filter = self._window.sentence_filter
        sentence_filter.add_filter(self._filter_name, lambda i, _: document.get_key(i) in words)
        sentence_filter.set_criteria(self._filter_name)
        if words:
            self._state.go_to(document.get_nearest_index(min(words)), words[min(words)])

    def _remove_filter(self) -> None:
        self._versions = {}
        self._update_preview()
        if self._filter_name:
            self._window.sentence_filter.remove_filter(self._filter_name)
            self._filter_name = None


def _format_fraction(count: int, total: int) -> str:
    return f"{count:,} of {total:,}"


def _format_disagreement(disagreement: Disagreement) -> str:
    column, first, second = disagreement.difference
    if column == "HEAD":
        return f"the head of {first}"
    return f"{first} / {second}" if column == "DEPREL" else f"{column}: {first} / {second}"


def _describe_round(result: RoundProgress) -> str:
    parts = [*result.warnings, f"Started on {result.round.created[:10]}."]
    if result.shared_count:
        parts.append(f"Agreement on {format_count(result.shared_count, 'shared sentence')}.")
    return " ".join(parts)
