"""Pseudo-projective parsing (Nivre and Nilsson 2005, the "head" scheme).

A crossing arc is lifted until it crosses nothing, and its label gains the label of its true
head, by which that head is looked for again after parsing.
"""

from collections.abc import Container

from annotator.parser.example import Example
from annotator.treebank import tree

LIFT_SEPARATOR = "\t"  # no real label can hold a tab


def strip_lift_marker(label: str) -> str:
    return label.partition(LIFT_SEPARATOR)[0]


def lift_arcs(example: Example, marked: bool) -> Example:
    """Return `example` with a projective tree; without a complete tree, unchanged."""
    heads = example.heads
    if not tree.is_tree(heads):
        return example
    cells = [dict(word) for word in example.cells]
    while crossing := tree.find_non_projective(heads):
        word = min(crossing, key=lambda word: abs(word - (heads[word - 1] or 0)))
        head = heads[word - 1] or 0
        own, true_head = cells[word - 1], example.cells[head - 1]
        if marked and LIFT_SEPARATOR not in own.get("deprel", LIFT_SEPARATOR):
            own["deprel"] += LIFT_SEPARATOR + true_head.get("deprel", "_")
        heads[word - 1] = heads[head - 1]
        own["head"] = str(heads[word - 1])
    return example._replace(cells=cells)


def restore_arcs(heads: list[int], labels: list[str], pinned: Container[int]) -> list[int]:
    """Return the heads after lowering each marked, unpinned word to the nearest matching head."""
    heads = list(heads)
    for word, label in enumerate(labels, 1):
        _, marked, head_label = label.partition(LIFT_SEPARATOR)
        if not marked or word in pinned:
            continue
        children = tree.get_children(heads)
        below = [child for child in children[heads[word - 1]] if child != word]
        for candidate in below:
            if strip_lift_marker(labels[candidate - 1]) == head_label:
                heads[word - 1] = candidate
                break
            below.extend(children[candidate])
    return heads
