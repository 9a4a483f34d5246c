"""Build one tree from the arcs of several."""

from collections.abc import Iterable

from annotator.treebank import tree


def build_tree_from_candidates(
    word_count: int, candidate_arcs: Iterable[tuple[int, int | None]]
) -> list[int]:
    """Return the heads of a tree, from (word, head) `candidate_arcs` in order of preference.

    A candidate is skipped if the word has a head, or if it would create a cycle or a second
    root. The remaining words are attached to the root word.
    """
    heads: list[int | None] = [None] * word_count
    for word, head in candidate_arcs:
        if head is None or head == word or heads[word - 1] is not None:
            continue
        if word not in tree.get_ancestors(heads, head) if head else 0 not in heads:
            heads[word - 1] = head
    if 0 not in heads:
        heads[heads.index(None)] = 0
    root = heads.index(0) + 1
    return [root if head is None else head for head in heads]


def find_new_problem(
    merged: tree.Heads, ours: tree.Heads, theirs: tree.Heads
) -> tree.Problem | None:
    """Return a cycle or an extra root of `merged` that neither side has."""
    known = tree.find_cycles(ours) + tree.find_cycles(theirs)
    max_root_count = max(ours.count(0), theirs.count(0))
    for problem in tree.find_problems(merged):
        if problem.kind == "cycle" and problem.words not in known:
            return problem
        if problem.kind == "several-roots" and len(problem.words) > max_root_count:
            return problem
    return None
