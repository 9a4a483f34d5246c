"""Keyboard selection of a head through key hints drawn on the words."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent

from annotator.drawing.highlights import MIN_HEAD_PROBABILITY
from annotator.drawing.model import ROOT
from annotator.gui.diagram.arc_drag import ArcDrag
from annotator.gui.diagram.editing_view import EditingView
from annotator.gui.widgets.keyboard import get_latin_key

ROOT_KEY = "r"
_KEYS = "asdfghjklqwetyuiopzxcvbnm"
_COMMAND_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier


def generate_hint_codes(count: int) -> list[str]:
    """Return `count` codes, shortest first. They are prefix-free, so input needs no timeout."""
    codes = list(_KEYS)
    while len(codes) < count:
        shortest = len(codes[0])
        prefix = next(code for code in reversed(codes) if len(code) == shortest)
        codes.remove(prefix)
        codes += (prefix + key for key in _KEYS)
    return codes[:count]


def assign_hints(nodes: Sequence[str], anchor: str, likely: Sequence[str] = ()) -> dict[str, str]:
    """Return a code for each node. In a short sentence the codes follow the keyboard's rows.

    In a long sentence, the one-letter codes go to the `likely` heads and the nodes near `anchor`.
    """
    if len(nodes) > len(_KEYS):
        positions = {node: position for position, node in enumerate(nodes)}
        nodes = sorted(
            nodes, key=lambda n: (n not in likely, abs(positions[n] - positions[anchor]))
        )
    return dict(zip(nodes, generate_hint_codes(len(nodes)), strict=True))


class HintHandler(QObject):
    """Consumes every unmodified key while active. Non-Latin layouts use the physical keys."""

    drag_completed = Signal(object)

    def __init__(self, view: EditingView) -> None:
        super().__init__(view)
        self._view = view
        self._drag: ArcDrag | None = None
        self._codes: dict[str, str] = {}
        self._typed = ""
        view.installEventFilter(self)

    @property
    def is_active(self) -> bool:
        return self._drag is not None

    def show_hints(self, drag: ArcDrag) -> None:
        likely = [
            node
            for node, probability in self._view.head_probabilities.items()
            if probability >= MIN_HEAD_PROBABILITY
        ]
        codes = assign_hints(list(self._view.diagram.nodes), drag.anchor, likely) | {ROOT: ROOT_KEY}
        self._codes = {node: code for node, code in codes.items() if drag.accepts_target(node)}
        self._drag, self._typed = drag, ""
        self._update_view()

    def hide_hints(self) -> None:
        if self._drag is not None:
            self._drag, self._view.hints = None, {}
            self._view.show_drag(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            not isinstance(event, QKeyEvent)
            or self._drag is None
            or event.modifiers() & _COMMAND_MODIFIERS
        ):
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
        elif event.type() == QEvent.Type.KeyPress:
            self._handle_key(self._drag, event.key(), get_latin_key(event).lower())
        return True

    def _handle_key(self, drag: ArcDrag, key: int, text: str) -> None:
        if key == Qt.Key.Key_Escape:
            self.hide_hints()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and drag.target is not None:
            self._complete_drag(drag)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._move_target(drag, 1 if key == Qt.Key.Key_Right else -1)
        elif key == Qt.Key.Key_Up:
            self._drag = replace(drag, target=ROOT)
        elif key == Qt.Key.Key_Backspace:
            self._typed = self._typed[:-1]
        elif text and any(code.startswith(self._typed + text) for code in self._codes.values()):
            self._typed += text
            for node, code in self._codes.items():
                if code == self._typed:
                    self._complete_drag(replace(drag, target=node))
        if self._drag is not None:
            self._update_view()

    def _move_target(self, drag: ArcDrag, rightwards: int) -> None:
        diagram = self._view.diagram
        nodes = diagram.screen_order[:: -rightwards if diagram.model.right_to_left else rightwards]
        index = nodes.index(drag.target if drag.target and drag.target != ROOT else drag.anchor)
        if target := next((node for node in nodes[index + 1 :] if node in self._codes), None):
            self._drag = replace(drag, target=target)
            self._view.scroll_to_node(target, with_margin=True)

    def _complete_drag(self, drag: ArcDrag) -> None:
        self.hide_hints()
        self.drag_completed.emit(drag)

    def _update_view(self) -> None:
        self._view.hints = {
            node: code.removeprefix(self._typed)
            for node, code in self._codes.items()
            if code.startswith(self._typed)
        }
        self._view.show_drag(self._drag)
        self._view.update_feedback()
