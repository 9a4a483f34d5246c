"""The comparison commands that open a file dialog: add a source, export, adjudicate."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from annotator.formats.conllu.reader import SUFFIXES
from annotator.gui.compare import workers
from annotator.gui.compare.annotations import BANNER_KEY
from annotator.gui.compare.controller import CompareController
from annotator.gui.compare.sources import Source, SourceKind
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import get_start_directory
from annotator.gui.core.services import FileService
from annotator.gui.tasks.calls import call_in_process
from annotator.gui.tasks.runner import Steps
from annotator.gui.widgets.file_filters import TREEBANK_FILTER
from annotator.operations.comparison import NamedCorpus, has_several_annotators
from annotator.reports.report import ReportFormat

_REPORT_FILTERS: dict[str, ReportFormat] = {
    "Report with charts and trees (*.html)": "html",
    "Scores (*.csv)": "csv",
    "Words that differ (*.csv)": "differences",
    "Scores (*.json)": "json",
}
_DIALOG_TITLES = {
    SourceKind.ANNOTATOR: "Other Annotators' Files",
    SourceKind.GOLD: "A Gold File",
    SourceKind.PARSER: "A Parser's Output",
}


class CompareActions:
    def __init__(self, window: MainWindow, controller: CompareController) -> None:
        self._window, self._controller = window, controller
        self._annotations = controller.annotations

    def add_files(self, kind: SourceKind) -> None:
        start = str(get_start_directory(self._window))
        names, _ = QFileDialog.getOpenFileNames(
            self._window, _DIALOG_TITLES[kind], start, TREEBANK_FILTER
        )
        self._add_sources([Source(kind, (Path(name),)) for name in names])

    def add_directory(self) -> None:
        start = str(get_start_directory(self._window).parent)
        if name := QFileDialog.getExistingDirectory(
            self._window, "Another Annotator's Folder", start
        ):
            self._add_sources([Source(SourceKind.ANNOTATOR, (Path(name),))])

    def add_last_commit(self) -> None:
        paths = tuple(file.path for file in self._window.state.document.files if file.path)
        self._annotations.set_drawn(self._annotations.select_kinds(SourceKind.COMMIT))
        self._add_sources([Source(SourceKind.COMMIT, paths)])

    def export_report(self) -> None:
        proposal = str(get_start_directory(self._window) / "report")
        name, name_filter = QFileDialog.getSaveFileName(
            self._window, "Export Report", proposal, ";;".join(_REPORT_FILTERS)
        )
        if not name:
            return
        path, report_format = Path(name), _REPORT_FILTERS.get(name_filter, "html")
        suffix = path.suffix.lower()
        if not suffix:
            path = path.with_suffix(
                ".csv" if report_format == "differences" else f".{report_format}"
            )
            if path.exists():  # The dialog confirmed a different name.
                self._show_error(f"{path.name} already exists. Choose it by name to replace it.")
                return
        elif suffix in SUFFIXES:
            self._show_error(f"A report cannot have the suffix of a treebank, {suffix}.")
            return
        elif suffix in (".html", ".json") or report_format in ("html", "json"):
            report_format = "csv" if suffix == ".csv" else "json" if suffix == ".json" else "html"
        self._window.run_task("Writing the report…", self._write_report(report_format, path))

    def start_adjudication(self) -> None:
        """Adjudication reads the files on disk, so the document is saved first."""
        document = self._window.state.document
        if document.is_modified or document.path is None:
            files = self._window.services.require(FileService)
            choices = [("Save", lambda: files.save_document(self.start_adjudication))]
            text = "Adjudication reads the saved files. Save first."
            self._window.show_banner(BANNER_KEY, text, choices)
            return
        own = NamedCorpus(self._annotations.own_name, document.snapshot())
        is_team_file = has_several_annotators(own)
        if not is_team_file and not self._annotations.select_kinds(SourceKind.ANNOTATOR):
            self.add_files(SourceKind.ANNOTATOR)
        others = self._annotations.select_kinds(SourceKind.ANNOTATOR)
        if not others and not is_team_file:
            return
        sources = {other.name: other.source for other in others}
        if not self._annotations.is_adjudication:
            sources = {own.name: Source(SourceKind.ANNOTATOR, (document.path,))} | sources
        name, _ = QFileDialog.getSaveFileName(
            self._window,
            "New File for the Adjudicated Treebank",
            str(document.path.absolute().parent / "adjudicated.conllu"),
            TREEBANK_FILTER,
            options=QFileDialog.Option.DontConfirmOverwrite,  # The overwrite policy decides.
        )
        if name:
            path = Path(name) if Path(name).suffix else Path(f"{name}.conllu")
            self._window.run_task(
                "Merging what is agreed…",
                call_in_process(workers.adjudicate_sources, sources, path),
                lambda _: self._window.open_requested.emit([path]),
            )

    def _write_report(self, report_format: ReportFormat, path: Path) -> Steps[None]:
        request = yield from self._controller.metrics.build_request()
        yield from call_in_process(workers.export_report, request, report_format, path)
        choices = [("Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path)))]
        self._window.show_banner(BANNER_KEY, f"The report is in {path.name}.", choices)

    def _add_sources(self, sources: Sequence[Source]) -> None:
        if sources:
            self._window.dismiss_banner(BANNER_KEY)
            self._annotations.add_sources(*sources)
            self._window.show_panel("compare")

    def _show_error(self, message: str) -> None:
        self._window.show_banner(BANNER_KEY, message, kind="error")
