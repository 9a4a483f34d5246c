"""Completes a partial or cyclic tree with placeholders, so that udtools can validate it.

udtools stops at the first missing head or cycle. With placeholders it checks the rest of the
sentence, and the incidents that the placeholders cause are discarded.
"""

from dataclasses import dataclass

from annotator.treebank import tree
from annotator.treebank.sentence import Sentence
from annotator.validation.udtools_adapter import Incident

_DEPENDS_ON_TAG = ("upos", "obl-should-be-nmod", "-lemma")
_DEPENDS_ON_WHOLE_TREE = ("nonproj", "-gap", "egraph", "edeps-only-sometimes", "orphan-parent")


@dataclass(frozen=True)
class PlaceholderTree:
    lines: list[str]
    """One line per source line, in the ten standard columns."""
    placeholder_arcs: frozenset[int]
    placeholder_tags: frozenset[int]

    def is_cause_of(self, incident: Incident) -> bool:
        """Return True if a placeholder may have caused `incident`."""
        problem = incident.problem
        if self.placeholder_arcs and any(part in problem.kind for part in _DEPENDS_ON_WHOLE_TREE):
            return True
        if incident.level < 3:
            return False
        words = {problem.word, *problem.related}
        if incident.is_morphological and problem.word in self.placeholder_tags:
            return True
        if any(part in problem.kind for part in _DEPENDS_ON_TAG) and words & self.placeholder_tags:
            return True
        return not incident.is_morphological and bool(words & self.placeholder_arcs)


def build_placeholder_tree(sentence: Sentence) -> PlaceholderTree | None:
    """Return the completed tree, or None if udtools can read `sentence` unchanged."""
    heads, words = sentence.heads, list(sentence.words)
    unattached = [word for word, head in enumerate(heads, 1) if head is None]
    unattached += [loop[0] for loop in tree.find_cycles(heads)]
    root, *moved = tree.get_roots(heads) + unattached
    arcs = {*unattached, *moved, *(n for n, word in enumerate(words, 1) if word.deprel == "_")}
    tags = {n for n, word in enumerate(words, 1) if word.upos == "_"}
    if not arcs and not tags and sentence.layout.is_plain:
        return None
    for n in arcs:
        head = "0" if n == root else str(root) if n in moved else words[n - 1].head
        words[n - 1] = words[n - 1]._replace(head=head, deprel="root" if n == root else "dep")
    for n in tags:
        words[n - 1] = words[n - 1]._replace(upos="X")
    rows = (words[int(row.id) - 1] if row.is_word else row for row in sentence.rows)
    header = ["#"] if sentence.layout.header else []
    lines = [*header, *sentence.comments, *("\t".join(row[:10]) for row in rows)]
    return PlaceholderTree(lines, frozenset(arcs), frozenset(tags))
