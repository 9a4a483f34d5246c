"""A list of locations in the treebank, each shown as a snippet with highlighted words."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from PySide6.QtCore import QAbstractTableModel, QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QPainter,
    QPaintEvent,
    QTextCharFormat,
    QTextLayout,
    QTextOption,
)
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from annotator.drawing.text import is_right_to_left
from annotator.gui.core.theme import get_colors
from annotator.gui.widgets.models import NO_PARENT, ModelIndex
from annotator.gui.widgets.text import format_tooltip
from annotator.search.snippets import Segments, build_snippet
from annotator.treebank.sentence import Sentence

_Role = Qt.ItemDataRole
NUMBER, CONTEXT, DETAIL = range(3)
_MAX_CACHED_ROWS = 200
_MAX_TEXT_LENGTH = 600


@dataclass(frozen=True)
class HitRow:
    index: int
    """The index of the sentence in the document."""
    sentence: Sentence
    words: Collection[int]
    detail: str = ""
    color: str = "muted"
    """The color of `detail`: a field name of `ThemeColors`."""
    is_checked: bool | None = None
    """None gives the row no check box."""
    is_faded: bool = False
    """True for a row that is stale or resolved."""


def get_utf16_length(text: str) -> int:
    """Return the length of `text` in UTF-16 code units, which Qt's offsets count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class _HitModel(QAbstractTableModel):
    """Builds rows lazily, as they become visible, so `count` can be in the millions."""

    toggled = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self.row_factory: Callable[[int], HitRow] | None = None
        self.cached_rows: dict[int, HitRow] = {}

    def get_row(self, row: int) -> HitRow:
        assert self.row_factory is not None
        if row not in self.cached_rows:
            if len(self.cached_rows) > _MAX_CACHED_ROWS:
                self.cached_rows.clear()
            self.cached_rows[row] = self.row_factory(row)
        return self.cached_rows[row]

    def rowCount(self, parent: ModelIndex = NO_PARENT) -> int:
        return self.count

    def columnCount(self, parent: ModelIndex = NO_PARENT) -> int:
        return 3

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        flag = Qt.ItemFlag
        return flag.ItemIsEnabled | flag.ItemIsSelectable | flag.ItemIsUserCheckable

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> object:
        line, column = self.get_row(index.row()), index.column()
        if role == _Role.DisplayRole and column != CONTEXT:
            return str(line.index + 1) if column == NUMBER else line.detail
        if role == _Role.ToolTipRole:
            return format_tooltip(
                (line.sentence.sent_id or "", line.sentence.text, line.detail)[column]
            )
        if role == _Role.AccessibleTextRole and column == CONTEXT:
            return line.sentence.text
        if role == _Role.ForegroundRole:
            return QColor(getattr(get_colors(), line.color if column == DETAIL else "muted"))
        if role == _Role.CheckStateRole and column == NUMBER and line.is_checked is not None:
            return Qt.CheckState.Checked if line.is_checked else Qt.CheckState.Unchecked
        return None

    def setData(self, index: ModelIndex, value: object, role: int = _Role.EditRole) -> bool:
        self.toggled.emit(index.row())
        return True


class _SnippetDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, _HitModel)
        line, area = model.get_row(index.row()), option.rect.adjusted(4, 0, -8, 0)
        prefix_length = area.width() // (3 * option.fontMetrics.averageCharWidth())
        segments = build_snippet(line.sentence, line.words, prefix_length)
        is_rtl = is_right_to_left(line.sentence.forms)
        layout = _layout_snippet(segments, option.font, is_rtl, area.width())
        text_line = layout.lineAt(0)
        left = area.right() - text_line.naturalTextWidth() if is_rtl else area.left()
        painter.save()
        painter.setClipRect(option.rect)
        painter.setPen(QColor(get_colors().text))
        painter.setOpacity(0.45 if line.is_faded else 1)
        layout.draw(painter, QPointF(left, area.center().y() + 1 - text_line.height() / 2))
        painter.restore()


