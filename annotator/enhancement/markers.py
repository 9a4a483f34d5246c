"""Candidate labels with a case marker, such as `obl:in`, `nmod:gen` or `conj:and`."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from annotator.enhancement.basic_tree import BasicTree
from annotator.treebank.enhanced import get_base_relation

MARKED_RELATIONS = ("obl", "nmod", "advcl", "acl", "conj")


class MarkedLabel(NamedTuple):
    label: str
    source: str  # Where the marker is in the tree, such as "own" or "conjunct"; "none" without one.
    marker: str  # The lemmas of the marker as they are in the tree.
    template: str  # The parts of `label`: Relation, Subtype, Marker, Case.


def list_marked_labels(
    tree: BasicTree, word: int, label: str, spellings: Mapping[str, str]
) -> list[MarkedLabel]:
    """Return the ways in which treebanks extend `label` on an edge to `word`, plain one first.

    `spellings` maps markers to their learned spelling in labels, such as `&` to `and`.
    """
    relation = get_base_relation(label)
    if relation not in MARKED_RELATIONS:
        return [MarkedLabel(label, "none", "", "RS")]
    stems = {relation: "R", label: "RS"}
    cases = {"": ""}
    for owner in (word, *tree.get_children(word, "case")[:1]):
        if case := tree.get_feature(owner, "Case"):
            cases.setdefault(f":{case.split(',')[0].lower()}", "C" if owner == word else "P")
    markers = [("none", "", "")]
    for source, marker in _find_markers(tree, word, relation):
        if marker.replace("_", "").isalpha():
            markers.append((source, marker, f":{marker}"))
        if marker in spellings:
            markers.append((f"{source}-respelled", marker, f":{spellings[marker]}"))
    return [
        MarkedLabel(
            stem + suffix + case, source, marker, f"{stems[stem]}{'M' * bool(suffix)}{code}"
        )
        for source, marker, suffix in markers
        for stem in reversed(stems)
        for case, code in cases.items()
    ]


def _find_markers(tree: BasicTree, word: int, relation: str) -> Iterator[tuple[str, str]]:
    """Yield the source and the spelling of each marker that may apply to `word`."""
    head = tree.heads[word]
    if relation == "conj":
        later = [c for c in tree.get_children(head, "conj") if c > word]
        earlier = [c for c in tree.get_children(head, "conj") if c < word]
        owners = [("own", word), *(("later", c) for c in later), *(("earlier", c) for c in earlier)]
        owners.append(("first", head))
        relations: tuple[str, ...] = ("cc",)
    else:
        owners = [("own", word)]
        if tree.relations[word] == "conj":
            earlier = [c for c in tree.get_children(head, "conj") if c < word]
            owners += [("first", head), *(("earlier", c) for c in reversed(earlier))]
        relations = ("case", "mark")
        for adverb in tree.get_children(word, "advmod") if relation == "advcl" else ():
            if adverb < word and tree.get_feature(adverb, "PronType") in ("Int", "Rel"):
                yield "adverb", tree.lemmas[adverb]
    for source, owner in owners:
        children = tree.get_children(owner, *relations)
        spellings = [_spell_marker(tree, child) for child in children]
        for index, (child, spelling) in enumerate(zip(children, spellings, strict=True)):
            position = f"{source}-{tree.labels[child]}-{index}/{len(children)}"
            yield position, spelling
            if (form := _spell_marker(tree, child, use_forms=True)) != spelling:
                yield f"{position}-form", form
            if spelling != tree.lemmas[child]:
                yield f"{position}-first-word", tree.lemmas[child]
        if len(children) > 1:
            yield f"{source}-all", "_".join(spellings)
        if children:
            return  # The nearest conjunct with a marker hides the others.


def _spell_marker(tree: BasicTree, word: int, use_forms: bool = False) -> str:
    parts = sorted([word, *tree.get_children(word, "fixed")])
    return "_".join(tree.rows[p].form.lower() if use_forms else tree.lemmas[p] for p in parts)
