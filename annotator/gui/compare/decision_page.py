"""The current decision, with a key for each of its options."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from annotator.gui.compare.adjudication import Decision, Option
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.report_grid import ReportGrid
from annotator.gui.widgets.text import ElidedLabel, create_label, format_tooltip
from annotator.runtime.text import format_count

_MIN_ROW_COUNT = 4
_ALL_RESOLVED_TEXT = "Every difference between the annotators is decided."
_INTRODUCTION_TEXT = (
    "Adjudication makes a new file from this one and the other annotators'. "
    "It takes over what all agree on, and asks you about the rest."
)


class DecisionPage(QWidget):
    """Three columns, so that the page is low and leaves the height to the diagram."""

    def __init__(
        self,
        get_key_text: Callable[[str], str],
        go_to_next: Callable[[], object],
        start_adjudication: Callable[[], object],
    ) -> None:
        super().__init__()
        self._get_key_text = get_key_text
        self._options: dict[ReportGrid, list[Option]] = {}
        self.title = ElidedLabel(role="heading")
        self.hint = create_label(role="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.remaining_label = ElidedLabel(role="muted")
        self.answers = self._create_grid("Answers")
        self.sentence_answers = self._create_grid("Whole sentences")
        self._next_button = create_button("Next Undecided", go_to_next)
        self.start_button = create_button("Adjudicate…", start_adjudication)
        text_column = QVBoxLayout()
        text_column.setContentsMargins(12, 6, 8, 4)
        text_column.setSpacing(2)
        text_column.addWidget(self.title)
        text_column.addWidget(self.hint, 1)
        text_column.addWidget(
            create_row(self.start_button, self._next_button, self.remaining_label)
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(1)
        layout.addLayout(text_column, 8)
        layout.addWidget(self.answers, 7)
        layout.addWidget(self.sentence_answers, 5)

    @property
    def required_height(self) -> int:
        row_count = max(_MIN_ROW_COUNT, self.answers.rowCount(), self.sentence_answers.rowCount())
        return row_count * self.answers.verticalHeader().defaultSectionSize() + 4

    def show_decision(
        self, decision: Decision | None, remaining_count: int, is_adjudication: bool
    ) -> None:
        answers: dict[str, Option] = {}
        sentence_answers: dict[str, Option] = {}
        if decision:
            answers = {f"answer{n}": option for n, option in enumerate(decision.options, 1)}
            current = decision.current_option
            if current and current.text not in (option.text for option in decision.options):
                answers["answer0"] = current
            sentence_answers = {
                f"whole{n}": option._replace(text=f"All of {option.text}")
                for n, option in enumerate(decision.sentence_options, 1)
            }
            title, hint = decision.title, decision.hint
        elif remaining_count:
            title, hint = "Nothing to decide in this sentence", ""
        else:
            title = "Nothing to decide"
            hint = _ALL_RESOLVED_TEXT if is_adjudication else _INTRODUCTION_TEXT
        self._set_options(self.answers, answers)
        self._set_options(self.sentence_answers, sentence_answers)
        self.title.setText(title)
        self.hint.setText(hint)
        self.hint.setToolTip(format_tooltip(hint))
        remaining_text = f"{format_count(remaining_count, 'sentence')} to go"
        self.remaining_label.setText(remaining_text if remaining_count else "")
        self._next_button.setVisible(remaining_count > 0)
        self.start_button.setVisible(not (remaining_count or is_adjudication))

    def _create_grid(self, name: str) -> ReportGrid:
        grid = ReportGrid(name, padding=8)
        grid.horizontalHeader().hide()
        grid.horizontalHeader().setMinimumSectionSize(0)
        grid.cellClicked.connect(lambda row: self._options[grid][row].apply())
        return grid

    def _set_options(self, grid: ReportGrid, options: dict[str, Option]) -> None:
        """`options` is keyed by the name of the action that applies each."""
        self._options[grid] = list(options.values())
        rows = [
            (self._get_key_text(f"compare.{name}"), option.text, option.detail)
            for name, option in options.items()
        ]
        grid.clearSelection()
        grid.set_rows(("", "", ""), rows)
        grid.setVisible(bool(rows))
        bold = self.font()
        bold.setBold(True)
        for row in range(len(rows)):
            grid.get_cell(row, 0).setFont(bold)
            grid.get_cell(row, 0).setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        grid.fit_columns()
