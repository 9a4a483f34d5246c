"""Features of the decisions that build an enhanced graph."""

from collections.abc import Container

from annotator.enhancement.basic_tree import SUBJECTS, BasicTree
from annotator.enhancement.markers import MarkedLabel
from annotator.treebank.enhanced import get_base_relation

_ARGUMENTS = ("nsubj", "csubj", "obj", "iobj", "ccomp", "xcomp", "expl")


def describe_marker(
    tree: BasicTree, word: int, option: MarkedLabel, rule: str, known_labels: Container[str]
) -> list[str]:
    relation = get_base_relation(option.label)
    kind = f"m {relation} {option.template} {option.source}"
    markers = "+".join(tree.lemmas[c] for c in tree.get_children(word, "case", "mark", "cc"))
    return [
        f"m {option.template}",
        f"m {option.source}",
        f"m {relation} {option.template}",
        f"m {rule} {relation} {option.template} {bool(markers)}",
        f"m {tree.labels[word]} {option.template} {tree.tags[word]} {bool(markers)}",
        f"m known {option.template} {option.label in known_labels}",
        f"m label {option.label}",
        kind,
        f"{kind} {option.marker}",
        f"m {markers} {option.label}",
    ]


def describe_relativizer(
    tree: BasicTree, clause: int, word: int, path: str, rank: int
) -> list[str]:
    """Describe `word`, the `rank`th candidate in `clause`, as its relative pronoun."""
    kind = f"r {tree.labels[clause]}"
    pronoun_type, lemma = tree.get_feature(word, "PronType"), tree.lemmas[word]
    antecedent = tree.heads[clause]
    return [
        kind,
        f"r lemma {lemma}",
        f"r type {pronoun_type}",
        f"{kind} {pronoun_type} {tree.tags[word]}",
        f"{kind} {lemma} {tree.labels[word]}",
        f"{kind} {lemma} {tree.tags[word]}",
        f"{kind} xpos {tree.rows[word].xpos}",
        f"{kind} path {path}",
        f"{kind} rank {min(rank, 3)} {word < clause}",
        f"{kind} antecedent {tree.tags[antecedent]} {tree.get_feature(antecedent, 'PronType')}",
    ]


def describe_gap(tree: BasicTree, clause: int, predicate: int) -> list[str]:
    """Describe `predicate` as the head of the gap in a relative `clause` without a pronoun."""
    return [
        tree.labels[clause],
        f"frame {_get_frame(tree, predicate)} {predicate == clause}",
        f"obj {tree.has_child(predicate, 'obj')} {tree.has_child(predicate, 'xcomp', 'ccomp')}",
        f"subject {tree.has_child(predicate, *SUBJECTS)} {tree.relations[predicate]}",
        f"verb {tree.get_verb_type(predicate)}",
        f"lemma {tree.lemmas[predicate]}",
        f"noun {tree.lemmas[tree.heads[clause]]}",
        f"stranded {any(tree.tags[c] == 'ADP' for c in tree.get_children(predicate, 'obl'))}",
    ]


def describe_shared_head(tree: BasicTree, head: int, conjunct: int, label: str) -> list[str]:
    """Describe an edge from `head` to a later `conjunct`, copied from the first conjunct."""
    first = tree.heads[conjunct]
    return [
        label,
        f"{label} {tree.tags[conjunct]} {tree.tags[first] == tree.tags[conjunct]}",
        f"{label} {tree.has_child(conjunct, *SUBJECTS)} {tree.has_child(conjunct, 'mark', 'case')}",
        f"{label} verb {tree.get_verb_type(conjunct)}",
        f"between {first < head < conjunct} {tree.relations[first]}",
        f"orphan {tree.has_child(conjunct, 'orphan')}",
        f"cc {tree.get_first_lemma(conjunct, 'cc')}",
    ]


def describe_shared_dependent(
    tree: BasicTree, conjunct: int, dependent: int, label: str
) -> list[str]:
    """Describe an edge from a later `conjunct` to a `dependent` of the first conjunct."""
    first, relation = tree.heads[conjunct], get_base_relation(label)
    rivals = (*SUBJECTS, "expl") if relation in SUBJECTS else (relation,)
    position = "before" if dependent < first else "between" if dependent < conjunct else "after"
    kind = f"{relation} {position}"
    own = f"{kind} {tree.has_child(conjunct, *rivals)}"
    verb_types = tree.get_verb_type(first), tree.get_verb_type(conjunct)
    agreement = "".join(
        str(int(tree.get_feature(first, name) == tree.get_feature(conjunct, name)))
        for name in ("Number", "Person", "Mood", "Tense", "VerbForm")
    )
    left_relations = {tree.relations[c] for c in tree.children[conjunct] if c < conjunct}
    return [
        label,
        kind,
        own,
        f"{own} subject {tree.has_child(conjunct, *SUBJECTS)}",
        f"{own} tags {tree.tags[first]} {tree.tags[conjunct]}",
        f"{own} verb {verb_types[1]}",
        f"{own} verbs {verb_types[0]} {verb_types[1]}",
        f"{own} agreement {agreement}",
        f"{own} mood {tree.get_feature(conjunct, 'Mood')}",
        f"{own} distance {min((conjunct - first).bit_length(), 5)}",
        f"{own} left {'+'.join(sorted(left_relations))}",
        f"{own} frame {_get_frame(tree, conjunct)}",
        f"{own} cc {tree.get_first_lemma(conjunct, 'cc')}",
        f"{own} role {tree.relations[first]}",
        f"{own} dependent {tree.tags[dependent]} {tree.heads[dependent] == first}",
        f"{kind} lemma {tree.lemmas[dependent]}",
        f"{kind} conjunct {tree.lemmas[conjunct]}",
        f"{kind} gap {min(abs(first - dependent).bit_length(), 4)}",
        f"{label} passive {_is_passive(tree, first)} {_is_passive(tree, conjunct)}",
    ]


def describe_controller(tree: BasicTree, complement: int, controller: int, label: str) -> list[str]:
    """Describe an edge from an open `complement` to `controller`, an argument of its head."""
    verb, relation = tree.heads[complement], get_base_relation(label)
    kind = f"{relation} {tree.has_child(verb, 'obj')} {tree.has_child(verb, 'iobj')}"
    return [
        label,
        kind,
        f"{kind} frame {_get_frame(tree, verb)}",
        f"{kind} verb {tree.lemmas[verb]}",
        f"{relation} verb {tree.lemmas[verb]}",
        f"{kind} tags {tree.tags[verb]} {tree.tags[complement]}",
        f"{kind} complement {tree.labels[complement]} {tree.get_verb_type(complement)}",
        f"{kind} mark {tree.get_first_lemma(complement, 'mark', 'case')}",
        f"{kind} order {controller < verb} {controller < complement}",
        f"{relation} {tree.tags[controller]} {tree.get_feature(controller, 'Case')}",
        f"{relation} marker {tree.get_first_lemma(controller, 'case')}",
        f"passive {_is_passive(tree, complement)}",
        f"subject {tree.has_child(complement, *SUBJECTS)}",
    ]


def _get_frame(tree: BasicTree, word: int) -> str:
    return "+".join(sorted({tree.relations[c] for c in tree.get_children(word, *_ARGUMENTS)}))


def _is_passive(tree: BasicTree, word: int) -> bool:
    return tree.get_feature(word, "Voice") == "Pass" or any(
        tree.labels[child].endswith(":pass") for child in tree.children[word]
    )
