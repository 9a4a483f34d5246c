import re

from PySide6.QtGui import QKeySequence

from annotator.gui.core.actions import Action
from annotator.gui.core.command_palette import CommandPalette
from annotator.gui.core.shortcut_sheet import ShortcutSheet
from annotator.runtime.paths import RESOURCES
from annotator.treebank.edits import cell_edits
from tests.gui.input_events import press_keys, type_text


def get_palette_entries(window):
    results = window.findChild(CommandPalette).results
    return [results.topLevelItem(row).text(0) for row in range(results.topLevelItemCount())]


def test_the_palette_runs_an_action_and_remembers_it(core_window):
    press_keys(core_window, "Ctrl+K")
    type_text(core_window, "come flag")
    press_keys(core_window, "Return")
    assert cell_edits.is_flagged(core_window.state.sentence)
    assert core_window.frame.diagram_stack.diagram.hasFocus()
    press_keys(core_window, "Ctrl+K")
    assert get_palette_entries(core_window)[0] == "Flag to Come Back"


def test_palette_lists_only_available_actions(core_window):
    press_keys(core_window, "Ctrl+K")
    assert "Split Word…" not in get_palette_entries(core_window)
    press_keys(core_window, "Esc")
    core_window.state.select_words(1)
    press_keys(core_window, "Ctrl+K")
    assert "Split Word…" in get_palette_entries(core_window)


def test_the_palette_puts_an_exact_name_first(core_window):
    for text in ("Publish Everything", "Publish…"):
        core_window.add_actions(Action(text, text, "File", print))
    press_keys(core_window, "Ctrl+K")
    type_text(core_window, "publish")
    assert get_palette_entries(core_window)[:2] == ["Publish…", "Publish Everything"]


def test_the_palette_goes_to_a_sentence_id(core_window, qtbot):
    press_keys(core_window, "Ctrl+K")
    type_text(core_window, "sample-9")
    press_keys(core_window, "Return")
    qtbot.waitUntil(lambda: core_window.state.index == 8)


def test_the_manual_names_real_actions_and_their_keys(window):
    manual = (RESOURCES.parent / "docs" / "shortcuts.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"\| ([^|\n]+) \| `([^`]+)` ", manual))
    real = {(a.text.removesuffix("…"), a.shortcut.split("; ")[0]) for a in window.commands}
    assert len(documented) > 80
    assert documented <= real, "run `python -m docs.generate_shortcuts`"


def test_a_key_is_rebound_taken_from_its_owner_and_kept(core_window, make_window, qtbot):
    press_keys(core_window, "F1")
    sheet = core_window.findChild(ShortcutSheet)
    qtbot.waitUntil(sheet.isActiveWindow)
    sheet.select_action("sentence.flag")
    press_keys(core_window, "Return", "N")
    qtbot.waitUntil(lambda: "Next Non-projective Arc" in sheet.message.text())
    sheet.close()
    second_window = make_window(plugins=[])
    press_keys(second_window, "B")
    assert not cell_edits.is_flagged(second_window.state.sentence)
    press_keys(second_window, "N")
    assert cell_edits.is_flagged(second_window.state.sentence)
    second_window.commands.restore_default_keys()
    assert second_window.commands.get_keys("sentence.next_crossing") == [QKeySequence("N")]
