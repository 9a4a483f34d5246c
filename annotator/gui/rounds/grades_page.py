"""A class's grades and commonest mistakes. The open treebank is the gold file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QSplitter, QVBoxLayout, QWidget

from annotator.editor.document.view import ViewSnapshot
from annotator.formats.conllu.reader import SUFFIXES
from annotator.gui.core.main_window import MainWindow
from annotator.gui.rounds.controller import BANNER_KEY, open_in_desktop
from annotator.gui.tasks.calls import call_in_process
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.report_grid import ReportGrid
from annotator.gui.widgets.text import ElidedLabel, format_tooltip
from annotator.operations.comparison import NamedCorpus
from annotator.operations.grade import GradeOptions, grade_students
from annotator.reports.grades import GradeReport, build_grades_table, build_mistake_tables
from annotator.teamwork.grading import TRANSITION

_INTRODUCTION = "Open the file with the answers, then grade the folder with the students' files."


class GradesPage(QWidget):
    def __init__(self, window: MainWindow, show_page: Callable[[], object]) -> None:
        super().__init__()
        self._window, self._state, self._show_page = window, window.state, show_page
        self.report: GradeReport | None = None
        self._options: GradeOptions | None = None
        self._snapshot: ViewSnapshot | None = None
        self.grades = ReportGrid("Grades", padding=2)
        self.mistakes = ReportGrid("Commonest mistakes", padding=2)
        self.mistakes.horizontalHeader().setMaximumSectionSize(150)
        self.mistakes.cellClicked.connect(self._go_to_mistake)
        self.csv_button = create_button("Save the Grade Book…", self._export_csv)
        self.feedback_button = create_button("Write Feedback…", self._export_feedback)
        self.message = ElidedLabel(role="muted")
        splitter = QSplitter()
        splitter.addWidget(self.grades)
        splitter.addWidget(self.mistakes)
        splitter.setSizes([460, 540])
        grade_button = create_button(
            "Grade a Folder…", partial(window.trigger_action, "team.grade")
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(splitter, 1)
        buttons = grade_button, self.csv_button, self.feedback_button
        layout.addWidget(create_row(*buttons, self.message, margin=5))
        self._state.document_replaced.connect(self._clear_report)
        self._clear_report()

    def grade_directory(self, directory: Path | None) -> None:
        if directory:
            self._run_grading("Grading…", GradeOptions([directory]))

    def _run_grading(self, text: str, options: GradeOptions, output: Path | None = None) -> None:
        document, snapshot = self._state.document, self._state.view.create_snapshot()

        def show_result(report: GradeReport) -> None:
            if self._state.document is document:
                self._options, self._snapshot = GradeOptions(options.student_paths), snapshot
                self._set_report(report)
            if output:
                choices = [("Open", partial(open_in_desktop, output))]
                self._window.show_banner(BANNER_KEY, f"Written to {output.name}.", choices)

        gold = NamedCorpus(document.title, document.snapshot(), document.path)
        self._window.run_task(text, call_in_process(grade_students, gold, options), show_result)

    def _set_report(self, report: GradeReport) -> None:
        self.report = report
        self.grades.set_rows(*build_grades_table(report)[1:])
        _, header, rows = build_mistake_tables(report)[0]
        self.mistakes.set_rows(("Commonest mistakes", *header[2:]), [row[1:] for row in rows])
        self.message.setText(" ".join(report.notes) or "Missing work counts as wrong.")
        self.message.setToolTip(format_tooltip("\n".join(report.notes)))
        self._update_buttons()
        self._show_page()

    def _clear_report(self) -> None:
        self.report = self._options = self._snapshot = None
        self.grades.set_rows((), [])
        self.mistakes.set_rows((), [])
        self.message.setText(_INTRODUCTION)
        self._update_buttons()

    def _update_buttons(self) -> None:
        self.csv_button.setVisible(self.report is not None)
        self.feedback_button.setVisible(self.report is not None)

    def _go_to_mistake(self, row: int) -> None:
        if self.report and self._snapshot:
            mistake = self.report.common_mistakes[row].mistake
            word = None if mistake.column == TRANSITION else mistake.word
            self._state.go_to(self._snapshot.get_nearest_index(mistake.sentence_index), word)

    def _export_csv(self) -> None:
        if self._options is None:
            return
        directory = self._options.student_paths[0]
        proposal = str(directory.parent / f"{directory.name} grades.csv")
        name, _ = QFileDialog.getSaveFileName(self, "Save the Grade Book", proposal, "CSV (*.csv)")
        if name:
            # The dialog confirmed any overwrite of `name`, but not of a name with another suffix.
            is_confirmed = Path(name).suffix.lower() not in ("", *SUFFIXES)
            path = Path(name if is_confirmed else f"{name}.csv")
            options = replace(self._options, csv_path=path, force=is_confirmed)
            self._run_grading("Writing the grade book…", options, path)

    def _export_feedback(self) -> None:
        if self._options is None:
            return
        directory = self._options.student_paths[0]
        title = "Where to Put the Feedback Folder"
        if name := QFileDialog.getExistingDirectory(self, title, str(directory.parent)):
            path = Path(name, f"{directory.name} feedback")
            options = replace(self._options, feedback_directory=path)
            self._run_grading("Writing feedback…", options, path)
