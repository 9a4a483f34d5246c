"""Drives the Compare panel of a real window, with scripted answers to file dialogs."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from annotator.gui.compare.plugin import ComparePlugin
from annotator.gui.diagram.plugin import get_diagram_editor
from tests.gui.input_events import press_keys

TIMEOUT_MS = 60_000


class CompareDriver:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.state = window, window.state
        self._qtbot, self._monkeypatch = qtbot, monkeypatch

    @property
    def panel(self):
        return self.window.panels.get_panel("compare")

    @property
    def controller(self):
        return self.window.services.require(ComparePlugin).controller

    @property
    def overlay(self):
        return get_diagram_editor(self.window).shown_overlay

    def wait_until(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

    def wait_until_idle(self):
        self.wait_until(lambda: self.panel and not self.controller.annotations.is_busy)

    def press_keys(self, *keys):
        self.window.activateWindow()  # Offscreen, a closed dialog does not give the focus back.
        self.wait_until(self.window.isActiveWindow)
        self.window.focus_tree()
        press_keys(self.window, *keys)

    def compare_with(self, *paths, action="compare.file"):
        dialog_result = list(map(str, paths)), ""
        self._monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: dialog_result)
        assert self.window.trigger_action(action)
        self.wait_until_idle()

    def save_as(self, action, path):
        self._monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(path), ""))
        assert self.window.trigger_action(action)

    def get_scores(self):
        return get_rows(self.panel.scores_page.scores)


def get_rows(grid):
    return [
        [grid.model().index(row, column).data() or "" for column in range(grid.columnCount())]
        for row in range(grid.rowCount())
    ]


def click_cell(grid, row, column):
    grid.scrollToItem(grid.get_cell(row, column))
    center = grid.visualItemRect(grid.get_cell(row, column)).center()
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=center)
