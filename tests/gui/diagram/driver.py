"""Sends real mouse and key events to the diagram."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from annotator.gui.diagram.plugin import get_diagram_editor
from annotator.gui.diagram.sentence_text import SentenceText
from tests.gui.input_events import press_keys, type_text

LEFT = Qt.MouseButton.LeftButton
NO_BUTTON = Qt.MouseButton.NoButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


class UserDriver:
    """A `target` is a word number, an empty node ID or a viewport point."""

    def __init__(self, window):
        self.window, self.state = window, window.state
        self.editor = get_diagram_editor(window)
        self.viewport = self.editor.viewport()
        self.text = window.services.require(SentenceText)

    def get_point(self, target):
        return target if isinstance(target, QPoint) else self.editor.get_word_point(target)

    def map_point(self, point):
        return self.editor.to_view(point).toPoint()

    def get_label_point(self, word, below=False):
        edges = self.editor.diagram.edges
        [placed] = [p for p in edges if (p.edge.dependent, p.edge.below) == (str(word), below)]
        return self.map_point(placed.label.center)

    def get_arc_end_point(self, word, end):
        x, y = self.editor.diagram.get_arc(str(word)).points[end]
        return self.map_point((x, y - 8))

    def get_handle_point(self, word):
        x, y = self.editor.diagram.nodes[str(word)].get_port(below=True)
        return self.map_point((x, y + 7))

    def get_text_point(self, word):
        """Return the center of `word` in the sentence text, relative to the diagram's viewport."""
        point = QPointF(*self.text.get_word_rects(word)[0].center).toPoint()
        point -= QPoint(0, self.text.verticalScrollBar().value())
        return self.viewport.mapFromGlobal(self.text.viewport().mapToGlobal(point))

    def drag_in_text(self, word, head):
        """Drag from `word` to `head` with events sent to the sentence text."""
        viewport = self.text.viewport()
        start, end = (
            viewport.mapFromGlobal(self.viewport.mapToGlobal(self.get_text_point(each)))
            for each in (word, head)
        )
        QTest.mousePress(viewport, LEFT, NO_MODIFIER, start)
        QTest.mouseMove(viewport, end)
        QTest.mouseRelease(viewport, LEFT, NO_MODIFIER, end)

    def click_choice(self, value):
        grid = self.picker.grid
        QTest.mouseClick(grid, LEFT, pos=grid.rects[self.choice_values.index(value)].center())

    def set_layout(self, style):
        self.window.trigger_action(f"diagram.layout_{style}")

    def start_drag(self, start, end):
        QTest.mousePress(self.viewport, LEFT, NO_MODIFIER, self.get_point(start))
        self.move_mouse(end)

    def move_mouse(self, target):
        # With no button held, QTest moves the screen's pointer, which another window may catch.
        point, held = QPointF(self.get_point(target)), QApplication.mouseButtons()
        on_screen = self.viewport.mapToGlobal(point)
        event = QMouseEvent(QEvent.Type.MouseMove, point, on_screen, NO_BUTTON, held, NO_MODIFIER)
        QApplication.sendEvent(self.viewport, event)

    def release_mouse(self, target):
        QTest.mouseRelease(self.viewport, LEFT, NO_MODIFIER, self.get_point(target))

    def drag(self, start, end):
        end = self.get_point(end)
        self.start_drag(start, end)
        self.release_mouse(end)

    def click(self, target, modifier=NO_MODIFIER):
        self.move_mouse(target)
        QTest.mouseClick(self.viewport, LEFT, modifier, self.get_point(target))

    def double_click(self, target):
        QTest.mouseDClick(self.viewport, LEFT, NO_MODIFIER, self.get_point(target))

    def press_keys(self, *keys):
        press_keys(self.window, *keys)

    def type_text(self, text):
        type_text(self.window, text)

    def submit_text(self, text):
        self.type_text(text)
        self.press_keys("Return")

    @property
    def heads(self):
        return self.state.sentence.heads

    @property
    def picker(self):
        return self.editor.pickers.picker

    @property
    def choice_values(self):
        return [choice.value for choice in self.picker.choices]

    def get_row(self, node):
        return next(row for row in self.state.sentence.rows if row.id == str(node))
