"""The Search panel's menu: the project's rules, examples and rule files."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFileDialog, QMenu

from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.recent_files import get_start_directory
from annotator.operations.rewrite import RULE_FILE_SUFFIXES
from annotator.runtime.errors import InputError
from annotator.search.lexer import quote_string
from annotator.search.rule_parser import COMMANDS_BLOCK
from annotator.validation.profile import NamedRule
from annotator.validation.rules import ProjectRules, format_rule

EXAMPLES = {
    "Subjects, with subtypes": "pattern { e: V -[1=nsubj]-> S }",
    "Verbs without a subject": "pattern { V [upos=VERB] }\nwithout { V -[1=nsubj|csubj]-> S }",
    "Subject, verb and object": "pattern { V -[nsubj]-> S; V -[obj]-> O }",
    "Number disagreement": "pattern { N -[det|amod]-> M;\n  N.Number <> M.Number }",
    "Crossing arcs": "pattern { e: A -> B; f: C -> D;\n  e >< f; A << C }",
    "Rewrite: set a feature": 'pattern { X [lemma="the"] }\ncommands { X.Definite = Def }',
    "Rewrite: relabel": "pattern { e: N -[obl]-> M; N [upos=NOUN] }\ncommands { e.label = nmod }",
    "Rewrite: re-attach": "pattern { e: A -[cc]-> C; A -[conj]-> B; C < B }\n"
    "commands { del_edge e; add_edge B -[cc]-> C }",
}


class RulesMenu(QMenu):
    def __init__(
        self, window: MainWindow, get_query: Callable[[], str], run_query: Callable[[str], object]
    ) -> None:
        super().__init__(window)
        self._window, self._get_query, self._run_query = window, get_query, run_query
        self.aboutToShow.connect(self._populate_menu)

    def save_rule(self, name: str) -> None:
        """Store the query as a project rule, which then runs with the validation."""
        state, text = self._window.state, self._get_query().strip()
        name = re.sub(r"\s+", "-", name.strip())
        commands = COMMANDS_BLOCK.search(text)
        offset = commands.start() if commands else len(text)
        rule = NamedRule(name, text[:offset].strip(), text[offset:])
        try:
            if not name or any(each.name == name for each in state.document.settings.rules):
                raise InputError(f"the rule name must be unique and not empty, got “{name}”")
            ProjectRules([rule])  # Raises on a syntax error.
            state.document.update_settings(rules=(*state.document.settings.rules, rule))
        except InputError as error:
            state.show_message(f"Not saved: {error}")
        else:
            state.show_message(
                f"Saved in annotator.toml. Matches of “{name}” now show as problems."
            )

    def _populate_menu(self) -> None:
        self.clear()
        own = {rule.name: format_rule(rule) for rule in self._window.state.document.settings.rules}
        for requests in (own, EXAMPLES):
            for name, text in requests.items():
                self.addAction(name.replace("&", "&&"), partial(self._run_query, text))
            self.addSeparator()
        self.addAction("Preview a Rule File…", self._open_rule_file)
        self.addAction(
            "Save as a Project Rule…",
            lambda: self._window.show_prompt("Name of the rule", self.save_rule),
        )

    def _open_rule_file(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in RULE_FILE_SUFFIXES)
        directory = str(get_start_directory(self._window))
        name, _ = QFileDialog.getOpenFileName(self, "Rule File", directory, f"Grew ({patterns})")
        if name:
            self._run_query(f"include {quote_string(name)}")
