"""Translates mouse events on the diagram into arc drags and edit requests."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from annotator.drawing.hit_testing import EdgeHit, Hit, NodeHit
from annotator.drawing.model import CAPTION_ROW, ROOT
from annotator.gui.core.editor_state import EditorState
from annotator.gui.diagram.arc_drag import ArcDrag, changes_manual_head, get_manual_heads
from annotator.gui.diagram.editing_view import EditingView

_SCROLL_ZONE = 44
_SCROLL_SPEED = 0.45  # Pixels per frame, per pixel of pointer depth in the scroll zone.
_EXTEND_MODIFIERS = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class MouseHandler(QObject):
    """A press on a word or an arc becomes a drag if the pointer moves, and a click otherwise.

    A click on a word starts an arc that a second click completes. Two clicks may be meant only as
    two selections, so they never change a manual head. That requires a drag, or a repeated click on
    the first word.
    """

    node_clicked = Signal(str, bool)
    """A node ID (empty for the background), and whether to extend the selection."""
    drag_started = Signal(object)
    drag_completed = Signal(object)
    cell_opened = Signal(str, str)
    """A node ID and a column name."""
    edge_opened = Signal(object)
    manual_arc_skipped = Signal()
    """A second click selected its word instead of changing a manual head."""

    def __init__(self, view: EditingView, state: EditorState) -> None:
        super().__init__(view)
        self._state = state
        self._clicked: str | None = None  # The last clicked node, until any other input.
        self._tentative = False
        self.head_first = False
        self.clicks_attach = True
        self._view = view
        self._pressed: Hit | None = None
        self._pressed_at = QPointF()
        self._position = QPointF()
        self._drag: ArcDrag | None = None
        self._dragging = False
        self._scroll_timer = QTimer(self, interval=16)
        self._scroll_timer.timeout.connect(self._scroll_at_edge)
        view.viewport().installEventFilter(self)
        view.view_moved.connect(self._update_drag)

    @property
    def is_active(self) -> bool:
        return self._drag is not None

    def cancel_drag(self) -> None:
        self._pressed, self._clicked, self._dragging = None, None, False
        self._scroll_timer.stop()
        if self._drag is not None:
            self._drag = None
            self._view.show_drag(None)

    def cancel_click(self) -> None:
        """Cancel an arc started by a click. A drag in progress continues."""
        self._clicked = None
        if self._drag is not None and not self._dragging:
            self.cancel_drag()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave and not self._dragging:
            self._scroll_timer.stop()
        if not isinstance(event, QMouseEvent) or self._view.banner:
            return False
        self._position = event.position()
        if event.type() == QEvent.Type.MouseMove:
            return self._on_move(event)
        if event.button() != Qt.MouseButton.LeftButton:
            if event.button() == Qt.MouseButton.RightButton:
                self.cancel_drag()
            return False
        if event.type() == QEvent.Type.MouseButtonPress:
            return self._on_press(event)
        if event.type() == QEvent.Type.MouseButtonDblClick:
            return self._on_double_click(event)
        return self._on_release(event)

    def _on_press(self, event: QMouseEvent) -> bool:
        self._view.setFocus()
        hit = self._view.find_hit_at(self._position)
        extend = bool(event.modifiers() & _EXTEND_MODIFIERS)
        if self._drag is not None and not extend and self._is_second_click(hit):
            self._dragging = True  # The release completes it, so the target can still change.
            self._update_drag()
            return True
        had_drag, clicked = self._drag is not None, self._clicked
        self.cancel_drag()
        self._pressed, self._pressed_at, self._clicked = hit, self._position, clicked
        if hit is None and not had_drag:
            self.node_clicked.emit("", False)
        return hit is not None

    def _is_second_click(self, hit: Hit | None) -> bool:
        """Return whether a click on `hit` completes the arc. Unlike a drag, it does not snap."""
        assert self._drag is not None
        drag, sentence = self._view.snap_drag(self._drag, self._position), self._state.sentence
        if sentence is None or drag.target is None:
            return False
        if self._tentative and changes_manual_head(sentence, drag):
            return False
        return drag.target == ROOT or isinstance(hit, NodeHit)

    def _on_move(self, event: QMouseEvent) -> bool:
        if self._pressed is not None and event.buttons() & Qt.MouseButton.LeftButton:
            moved = (self._position - self._pressed_at).manhattanLength()
            if moved >= QApplication.startDragDistance():
                shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
                self._start_drag(self._pressed, enhanced=shifted, dragging=True)
        if self._drag is None:
            self._update_cursor()
            return False
        self._update_drag()
        if not self._scroll_timer.isActive():
            self._scroll_timer.start()
        return True

    def _on_release(self, event: QMouseEvent) -> bool:
        pressed, self._pressed = self._pressed, None
        if self._drag is not None and self._dragging:
            drag = self._view.snap_drag(self._drag, self._position)
            self.cancel_drag()
            if drag.target is not None and not drag.is_unchanged():
                self.drag_completed.emit(drag)
        elif isinstance(pressed, EdgeHit):
            self.node_clicked.emit(pressed.placed.edge.dependent, False)
            if pressed.part == "label" and self._is_editable(pressed):
                self.edge_opened.emit(pressed.placed.edge)
        elif pressed is not None:
            extend, clicked = bool(event.modifiers() & _EXTEND_MODIFIERS), self._clicked
            self.node_clicked.emit(pressed.placed.node.id, extend)
            if pressed.part == "handle" and not extend:
                self._start_drag(pressed, enhanced=False, dragging=False)
            elif pressed.part == "form" and self.clicks_attach and not extend:
                self._click_word(pressed, clicked)
        return False

    def _click_word(self, hit: NodeHit, clicked_before: str | None) -> None:
        node, sentence = hit.placed.node.id, self._state.sentence
        if sentence is None:
            return
        protected_nodes = {str(word) for word in get_manual_heads(sentence)}
        is_protected = (
            len(protected_nodes) == len(sentence.words)
            if self.head_first
            else node in protected_nodes
        )
        if node == clicked_before or (node.isdecimal() and not is_protected):
            self._start_drag(hit, enhanced=False, dragging=False, tentative=node != clicked_before)
        elif clicked_before is not None:
            self.manual_arc_skipped.emit()
        self._clicked = node

    def _on_double_click(self, event: QMouseEvent) -> bool:
        hit = self._view.find_hit_at(self._position)
        if not isinstance(hit, NodeHit) or hit.part in ("handle", "id", CAPTION_ROW):
            return self._on_press(event)
        self.cancel_drag()
        self.cell_opened.emit(hit.placed.node.id, hit.part)
        return True

    def _start_drag(
        self, hit: Hit, enhanced: bool, dragging: bool, tentative: bool = False
    ) -> None:
        self._pressed = None
        if isinstance(hit, EdgeHit):
            if not self._is_editable(hit):
                return
            drag = ArcDrag.from_edge(hit.placed.edge, by_arrow=hit.part == "arrow")
        else:
            node = hit.placed.node.id
            enhanced = enhanced or hit.part == "handle" or not node.isdecimal()
            drag = ArcDrag(node, targets_head=not self.head_first, enhanced=enhanced)
        self.drag_started.emit(drag)
        self._drag, self._dragging, self._tentative = drag, dragging, tentative
        self._update_drag()

    def _is_editable(self, hit: EdgeHit) -> bool:
        """Return False for edges below the words in a comparison, which are other annotators'."""
        return not (hit.placed.edge.below and self._view.diagram.model.annotators)

    def _update_drag(self) -> None:
        if self._drag is None:
            return
        drag = self._view.snap_drag(self._drag, self._position)
        if not self._dragging and not self._is_second_click(self._view.find_hit_at(self._position)):
            drag = replace(drag, target=None)
        self._view.show_drag(drag)

    def _scroll_at_edge(self) -> None:
        size, drag = self._view.viewport().size(), self._view.drag
        on_root_marker = drag is not None and drag.target == ROOT
        x = _get_scroll_depth(self._position.x(), size.width())
        y = 0 if on_root_marker else _get_scroll_depth(self._position.y(), size.height())
        if (x or y) and self._view.find_text_word(self._position) is None:
            self._view.scroll_by(QPointF(x, y) * _SCROLL_SPEED)
        else:
            self._scroll_timer.stop()

    def _update_cursor(self) -> None:
        hit, cursor = self._view.find_hit_at(self._position), Qt.CursorShape
        shape = cursor.ArrowCursor if hit is None else cursor.PointingHandCursor
        if isinstance(hit, EdgeHit) and hit.part != "label":
            shape = cursor.OpenHandCursor
        self._view.viewport().setCursor(shape)


def _get_scroll_depth(position: float, length: int) -> float:
    """Return how far `position` is inside a scroll zone: negative at 0, positive at `length`."""
    depth = min(0, position - _SCROLL_ZONE) + max(0, position - length + _SCROLL_ZONE)
    return max(-3 * _SCROLL_ZONE, min(3 * _SCROLL_ZONE, depth))