def _layout_snippet(segments: Segments, font: QFont, is_rtl: bool, width: int) -> QTextLayout:
    """Lay out one line of text, elided if it is wider than `width`."""
    marked = QTextCharFormat()
    marked.setFontWeight(QFont.Weight.Bold)
    marked.setForeground(QColor(get_colors().accent))
    text, ranges = "", []
    for segment, is_marked in segments:
        if is_marked:
            span = QTextLayout.FormatRange()
            span.start, span.length, span.format = (
                get_utf16_length(text),
                get_utf16_length(segment),
                marked,
            )
            ranges.append(span)
        text += segment
    option = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
    option.setWrapMode(QTextOption.WrapMode.WrapAnywhere)
    if is_rtl:
        option.setTextDirection(Qt.LayoutDirection.RightToLeft)

    def layout_first_line(shown: str, line_width: int) -> QTextLayout:
        layout = QTextLayout(shown, font)
        layout.setTextOption(option)
        layout.setFormats(ranges)
        layout.beginLayout()
        layout.createLine().setLineWidth(line_width)
        layout.endLayout()
        return layout

    # A QTextLine points into its layout, which must therefore outlive it.
    trial = layout_first_line(text[:_MAX_TEXT_LENGTH], width - font.pointSize())
    fitting = trial.lineAt(0).textLength()
    return layout_first_line(
        text if fitting >= len(text) else text[:fitting].rstrip() + "…", 2 * width
    )


class HitList(QTableView):
    """A click leaves the keyboard focus on the diagram; Tab moves it here."""

    chosen = Signal(int)

    def __init__(self, get_sentence_count: Callable[[], int], detail_fraction: float = 0.0) -> None:
        super().__init__()
        self._get_sentence_count = get_sentence_count
        self.hit_model = _HitModel()
        self.hit_model.setParent(self)
        self.toggled = self.hit_model.toggled
        self.placeholder = ""
        self._detail_fraction = detail_fraction
        self.setModel(self.hit_model)
        self.setItemDelegateForColumn(CONTEXT, _SnippetDelegate(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.horizontalHeader().hide()
        self.horizontalHeader().setMinimumSectionSize(0)
        self.horizontalHeader().setSectionResizeMode(CONTEXT, QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.clicked.connect(lambda index: self.chosen.emit(index.row()))

    @property
    def row(self) -> int:
        """The current row; -1 for none."""
        return self.currentIndex().row()

    def set_rows(
        self,
        count: int,
        row_factory: Callable[[int], HitRow] | None,
        detail_fraction: float | None = None,
    ) -> None:
        self.hit_model.beginResetModel()
        self.hit_model.count, self.hit_model.row_factory = count, row_factory
        self.hit_model.cached_rows = {}
        self.hit_model.endResetModel()
        if detail_fraction is not None:
            self._detail_fraction = detail_fraction
        self._fit_columns()

    def refresh_rows(self) -> None:
        """Rebuild the visible rows, keeping the scroll position."""
        self.hit_model.cached_rows.clear()
        self.viewport().update()

    def select_row(self, row: int) -> None:
        """Make `row` current without emitting `chosen`."""
        self.blockSignals(True)
        self.setCurrentIndex(self.hit_model.index(row, NUMBER))
        self.blockSignals(False)

    def step_row(self, offset: int) -> bool:
        """Choose the next or previous row, wrapping around. Return False if there is none."""
        if count := self.hit_model.count:
            self.select_row(
                (self.row + offset) % count if self.row >= 0 or offset > 0 else count - 1
            )
            self.chosen.emit(self.row)
        return bool(count)

    def currentChanged(self, current: ModelIndex, previous: ModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self.hasFocus():
            self.chosen.emit(current.row())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_columns()
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.hit_model.count:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(get_colors().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(
                    self.viewport().rect().adjusted(16, 0, -16, 0), flags, self.placeholder
                )

    def _fit_columns(self) -> None:
        digits = len(str(self._get_sentence_count()))
        has_boxes = self.hit_model.count and self.hit_model.get_row(0).is_checked is not None
        self.setColumnWidth(
            NUMBER, self.fontMetrics().horizontalAdvance("0" * digits) + (38 if has_boxes else 16)
        )
        self.setColumnWidth(DETAIL, round(self.viewport().width() * self._detail_fraction))
