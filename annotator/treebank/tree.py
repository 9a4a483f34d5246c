"""Properties of a dependency tree, computed from its heads.

`heads[n - 1]` is the head of word n: 0 for the root, None for no head. Every function also
accepts partial trees, several roots and cycles.
"""

from collections.abc import Sequence
from typing import NamedTuple

Heads = Sequence[int | None]


class Problem(NamedTuple):
    kind: str
    """One of "missing-head", "cycle", "several-roots" and "no-root"."""
    words: tuple[int, ...]
    message: str


def get_children(heads: Heads) -> list[list[int]]:
    """Return the dependents of each word, in order; entry 0 contains the roots."""
    dependents: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        if head is not None:
            dependents[head].append(word)
    return dependents


def get_roots(heads: Heads) -> list[int]:
    return [word for word, head in enumerate(heads, 1) if head == 0]


def get_ancestors(heads: Heads, word: int) -> list[int]:
    """Return the ancestors of `word`, nearest first, excluding 0 and `word` itself."""
    visited = {word: None}
    head = heads[word - 1]
    while head and head not in visited:
        visited[head] = None
        head = heads[head - 1]
    return list(visited)[1:]


def get_descendants(heads: Heads, word: int) -> set[int]:
    """Return the descendants of `word`, excluding itself."""
    return _collect_descendants(get_children(heads), word)


def _collect_descendants(dependents: list[list[int]], word: int) -> set[int]:
    results = [word]
    for parent in results:
        results.extend(child for child in dependents[parent] if child != word)
    return set(results[1:])


def find_cycles(heads: Heads) -> list[tuple[int, ...]]:
    """Return each cycle's words in sentence order. A self-loop is a cycle."""
    results = []
    reached_from = [0] * (len(heads) + 1)
    for start in range(1, len(heads) + 1):
        word: int | None = start
        while word and not reached_from[word]:
            reached_from[word] = start
            word = heads[word - 1]
        if word and reached_from[word] == start:
            results.append(tuple(sorted([word, *get_ancestors(heads, word)])))
    return results


def is_tree(heads: Heads) -> bool:
    """Return whether every word has a head, exactly one is the root, and there is no cycle."""
    return None not in heads and heads.count(0) == 1 and not find_cycles(heads)


def find_problems(heads: Heads) -> list[Problem]:
    """Return every violation of the tree constraints in `heads`."""
    results = []
    if missing := tuple(word for word, head in enumerate(heads, 1) if head is None):
        results.append(Problem("missing-head", missing, f"no head on {_format_word_list(missing)}"))
    results += [
        Problem("cycle", cycle, f"a cycle through {_format_word_list(cycle)}")
        for cycle in find_cycles(heads)
    ]
    root_words = tuple(get_roots(heads))
    if len(root_words) > 1:
        results.append(
            Problem("several-roots", root_words, f"several roots: {_format_word_list(root_words)}")
        )
    elif heads and not root_words and not missing:
        results.append(Problem("no-root", (), "no word is the root"))
    return results


def _format_word_list(words: tuple[int, ...]) -> str:
    numbers = ", ".join(map(str, words[:10])) + (", …" if len(words) > 10 else "")
    return f"word {numbers}" if len(words) == 1 else f"words {numbers}"


def find_non_projective(heads: Heads) -> dict[int, tuple[int, ...]]:
    """Map the dependent of each non-projective arc to the words that make it non-projective.

    Those lie between the arc's ends without descending from its head. In a partial tree, a word
    whose chain of heads is unfinished may yet descend from it, and does not count while it can.
    """
    if not _has_crossing_arcs(heads):
        return {}
    dependents = get_children(heads)
    unfinished = [word for word, head in enumerate(heads, 1) if head is None]
    fragments = [{top} | _collect_descendants(dependents, top) for top in unfinished]
    results = {}
    for head, words in enumerate(dependents):
        if head == 0 or all(abs(word - head) < 2 for word in words):
            continue
        dominated = _collect_descendants(dependents, head).union(
            *(f for f in fragments if head not in f)
        )
        for word in words:
            between = range(min(word, head) + 1, max(word, head))
            if causes := tuple(other for other in between if other not in dominated):
                results[word] = causes
    return dict(sorted(results.items()))


def _has_crossing_arcs(heads: Heads) -> bool:
    """Return False if `heads` is certainly projective; True requires the full search."""
    if None in heads:
        return any(heads)
    spans = sorted(
        (head, -word) if head < word else (word, -head)
        for word, head in enumerate(heads, 1)
        if head is not None
    )
    open_ends = [len(heads) + 1]
    for start, negated_end in spans:
        while open_ends[-1] <= start:
            open_ends.pop()
        if -negated_end > open_ends[-1]:
            return True
        open_ends.append(-negated_end)
    return bool(find_cycles(heads))


def find_path(heads: Heads, start: int, end: int) -> list[int]:
    """Return the words from `start` via the common ancestor to `end`; [] if there is none."""
    up = [start, *get_ancestors(heads, start)]
    down = [end, *get_ancestors(heads, end)]
    for steps, word in enumerate(up):
        if word in down:
            return up[: steps + 1] + down[: down.index(word)][::-1]
    return []
