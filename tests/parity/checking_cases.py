"""Parity cases for `check`, `search`, `rewrite` and `stats`."""

from pathlib import Path

import annotator
from annotator.formats.conllu.writer import serialize
from annotator.gui.search.plugin import show_search_panel
from annotator.gui.validation.controller import ValidationController
from tests.parity.harness import BANK, INCONSISTENT, SENTENCES, TIMEOUT_MS

PATTERN = "pattern { V -[obj]-> O }"
RULE = f"{PATTERN} commands {{ O.Case = Acc }}"


def search_in_window(front_ends, query):
    window = front_ends.open_window()
    panel = show_search_panel(window)
    panel.search_for(query, "")
    front_ends.wait_until(lambda: not panel.runner.is_running)
    return window, panel


class Check:
    command = "check"

    def prepare(self, front_ends):
        front_ends.write_file(BANK, INCONSISTENT)

    def run_command(self, front_ends):
        problems = front_ends.run_json_command("check", BANK)
        return {(each["sent_id"], each["word"], each["kind"]) for each in problems}

    def call_api(self, front_ends):
        problems = annotator.read(BANK).check().items()
        return {(SENTENCES[i].sent_id, p.word, p.kind) for i, each in problems for p in each}

    def use_window(self, front_ends):
        window = front_ends.open_window()
        controller = window.services.require(ValidationController)
        with front_ends.qtbot.waitSignal(controller.completed, timeout=TIMEOUT_MS):
            window.trigger_action("audit.validate")
        return {
            (sentence.sent_id, problem.word, problem.kind)
            for index, sentence in enumerate(SENTENCES)
            for problem in controller.get_report(index).problems
        }

    def check_result(self, problems):
        assert ("toy0-30", 1, "rel-upos-punct") in problems


class Search:
    command = "search"

    def run_command(self, front_ends):
        matches = front_ends.run_json_command("search", PATTERN, BANK)
        return [(match["sent_id"], match["nodes"]) for match in matches]

    def call_api(self, front_ends):
        return [(m.sentence.sent_id, m.nodes) for m in annotator.read(BANK).search(PATTERN)]

    def use_window(self, front_ends):
        _, panel = search_in_window(front_ends, PATTERN)
        return [(match.sentence.sent_id, match.nodes) for match in panel.results]


class Rewrite:
    command = "rewrite"

    def run_command(self, front_ends):
        front_ends.run_command("rewrite", RULE, BANK, "--in-place")
        return Path(BANK).read_text()

    def call_api(self, front_ends):
        return annotator.read(BANK).rewrite(RULE).serialize()

    def use_window(self, front_ends):
        window, panel = search_in_window(front_ends, RULE)
        panel.apply_button.click()
        return serialize(window.state.document)

    def check_result(self, text):
        assert "Case=Acc" in text


class Stats:
    command = "stats"

    def run_command(self, front_ends):
        return front_ends.run_json_command("stats", BANK)

    def call_api(self, front_ends):
        return annotator.read(BANK).stats()

    def use_window(self, front_ends):
        panel = front_ends.open_window().show_panel("statistics")
        front_ends.wait_until(lambda: panel.statistics)
        return panel.statistics.to_json()
