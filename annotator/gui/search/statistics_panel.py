"""The Statistics panel: counts and charts. A click on a bar or a cell searches for its cases."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QScrollArea, QStackedWidget, QVBoxLayout, QWidget

from annotator.gui.core.main_window import MainWindow
from annotator.gui.search.cross_table import Cell, CrossTableView
from annotator.gui.search.export_dialog import prompt_for_export_path
from annotator.gui.tasks.calls import call_time_sliced
from annotator.gui.tasks.runner import Debouncer, Steps, TaskRunner
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.charts import BarChart
from annotator.gui.widgets.layout import create_column, create_row
from annotator.gui.widgets.text import ElidedLabel, create_label
from annotator.operations.search import IndexCache
from annotator.operations.stats import StatsOptions, compute_corpus_statistics
from annotator.search.features import get_feature_key
from annotator.search.lexer import quote_string
from annotator.search.statistics import TABLE_TITLES, Statistics

_MAX_BAR_COUNT = 100
_RECOUNT_DELAY_MS = 500
_FILES = "files"


class StatisticsPanel(QWidget):
    def __init__(
        self,
        window: MainWindow,
        get_cache: Callable[[], IndexCache],
        search_for: Callable[[str], object],
    ) -> None:
        super().__init__()
        self._window, self._get_cache, self._search_for = window, get_cache, search_for
        self.runner = TaskRunner(self)
        self.statistics: Statistics | None = None
        self.summary = ElidedLabel()
        self.summary.setText("Counting…")
        self.charts = {key: BarChart() for key in (*TABLE_TITLES, _FILES)}
        self._chart_columns = {}
        for key, chart in self.charts.items():
            chart.clicked.connect(partial(self._search_bar, key))
            area = QScrollArea(widgetResizable=True)
            area.setWidget(create_column(chart, None))
            title = create_label(TABLE_TITLES.get(key, "Words by file").upper(), "section")
            self._chart_columns[key] = create_column(title, area, spacing=4)
        self.cross_table = CrossTableView()
        self.cross_table.cell_chosen.connect(self._search_cell)
        pages = QStackedWidget()
        pages.addWidget(create_row(*self._chart_columns.values(), spacing=10))
        pages.addWidget(self.cross_table)
        self.page_choice = QComboBox()
        self.page_choice.addItems(["Charts", "Relations by UPOS"])
        self.page_choice.currentIndexChanged.connect(pages.setCurrentIndex)
        export_button = create_button("Export…", self._prompt_for_export, "flat")
        layout = QVBoxLayout(self)
        layout.addWidget(create_row(self.page_choice, self.summary, export_button))
        layout.addWidget(pages, 1)
        debouncer = Debouncer(self, _RECOUNT_DELAY_MS, self._start_counting)
        window.state.sentences_changed.connect(debouncer.schedule)
        window.state.view_replaced.connect(self._start_counting)

    def export_tables(self, path: Path) -> TaskRunner:
        steps = self._compute_statistics(StatsOptions(path, force=True))
        show_message = self._window.state.show_message
        return self._window.run_task(
            "Exporting…", steps, lambda _: show_message(f"Exported {path}")
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._start_counting()

    def _start_counting(self) -> None:
        if self.isVisible():
            self.runner.start(self._compute_statistics(StatsOptions()), self._show_statistics)

    def _compute_statistics(self, options: StatsOptions) -> Steps[Statistics]:
        corpus = yield from call_time_sliced(self._window.state.view.create_snapshot().get_corpus)
        cache = self._get_cache()
        return (yield from call_time_sliced(compute_corpus_statistics, corpus, options, cache))

    def _show_statistics(self, statistics: Statistics) -> None:
        self.statistics = statistics
        for key, counts in statistics.tables.items():
            self.charts[key].set_bars(counts.most_common(_MAX_BAR_COUNT))
        file_bars = [(name, word_count) for name, _, word_count in statistics.files]
        self.charts[_FILES].set_bars(file_bars[:_MAX_BAR_COUNT] if file_bars[1:] else [])
        self._chart_columns[_FILES].setVisible(len(file_bars) > 1)
        self.cross_table.set_table(statistics.relations_by_tag)
        self.summary.setText(_format_summary(statistics.totals))

    def _search_bar(self, key: str, value: str) -> None:
        name, _, feature_value = value.partition("=")
        clauses = {
            "relations": f"e: H -[{quote_string(value)}]-> X",
            "tags": f"X [upos={quote_string(value)}]",
            "features": f"X [{get_feature_key(name, 'feats')}={quote_string(feature_value)}]",
            "non_projective": f"e: H -[{quote_string(value)}]-> X; e.projective = no",
            _FILES: f'X [form<>"__0__"]; meta._filename = {quote_string(value)}',
        }
        self._search_for(f"pattern {{ {clauses[key]} }}")

    def _search_cell(self, cell: Cell) -> None:
        tests = (
            key if value is None else f"{key}={quote_string(value)}"
            for key, value in zip(("deprel", "upos"), cell, strict=True)
        )
        self._search_for(f"pattern {{ X [{', '.join(tests)}] }}")

    def _prompt_for_export(self) -> None:
        if path := prompt_for_export_path(self._window, "statistics", {"CSV (*.csv)": ".csv"}):
            self.export_tables(path)


def _format_summary(totals: dict[str, int]) -> str:
    arcs, sentences = totals["non_projective_arcs"], totals["non_projective_sentences"]
    return (
        f"Sentences: {totals['sentences']:,}    Words: {totals['words']:,}    "
        f"Forms: {totals['forms']:,}    Lemmas: {totals['lemmas']:,}    "
        f"Non-projective: {arcs:,} arcs ({arcs / max(totals['words'], 1):.2%}) "
        f"in {sentences:,} sentences ({sentences / max(totals['sentences'], 1):.1%})"
    )
