"""Find enhanced edges that cannot be derived from the basic tree.

UD derives each enhanced edge from the tree by one of a few rules. After an arc has changed, an
edge that no rule yields is probably stale. It is flagged and never removed.
"""

from annotator.treebank import enhanced, provenance, tree
from annotator.treebank.enhanced import Edge, get_base_relation
from annotator.treebank.sentence import Sentence

_MARKED = {"obl", "nmod", "advcl", "acl", "conj"}
_MARKERS = {"case", "mark", "cc", "advmod"}
_NOT_MARKERS = {"poss", "relcl", "tmod", "npmod", "unmarked", "agent", "desc", "arg"}


def find_unsupported_edges(sentence: Sentence) -> list[Edge]:
    """Return the edges between words that no UD enhancement derives from the tree."""
    graph = enhanced.get_edges(sentence)
    if not graph:
        return []
    basic_tree = _BasicTree(sentence)
    return [
        edge
        for edge in graph
        if edge.head.isdigit()
        and edge.dependent.isdigit()
        and not basic_tree.supports_edge(int(edge.head), int(edge.dependent), edge.label)
    ]


def find_unverified_stale_edges(sentence: Sentence) -> list[Edge]:
    """Return the unsupported edges, except those in manual cells, which are intended."""
    if not provenance.has_unverified_cells(sentence):
        return []
    manual = provenance.get_manual_columns(sentence)
    return [
        e for e in find_unsupported_edges(sentence) if "deps" not in manual[int(e.dependent) - 1]
    ]


def find_stale_edges(before: Sentence, after: Sentence) -> list[Edge]:
    """Return the edges that became unsupported between `before` and `after`, unless pinned."""
    if len(before.rows) != len(after.rows):
        return []
    already = {edge[:2] for edge in find_unsupported_edges(before)}
    known = {edge[:2] for edge in enhanced.get_edges(before)}
    return [
        edge
        for edge in find_unsupported_edges(after)
        if edge[:2] not in already
        and "deps" not in provenance.get_word_pins(after.words[int(edge.dependent) - 1])
        and (
            edge[:2] in known
            or edge == enhanced.find_mirror_edge(after.words[int(edge.dependent) - 1])
        )
    ]


class _BasicTree:
    def __init__(self, sentence: Sentence) -> None:
        self._words = sentence.words
        self._heads = sentence.heads
        self._children = tree.get_children(sentence.heads)
        elided = (
            e
            for row in sentence.rows
            if row.is_empty_node
            for e in enhanced.get_incoming_edges(row)
        )
        self._with_elided_marker = {
            edge.head for edge in elided if get_base_relation(edge.label) in _MARKERS
        }

    def supports_edge(self, head: int, word: int, label: str) -> bool:
        if get_base_relation(label) == "ref":
            return self._is_in_relative_clause(word, head)
        if not self._has_marker(word, label):
            return False
        if self._heads[word - 1] == head and self._get_relation(word) == get_base_relation(label):
            return True
        for conjunct in self._get_conjuncts(word):
            governor = self._heads[conjunct - 1]
            same_role = self._get_relation(conjunct) == get_base_relation(label)
            if same_role and governor in self._get_conjuncts(head):
                return True  # The conjuncts share a head, or a dependent.
            if get_base_relation(label) in ("nsubj", "csubj") and governor in self._get_controllers(
                head
            ):
                return True
        return any(self._is_in_relative_clause(head, noun) for noun in self._get_conjuncts(word))

    def _get_relation(self, word: int) -> str:
        return get_base_relation(self._words[word - 1].deprel)

    def _get_conjuncts(self, word: int) -> list[int]:
        """Return `word` and its ancestors along a chain of `conj` arcs."""
        chain = [word]
        while chain[-1] and self._get_relation(chain[-1]) == "conj":
            head = self._heads[chain[-1] - 1]
            if not head or head in chain:
                break
            chain.append(head)
        return chain

    def _get_controllers(self, verb: int) -> list[int]:
        """Return the predicates whose arguments can be the subject of `verb`, via xcomp or conj."""
        controllers: list[int] = []
        for head in tree.get_ancestors(self._heads, verb) if verb else ():
            if self._get_relation(controllers[-1] if controllers else verb) not in (
                "xcomp",
                "conj",
            ):
                break
            controllers.append(head)
        return controllers

    def _is_in_relative_clause(self, word: int, noun: int) -> bool:
        return bool(word) and any(
            self._heads[above - 1] in self._get_conjuncts(noun)
            and self._get_relation(above) in ("acl", "advcl")
            for above in [word, *tree.get_ancestors(self._heads, word)]
        )

    def _has_marker(self, word: int, label: str) -> bool:
        """Return whether the case marker of `label`, such as `in` in `obl:in`, is in the tree."""
        relation, *subtypes = label.split(":")
        markers = [part for part in subtypes if part not in _NOT_MARKERS]
        own = self._words[word - 1]
        if relation not in _MARKED or not markers or label == own.deprel:
            return True
        if f"={markers[0]}" in own.feats.lower():  # A morphological case, as in `obl:gen`.
            return True
        if own.id in self._with_elided_marker:
            return True
        phrases = self._get_conjuncts(word)
        phrases += [
            c for p in phrases for c in self._children[p] if self._get_relation(c) == "conj"
        ]
        phrases += [n for p in phrases for n in self._children[p] if self._get_relation(n) == "acl"]
        return any(
            self._get_relation(child) in _MARKERS and self._matches_marker(child, markers[0])
            for phrase in phrases
            for child in self._children[phrase]
        )

    def _matches_marker(self, word: int, marker: str) -> bool:
        row = self._words[word - 1]
        # Symbols such as "&" are spelled out in labels, in ways that only the treebank knows.
        spellings = (row.lemma.lower(), row.form.lower())
        return not row.form.isalpha() or any(part in spellings for part in marker.split("_"))
