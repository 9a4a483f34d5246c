"""Registers the Audit panel and its actions."""

from dataclasses import dataclass
from typing import cast

from annotator.gui.core.actions import Action
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.services import SuggestedFixSource
lazy from annotator.gui.audit.controller import AuditController
lazy from annotator.gui.audit.panel import AuditPanel


def register_plugin(window: MainWindow) -> None:
    is_editing = window.frame.is_editing

    def get_controller() -> AuditController:
        return show_audit_panel(window).controller

    def step_finding(offset: int) -> None:
        if get_controller().has_run:
            get_controller().step_finding(offset)
        else:
            show_audit_panel(window).start_audit()
        window.focus_tree()

    def has_finding() -> bool:
        return _is_finding_shown(window)

    fix_source: SuggestedFixSource = _AuditFixSource(window)
    window.services.provide(SuggestedFixSource, fix_source)
    window.add_panel("audit", "Audit", lambda: AuditPanel(window), "Ctrl+6", order=50)
    for name, text, run, keys, is_enabled in (
        (
            "run",
            "Find Likely Errors",
            lambda: show_audit_panel(window).start_audit(),
            "",
            is_editing,
        ),
        ("next", "Next Likely Error", lambda: step_finding(1), "F8", is_editing),
        ("previous", "Previous Likely Error", lambda: step_finding(-1), "Shift+F8", is_editing),
        (
            "dismiss",
            "Dismiss Likely Error",
            lambda: get_controller().toggle_dismissed(),
            "Shift+Q",
            has_finding,
        ),
        (
            "group",
            "Review Alike Errors",
            lambda: get_controller().toggle_group_review(),
            "",
            has_finding,
        ),
    ):
        window.add_actions(Action(f"audit.{name}", text, "Audit", run, keys, is_enabled, group=20))


def show_audit_panel(window: MainWindow) -> AuditPanel:
    is_open = window.panels.current_id == "audit"
    panel = window.panels.get_panel("audit") if is_open else window.show_panel("audit")
    return cast("AuditPanel", panel)


@dataclass
class _AuditFixSource:
    window: MainWindow

    def apply_shown_fix(self) -> bool:
        if is_shown := _is_finding_shown(self.window):
            show_audit_panel(self.window).controller.apply_fix()
        return is_shown


def _is_finding_shown(window: MainWindow) -> bool:
    return window.panels.current_id == "audit" and show_audit_panel(window).controller.is_shown()
