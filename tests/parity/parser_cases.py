"""Parity cases for `train` and `trace`."""

from pathlib import Path

import annotator
from annotator.gui.parsing.train_dialog import TrainDialog
from annotator.parser.model.directory import read_card
from annotator.parser.model.parser import Parser
from tests.gui.input_events import press_keys
from tests.parity.harness import BANK, SENTENCES


def describe_model(directory):
    parser = Parser.load(directory)
    is_trained = [parser.was_trained_on(sentence) for sentence in SENTENCES]
    return read_card(Path(directory)).architecture["preset"], parser.language, is_trained


class Train:
    command = "train"

    def run_command(self, front_ends):
        front_ends.run_command(
            "train", BANK, "-o", "model", "--preset", "biaffine", "--epochs", "1"
        )
        return describe_model("model")

    def call_api(self, front_ends):
        annotator.train(
            list(annotator.read(BANK)), "model", preset="biaffine", epochs=1, language="en"
        )
        return describe_model("model")

    def use_window(self, front_ends):
        window = front_ends.open_window()
        window.trigger_action("parser.train")
        dialog = window.findChild(TrainDialog)
        dialog.preset.setCurrentText("biaffine")
        dialog.epochs.setValue(1)
        dialog.directory.setText("model")
        dialog.use.setChecked(False)
        dialog.start.click()
        front_ends.wait_until(dialog.start.isVisible)
        return describe_model("model")

    def check_result(self, value):
        preset, language, is_trained = value
        assert (preset, language) == ("biaffine", "en")
        assert not any(is_trained[:2]) and sum(is_trained) > 20


class Trace:
    command = "trace"

    def run_command(self, front_ends):
        lines = front_ends.run_command("trace", BANK).splitlines()
        column = lines[0].index("action")
        return [line[column:].split()[0] for line in lines[1:]]

    def call_api(self, front_ends):
        return [step.move for step in annotator.trace(BANK)]

    def use_window(self, front_ends):
        window = front_ends.open_window()
        press_keys(window, "]")
        return [step.move for step in window.panels.get_panel("transitions").steps]

    def check_result(self, value):
        assert value[:3] == ["SHIFT", "SHIFT", "LEFT-ARC"]
