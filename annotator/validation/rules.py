"""Project rules: named Grew patterns that no sentence may match."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from annotator.runtime.errors import InputError
from annotator.runtime.tasks import TaskContext
from annotator.search.index import SearchIndex
from annotator.search.query import find_matches
from annotator.search.request_parser import is_bare, parse_request
from annotator.search.rewriting import rewrite_sentence
from annotator.search.rule_parser import parse_rules
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Sentence
from annotator.validation.problem import RULE_PREFIX, SEVERITIES, Problem
from annotator.validation.profile import NamedRule
from annotator.validation.structure import quote_words


def format_rule(rule: NamedRule) -> str:
    """Return the Grew source of `rule`, adding the `pattern` and `commands` keywords if omitted."""
    pattern = f"pattern {{ {rule.pattern}\n}}" if is_bare(rule.pattern) else rule.pattern
    if not rule.commands or rule.commands.lstrip().startswith("commands"):
        return f"{pattern}\n{rule.commands}".strip()
    return f"{pattern}\ncommands {{ {rule.commands}\n}}"


class ProjectRules:
    """The parsed `rules`. An `InputError` names the rule and `settings_file`."""

    def __init__(self, rules: Sequence[NamedRule], settings_file: Path | None = None) -> None:
        self._settings_file = settings_file
        self._requests = {}
        for rule in rules:
            with self._name_errors(rule):
                self._requests[rule] = parse_request(rule.pattern)
                if rule.commands:
                    parse_rules(format_rule(rule))

    def find_problems(
        self, sentences: Sequence[Sentence], task: TaskContext
    ) -> Iterator[tuple[int, Problem]]:
        """Yield each violation with the index of its sentence in `sentences`."""
        index = SearchIndex(sentences)
        silent_task = TaskContext(checkpoint=task.check_cancelled)
        for rule, request in self._requests.items():
            severity = next(each for each in SEVERITIES if each == rule.severity)
            with self._name_errors(rule):
                matches = find_matches(request, index, task=silent_task)
            reported = set()
            for match in matches:
                # Symmetric node names match the same words twice; report them once.
                if match.sentence.fault or (match.index, match.words) in reported:
                    continue
                reported.add((match.index, match.words))
                node = next((str(node) for node in match.nodes.values() if node), None)
                words = quote_words(match.sentence, match.words)
                message = rule.message or f"Breaks the project's rule “{rule.name}”"
                message = f"{message.rstrip('.')}: {words}." if words else message
                kind = RULE_PREFIX + rule.name
                yield match.index, Problem(kind, severity, message, node, match.words)

    @contextmanager
    def _name_errors(self, rule: NamedRule) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"rule '{rule.name}': {error}", self._settings_file) from error


def apply_rule(rule: NamedRule, sentence: Sentence) -> Sentence:
    """Apply the commands of `rule` to `sentence`."""
    result = rewrite_sentence(parse_rules(format_rule(rule)), sentence)
    if result.error_message:
        raise EditRefused(result.error_message)
    return result.after
