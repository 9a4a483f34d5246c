"""Derive an enhanced graph from a basic tree.

Rules propose UD's enhancements: case markers, relative clauses, conjunct propagation and
controlled subjects. Treebanks apply different subsets of them, so each proposal is a decision
for a `Selector`: the model in prediction, the gold graph in training.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from annotator.enhancement import features
from annotator.enhancement.basic_tree import SUBJECTS, BasicTree
from annotator.enhancement.classifier import Features
from annotator.enhancement.markers import list_marked_labels
from annotator.treebank.enhanced import get_base_relation

_UNSHARED_RELATIONS = ("conj", "cc", "punct", "fixed", "flat", "goeswith", "orphan", "ref")
_CONTROLLER_RELATIONS = (*SUBJECTS, "obj", "iobj", "obl", "expl")
_RELATIVIZER_TAGS = ("PRON", "DET", "ADV", "SCONJ", "_")
_GAP_LABELS = ("obj", "nsubj", "nsubj:pass", "obl")
_MAX_RELATIVIZER_DEPTH = 4
# Nested coordinations can share quadratically many edges.
_MAX_EDGES_PER_WORD = 8


class GraphEdge(NamedTuple):
    head: int
    dependent: int
    label: str


class Option(NamedTuple):
    edge: GraphEdge | None
    features: Features
    marker: str | None = None  # Set if the decision is about the case marker of `edge`.


type Selector = Callable[[str, Sequence[Option]], int]
"""Takes the name of a rule and its options, and returns the index of one."""


class Inventory(NamedTuple):
    """The labels that a treebank uses."""

    marked_labels: Collection[str]
    marker_spellings: Mapping[str, str]
    subject_labels: Mapping[str, Sequence[str]]  # By rule.


_NO_EDGE = Option(None, ())


def derive_graph(tree: BasicTree, inventory: Inventory, select: Selector) -> list[GraphEdge]:
    return _Derivation(tree, inventory, select).build_graph()


class _Derivation:
    def __init__(self, tree: BasicTree, inventory: Inventory, select: Selector) -> None:
        self._tree = tree
        self._inventory = inventory
        self._select = select
        self._edges: list[GraphEdge] = []
        self._antecedents: dict[int, int] = {}  # By relative pronoun.
        self._decided_pairs: set[tuple[int, int]] = set()
        self._queue: deque[tuple[GraphEdge, str]] = deque()

    def build_graph(self) -> list[GraphEdge]:
        tree = self._tree
        words = range(1, len(tree.rows))
        for word in words:
            if tree.relations[word] == "acl" or tree.labels[word].endswith(":relcl"):
                self._resolve_relative_clause(word)
        for word in words:
            edge = GraphEdge(tree.heads[word], word, tree.labels[word])
            if word in self._antecedents:
                antecedent = self._antecedents[word]
                self._add_edge(GraphEdge(antecedent, word, "ref"), "ref")
                if edge.head != antecedent:
                    self._replace_relativizer(edge, antecedent)
            else:
                self._add_edge(edge, "basic")
        while self._queue and len(self._edges) < _MAX_EDGES_PER_WORD * len(tree.rows):
            self._propagate_edge(*self._queue.popleft())
        return self._edges

    def _add_edge(self, edge: GraphEdge, rule: str, marked_word: int | None = None) -> None:
        """Add `edge` with the case marker of `marked_word`, which defaults to its dependent."""
        word = marked_word or edge.dependent
        labels = list_marked_labels(self._tree, word, edge.label, self._inventory.marker_spellings)
        index = 0
        if len(labels) > 1:
            known_labels = self._inventory.marked_labels
            options = [
                Option(
                    edge._replace(label=label.label),
                    features.describe_marker(self._tree, word, label, rule, known_labels),
                    label.marker,
                )
                for label in labels
            ]
            index = self._select("marker", options)
        self._edges.append(edge._replace(label=labels[index].label))
        self._decided_pairs.add(edge[:2])
        self._queue.append((edge, rule))

    def _resolve_relative_clause(self, clause: int) -> None:
        tree, antecedent = self._tree, self._tree.heads[clause]
        if not antecedent:
            return
        has_pronoun = False
        for conjunct in (clause, *tree.get_children(clause, "conj")):
            candidates = sorted(self._find_relativizers(conjunct, ()))
            options = [_NO_EDGE] + [
                Option(
                    GraphEdge(antecedent, word, "ref"),
                    features.describe_relativizer(tree, clause, word, path, rank),
                )
                for rank, (word, path) in enumerate(candidates)
            ]
            if candidates and (edge := options[self._select("ref", options)].edge):
                self._antecedents[edge.dependent] = antecedent
                has_pronoun = True
        if not has_pronoun and tree.labels[clause] != "acl":
            self._resolve_gap(clause)

    def _replace_relativizer(self, edge: GraphEdge, antecedent: int) -> None:
        """Give `antecedent` the role of the relative pronoun. A noun for "where" may be `obl`."""
        pronoun, edge = edge.dependent, edge._replace(dependent=antecedent)
        if edge.label == "advmod":
            context = [self._tree.lemmas[pronoun], self._tree.tags[antecedent]]
            options = _create_options("adverb", edge, ("advmod", "obl", "obl:unmarked"), context)
            edge = options[self._select("adverb", options)].edge or edge
        self._add_edge(edge, "relative", pronoun)

    def _find_relativizers(self, word: int, path: tuple[str, ...]) -> Iterator[tuple[int, str]]:
        """Yield the possible relative pronouns under `word`, each with its path of relations."""
        tree = self._tree
        if tree.tags[word] in _RELATIVIZER_TAGS or "Rel" in tree.get_feature(word, "PronType"):
            yield word, "/".join(path)
        if len(path) < _MAX_RELATIVIZER_DEPTH:
            for child in tree.children[word]:
                if tree.relations[child] not in ("conj", "acl", "parataxis"):
                    yield from self._find_relativizers(child, (*path, tree.relations[child]))

    def _resolve_gap(self, clause: int) -> None:
        tree = self._tree
        predicates = [clause]
        for predicate in predicates:
            predicates += tree.get_children(predicate, "xcomp", "ccomp")
        options = [_NO_EDGE]
        for predicate in predicates:
            context = features.describe_gap(tree, clause, predicate)
            edge = GraphEdge(predicate, tree.heads[clause], "")
            options += _create_options("gap", edge, _GAP_LABELS, context)
        if selected := options[self._select("gap", options)].edge:
            self._add_edge(selected, "gap", selected.head)

    def _propagate_edge(self, edge: GraphEdge, origin: str) -> None:
        tree, (head, dependent, label) = self._tree, edge
        relation = get_base_relation(label)
        if relation in _UNSHARED_RELATIONS:
            if origin == "ref" and dependent in tree.children[head]:
                # In "the man who he is" the pronoun is the predicate, which the noun replaces.
                for child in tree.children[dependent]:
                    shared = GraphEdge(head, child, tree.labels[child])
                    self._decide_edge("predicate", shared, origin, lambda *edge: [edge[-1]])
            return
        for conjunct in tree.get_children(dependent, "conj"):
            shared = edge._replace(dependent=conjunct)
            self._decide_edge("head", shared, origin, features.describe_shared_head)
        for conjunct in tree.get_children(head, "conj"):
            shared = edge._replace(head=conjunct)
            self._decide_edge("dependent", shared, origin, features.describe_shared_dependent)
        if relation in _CONTROLLER_RELATIONS:
            for complement in tree.get_children(head, "xcomp"):
                shared = edge._replace(head=complement)
                self._decide_edge("control", shared, origin, features.describe_controller)

    def _decide_edge(
        self,
        rule: str,
        edge: GraphEdge,
        origin: str,
        describe: Callable[[BasicTree, int, int, str], list[str]],
    ) -> None:
        """Decide whether to add `edge`, which `rule` derives from an edge made by `origin`."""
        if edge[:2] in self._decided_pairs or edge.head == edge.dependent:
            return
        self._decided_pairs.add(edge[:2])
        relation = get_base_relation(edge.label)
        context = [*describe(self._tree, *edge), f"origin {origin}", f"origin {origin} {relation}"]
        options = [_NO_EDGE]
        if rule != "control" or relation in SUBJECTS:
            options.append(Option(edge, [f"{rule} = {feature}" for feature in context]))
        if rule == "control" or relation in SUBJECTS:
            labels = self._inventory.subject_labels.get(rule, ())
            options += _create_options(rule, edge, [x for x in labels if x != edge.label], context)
        shared_features = [f"{rule} {feature}" for feature in ("", *context)]
        options[1:] = [Option(o.edge, [*shared_features, *o.features]) for o in options[1:]]
        if selected := options[self._select(rule, options)].edge:
            self._add_edge(selected, rule)


def _create_options(
    rule: str, edge: GraphEdge, labels: Sequence[str], context: Sequence[str]
) -> list[Option]:
    return [
        Option(edge._replace(label=label), [f"{rule} {label} {f}" for f in ("", *context)])
        for label in labels
    ]
