"""The best tree with one root under arc scores [dependent, head], where 0 is the root.

Both decoders penalize each root arc by more than any tree can gain, so the best tree has one.
"""

import numpy as np
from numpy.typing import NDArray

from annotator.parser.analysis import Floats
from annotator.parser.decoding.compiled import compile_function
from annotator.parser.transitions.system import NONE, Ints

# Kinds of span in Eisner's chart. Each has its head at one end.
OPEN, CLOSED = 0, 1


def decode_spanning_tree(scores: Floats) -> Ints:
    """Return the maximum spanning tree (Chu, Liu and Edmonds). Entry 0 is NONE."""
    return _decode_chu_liu_edmonds(_penalize_root_arcs(scores))


def decode_projective_tree(scores: Floats) -> Ints:
    """Return the best projective tree (Eisner 1996). Entry 0 is NONE."""
    return _decode_eisner(_penalize_root_arcs(scores))


def _penalize_root_arcs(scores: Floats) -> NDArray[np.float64]:
    penalized = scores.astype(np.float64)
    penalized[:, 0] -= 1 + len(scores) * np.ptp(penalized)
    return penalized


@compile_function
def _decode_chu_liu_edmonds(scores: NDArray[np.float64]) -> Ints:
    """Return the maximum arborescence in O(N^2), contracting cycles as in Tarjan (1977).

    Nodes below N are words; each contracted cycle becomes a new node. An arc is stored as
    `dependent * N + head`, always in terms of the original words.
    """
    size = len(scores)
    weights = np.full((2 * size, size), -np.inf)  # [node, head word] best arc into the node
    entries = np.zeros((2 * size, size), dtype=np.int64)  # the word at which that arc enters
    for word, head in np.ndindex(scores.shape):
        weights[word, head], entries[word, head] = scores[word, head], word
    outermost = np.arange(size)  # the uncontracted node that contains each word
    parents = np.full(2 * size, NONE)  # the cycle into which each node was contracted
    arcs = np.full(2 * size, NONE)
    node, node_count = 1, size
    while node < node_count:
        best = 0
        for head in range(1, size):
            if outermost[head] != node and weights[node, head] > weights[node, best]:
                best = head
        arcs[node] = entries[node, best] * size + best
        ancestor = outermost[best]
        while ancestor != node and arcs[ancestor] != NONE:
            ancestor = outermost[arcs[ancestor] % size]
        if ancestor == node:
            cycle, member = node_count, node
            node_count += 1
            while parents[member] == NONE:
                parents[member] = cycle
                replaced = weights[member, arcs[member] % size]
                for head in range(size):
                    if weights[member, head] - replaced > weights[cycle, head]:
                        weights[cycle, head] = weights[member, head] - replaced
                        entries[cycle, head] = entries[member, head]
                member = outermost[arcs[member] % size]
            for word in range(size):
                if parents[outermost[word]] == cycle:
                    outermost[word] = cycle
        node += 1
    # Expand from the last cycle: the arc into a node overrides the arcs of the nested nodes
    # that contain its dependent.
    for node in range(node_count - 1, size - 1, -1):
        nested = arcs[node] // size
        while parents[nested] != node:
            nested = parents[nested]
        arcs[nested] = arcs[node]
    heads = np.full(size, NONE, dtype=np.int32)
    for word in range(1, size):
        heads[word] = arcs[word] % size
    return heads


@compile_function
def _decode_eisner(scores: NDArray[np.float64]) -> Ints:
    size = len(scores)
    best = np.full((2, size, size), -np.inf)  # [kind, head, other end]
    split = np.zeros((2, size, size), dtype=np.int64)
    for word in range(size):
        best[CLOSED, word, word] = 0.0
    for width in range(1, size):
        for left in range(size - width):
            right = left + width
            for head, end, step in ((left, right, 1), (right, left, -1)):
                if end == 0:
                    continue
                for cut in range(head, end, step):
                    total = best[CLOSED, head, cut] + best[CLOSED, end, cut + step]
                    if total + scores[end, head] > best[OPEN, head, end]:
                        best[OPEN, head, end] = total + scores[end, head]
                        split[OPEN, head, end] = cut
                for cut in range(head + step, end + step, step):
                    total = best[OPEN, head, cut] + best[CLOSED, cut, end]
                    if total > best[CLOSED, head, end]:
                        best[CLOSED, head, end] = total
                        split[CLOSED, head, end] = cut
    heads = np.full(size, NONE, dtype=np.int32)
    spans = [(CLOSED, 0, size - 1)]
    while spans:
        kind, head, end = spans.pop()
        cut = split[kind, head, end]
        if kind == OPEN:
            heads[end] = head
            spans.append((CLOSED, head, cut))
            spans.append((CLOSED, end, cut + (1 if head < end else -1)))
        elif head != end:
            spans.append((OPEN, head, cut))
            spans.append((CLOSED, cut, end))
    return heads
