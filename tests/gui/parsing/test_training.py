import pickle
from functools import partial

import pytest

from annotator.editor.document.document import Document
from annotator.gui.tasks.calls import call_time_sliced
from annotator.parser.model.directory import read_card
from annotator.project import retraining
from annotator.project.project import find_project
from annotator.treebank import provenance
from annotator.treebank.edits import sentence_edits
from tests.gui.input_events import press_keys
from tests.gui.parsing.helpers import TIMEOUT_MS, clear_annotations, make_misparsed_sentence
from tests.parser.toy import make_toy_treebank


@pytest.fixture
def enable_learning(window, monkeypatch):
    options = partial(retraining.TrainingOptions, epochs=3, preset="malt")
    monkeypatch.setattr(retraining, "TrainingOptions", options)
    window.preferences.set("parser.learn", True)


@pytest.fixture
def train_in_this_process(monkeypatch):
    """Avoid importing torch again in a low-priority process. The values are still pickled."""

    def call_with_copies(function, *args):
        result = yield from call_time_sliced(function, *pickle.loads(pickle.dumps(args)))
        return pickle.loads(pickle.dumps(result))

    for module in ("retraining", "train_dialog"):
        monkeypatch.setattr(f"annotator.gui.parsing.{module}.call_in_process", call_with_copies)


def wait_for_scan(qtbot, controller):
    qtbot.waitUntil(lambda: controller.retrainer.is_training or not controller.retrainer.is_busy)


def test_a_project_without_a_model_gets_suggestions_after_five_sentences(
    window, controller, open_file, qtbot, enable_learning, wait_for_batch, train_in_this_process
):
    gold = make_toy_treebank(8, seed=8)
    draft = provenance.treat_as_parser_output(gold[4], "Other")
    sentences = [*gold[:4], draft, *clear_annotations(gold[5:]), make_misparsed_sentence()]
    document = open_file(sentences, model="none")
    wait_for_scan(qtbot, controller)
    assert (
        controller.retrainer.describe_state() == "The parser learns after 1 more finished sentence."
    )
    window.state.go_to(4)
    with qtbot.waitSignal(controller.retrainer.model_adopted, timeout=TIMEOUT_MS):
        press_keys(window, "Return")
    wait_for_batch()
    learned = controller.session.model
    assert learned.name == provenance.get_parser_name(document[-1]) == "learned-from-5"
    assert document[:4] == gold[:4]
    assert document.undo_label == "Accept"
    assert "Pre-annotate" in window.banners.shown["parser"].buttons

    window.trigger_action("parser.no_model")
    assert controller.session.model is None
    window.trigger_action("parser.learned")
    assert controller.session.model == learned
    window.state.set_document(Document.open([document.path.parent]))
    controller.session.ensure_selection()
    assert controller.session.model == learned
    document.close()


@pytest.mark.parametrize(
    ("unfinished_count", "settings", "expected"),
    [(1, "", True), (0, "", False), (1, 'reserverd = ["toy0-1"]', False)],
)
def test_learning_starts_on_opening_unfinished_work_with_readable_settings(
    controller, open_file, qtbot, enable_learning, unfinished_count, settings, expected
):
    unfinished = clear_annotations(make_toy_treebank(unfinished_count, seed=1))
    open_file([*make_toy_treebank(40), *unfinished], model="none", settings=settings)
    wait_for_scan(qtbot, controller)
    assert controller.retrainer.is_training == expected


def test_accepting_does_not_train_while_the_settings_are_unreadable(
    window, controller, open_file, qtbot, enable_learning
):
    gold = make_toy_treebank(30)
    draft = provenance.treat_as_parser_output(gold[0], "Other")
    document = open_file([draft, *gold[1:]], model=None, settings='reserverd = ["toy0-2"]')
    press_keys(window, "Return")
    wait_for_scan(qtbot, controller)
    assert provenance.get_status(document[0]) == "done"
    assert not controller.retrainer.is_training
    assert "settings" in controller.retrainer.describe_state()


def test_a_sentence_joined_to_a_reserved_one_is_reserved(window, open_file, qtbot):
    document = open_file(make_toy_treebank(3), model="none", settings='reserved = ["toy0-2"]')
    joined = sentence_edits.merge_sentences(*document[:2])
    window.state.splice_sentences("Join", 0, 2, lambda: [joined])
    qtbot.waitUntil(lambda: document.settings.reserved == {"toy0-1", "toy0-2"})


def test_the_train_dialog_trains_a_preset_without_reserved_sentences(
    window, controller, open_file, qtbot, train_in_this_process
):
    document = open_file(make_toy_treebank(30), model="none")
    window.trigger_action("parser.reserve_tenth")
    assert find_project(document.path).settings.reserved == {"toy0-10", "toy0-20", "toy0-30"}
    press_keys(window, "Ctrl+T")
    dialog = controller.train_dialog
    assert dialog.language.isVisible() and not dialog.preset.isVisible()
    dialog.advanced.click()
    assert dialog.preset.isVisible()
    dialog.from_scratch.setChecked(True)
    assert not dialog.start_from.isEnabled()
    dialog.preset.setCurrentText("malt")
    dialog.epochs.setValue(2)
    dialog.start.click()
    dialog.stop.click()
    assert dialog.status.text() == "Training was cancelled."
    dialog.start.click()
    qtbot.waitUntil(dialog.start.isVisible, timeout=TIMEOUT_MS)
    report = dialog.report.toPlainText()
    # toy0-23 has the same text as a reserved sentence.
    assert "Trained on 26 sentences" in report and "reserved for testing: 4" in report
    directory = document.path.with_name("bank-model")
    assert controller.session.is_using_model(directory)
    assert read_card(directory).architecture["preset"] == "malt"
    dialog.start.click()
    assert "Press Train again" in dialog.status.text()
