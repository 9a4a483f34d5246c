"""A small project, and the three front ends that a parity case drives on it.

A case is a class in a `*_cases.py` module with the attribute `command`, and the methods
`run_command`, `call_api` and `use_window`. Each takes a `FrontEnds` and returns a comparable value.
An optional `prepare(front_ends)` adds files first, and `check_result(value)` asserts what the
common result must contain.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import annotator
from annotator.treebank.edits import cell_edits
from tests.parser.toy import make_toy_treebank

TIMEOUT_MS = 120_000
BANK = "bank.conllu"
SETTINGS = 'language = "en"\nreserved = ["toy0-1", "toy0-2"]\n'
SENTENCES = make_toy_treebank(30)
# The determiner of the first word as an object: an invalid and inconsistent annotation.
INCONSISTENT = [*SENTENCES[:-1], cell_edits.set_cell(SENTENCES[-1], 1, "deprel", "punct")]


@dataclass
class FrontEnds:
    """The working directory is a new project that holds `BANK` with `SENTENCES`."""

    cli: Any
    make_window: Any
    qtbot: Any
    answer: Any
    """Queues handlers for the next modal dialogs, such as `choose_file(path)`."""

    def write_file(self, name, sentences):
        annotator.Treebank(sentences).write(name)

    def run_command(self, *arguments):
        """Return the standard output of a command that must not fail."""
        code, out, err = self.cli(*arguments)
        assert code in (0, 1), err
        return out

    def run_json_command(self, *arguments):
        return json.loads(self.run_command(*arguments, "--json"))

    def open_window(self, name=BANK):
        """Return the complete window, with the file or directory `name` open."""
        return self.make_window(Path(name).absolute())

    def wait_until(self, predicate):
        self.qtbot.waitUntil(lambda: bool(predicate()), timeout=TIMEOUT_MS)
