"""Registers live validation, the Problems panel and the automatic fixes."""

from annotator.gui.core.actions import Action
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.services import SuggestedFixSource
from annotator.gui.validation.controller import ValidationController
from annotator.gui.validation.markers import ProblemMarkers
from annotator.validation.punctuation import fix_punctuation
lazy from annotator.gui.validation.panel import ProblemsPanel


def register_plugin(window: MainWindow) -> None:
    state, is_editing = window.state, window.frame.is_editing
    controller = ValidationController(window)
    markers = ProblemMarkers(window, controller)
    window.services.provide(ValidationController, controller)
    window.services.provide(ProblemMarkers, markers)

    def validate_all() -> None:
        controller.validate_all()
        window.show_panel("problems")

    def apply_fix() -> None:
        source = window.services.get(SuggestedFixSource)
        if not (source and source.apply_shown_fix()):
            markers.apply_fix()

    def reattach_punctuation() -> None:
        state.edit_sentence("Fix Punctuation", fix_punctuation)

    window.add_panel(
        "problems", "Problems", lambda: ProblemsPanel(window, controller, markers), "Ctrl+4", 30
    )
    for name, text, run, keys, group in (
        ("validate", "Validate the Whole Treebank", validate_all, "F7", 10),
        ("next_problem", "Next Problem", lambda: markers.step_problem(1), "V", 10),
        ("previous_problem", "Previous Problem", lambda: markers.step_problem(-1), "Shift+V", 10),
        ("apply", "Apply Suggested Fix", apply_fix, "Q", 30),
        ("punctuation", "Fix Punctuation", reattach_punctuation, ".", 30),
    ):
        is_enabled = is_editing if group == 10 else state.has_sentence
        window.add_actions(
            Action(f"audit.{name}", text, "Audit", run, keys, is_enabled, group=group)
        )
