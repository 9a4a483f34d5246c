"""Automatic fixes for the problems that have exactly one."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from annotator.treebank import fields
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from annotator.validation.problem import RULE_PREFIX, Problem
from annotator.validation.profile import NamedRule
from annotator.validation.punctuation import fix_punctuation
lazy from annotator.validation.rules import apply_rule

CELL_FIXES: Mapping[str, Mapping[str, str]] = {
    "rel-upos-aux": {"upos": "AUX"},
    "rel-upos-cop": {"upos": "AUX"},
    "rel-upos-punct": {"upos": "PUNCT"},
    "upos-rel-punct": {"deprel": "punct"},
    "obl-should-be-nmod": {"deprel": "nmod"},
    "0-is-not-root": {"deprel": "root"},
}


def get_fix(problem: Problem, rules: Iterable[NamedRule]) -> Callable[[Sentence], Sentence] | None:
    """Return an edit that fixes `problem`, or None if there is no unambiguous fix."""
    node = problem.node
    if problem.by_punctuation:
        return fix_punctuation
    if node and problem.kind in CELL_FIXES:
        cells = CELL_FIXES[problem.kind]
        return lambda s: cell_edits.set_cells(s, {(node, c): value for c, value in cells.items()})
    if node and problem.kind in ("unsorted-features", "unsorted-feature-values"):
        return lambda s: cell_edits.set_cell(
            s, node, "feats", fields.sort_features(cell_edits.get_row(s, node).feats)
        )
    for rule in rules:
        if rule.commands and problem.kind == RULE_PREFIX + rule.name:
            return partial(apply_rule, rule)
    return None
