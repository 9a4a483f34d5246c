"""Read the enhanced graph in the DEPS column and synchronize it with the basic tree."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from annotator.treebank import fields
from annotator.treebank.sentence import Row, Sentence

_EDGE = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,6})?):(.+)")
_CASE_MARKED = {"obl", "nmod", "advcl", "acl"}


class Edge(NamedTuple):
    """An enhanced edge. Node IDs are strings, since empty nodes have IDs like "5.1"."""

    head: str
    dependent: str
    label: str


def get_base_relation(label: str) -> str:
    """Return the relation `label` without its subtype or case marker."""
    return label.partition(":")[0]


def is_edge_list(deps: str) -> bool:
    """Return whether `deps` is `_` or a list of edges. CoNLL-X stores PHEAD in that column."""
    return len(_parse_deps(deps)) == len(fields.split_items(deps))


def get_incoming_edges(row: Row) -> list[Edge]:
    """Return the edges whose dependent is `row`."""
    return [Edge(head, row.id, label) for head, label in _parse_deps(row.deps)]


@lru_cache(maxsize=4096)
def _parse_deps(deps: str) -> tuple[tuple[str, str], ...]:
    matches = map(_EDGE.fullmatch, fields.split_items(deps))
    return tuple((edge[1], edge[2]) for edge in matches if edge)


def get_edges(sentence: Sentence) -> list[Edge]:
    """Return every edge whose head exists in `sentence`."""
    ids = {"0", *(row.id for row in sentence.rows)}
    return [edge for row in sentence.rows for edge in get_incoming_edges(row) if edge.head in ids]


def has_enhanced_graph(sentence: Sentence) -> bool:
    return any(
        row.is_empty_node or (row.deps != "_" and get_incoming_edges(row)) for row in sentence.rows
    )


def with_edges(row: Row, incoming: Iterable[Edge]) -> Row:
    """Return `row` with `incoming` as its DEPS: in UD order, without duplicates or self-loops."""
    pairs = {(edge.head, edge.label) for edge in incoming if edge.head != row.id}
    ordered = sorted(pairs, key=lambda pair: ([*map(int, pair[0].split("."))], pair[1]))
    return row._replace(deps=fields.join_items(f"{head}:{label}" for head, label in ordered))


def get_basic_edge(word: Row) -> Edge:
    """Return the basic arc of `word` as an edge; a missing label becomes `dep`."""
    return Edge(word.head, word.id, "dep" if word.deprel == "_" else word.deprel)


def find_mirror_edge(word: Row) -> Edge | None:
    """Return the enhanced edge that repeats the basic arc of `word`, ignoring case markers."""
    label = get_basic_edge(word).label
    candidates = [
        e
        for e in get_incoming_edges(word)
        if e.head == word.head and get_base_relation(e.label) == get_base_relation(label)
    ]
    return min(
        candidates, key=lambda e: (e.label != label, not e.label.startswith(label)), default=None
    )


def move_mirror_edge(old: Row, new: Row) -> Row:
    """Return `new` with the edge that mirrored the arc of `old` updated to the new arc.

    A manually deleted mirror edge is not restored. A word without an arc or an edge gets its
    first edge, so the sentence must have an enhanced graph.
    """
    if (old.head, old.deprel) == (new.head, new.deprel) or not is_edge_list(new.deps):
        return new
    mirror = find_mirror_edge(old._replace(deps=new.deps, id=new.id))
    if mirror is None and (old.head, new.deps) != ("_", "_"):
        return new
    kept = [edge for edge in get_incoming_edges(new) if edge != mirror]
    if new.head != "_":
        edge = get_basic_edge(new)
        if mirror is not None:
            edge = edge._replace(label=_transfer_case_marker(mirror.label, old.deprel, edge.label))
        kept.append(edge)
    return with_edges(new, kept)


def _transfer_case_marker(label: str, old: str, new: str) -> str:
    """Return the enhanced `label` of the relation `old` for the relation `new`.

    `obl:in` becomes `nmod:in` for nmod and `obl:arg:in` for obl:arg, but plain `obj` for obj.
    """
    if old == new:
        return label
    old_base, *old_subtypes = old.split(":")
    new_base, *new_subtypes = new.split(":")
    takes_marker = old_base == new_base or {old_base, new_base} <= _CASE_MARKED
    if not takes_marker or "relcl" in new_subtypes:
        return new
    markers = (part for part in label.split(":")[1:] if part not in old_subtypes + new_subtypes)
    return ":".join([new, *markers])


def fill_deps_from_tree(rows: Sequence[Row], free: Collection[str]) -> list[Row]:
    """Set the DEPS of the words whose IDs are in `free` to mirror the basic tree.

    The edges of other nodes may contradict the tree and disconnect a subgraph from the root,
    which UD forbids. A free word in that subgraph gets an additional edge that reconnects it.
    """
    rows = [
        with_edges(row, [get_basic_edge(row)]) if row.id in free and row.head != "_" else row
        for row in rows
    ]
    reached = find_reachable_nodes(rows)
    for position, row in enumerate(rows):
        if row.id in free and row.id not in reached:
            rows[position] = with_edges(
                row, [*get_incoming_edges(row), _create_fallback_edge(rows, row, reached)]
            )
            reached = find_reachable_nodes(rows)
    return rows


def reconnect_nodes(rows: Sequence[Row], connected: Collection[str]) -> list[Row]:
    """Reconnect the nodes in `connected` that an edit made unreachable from the root.

    An empty node without edges is attached to the root word, or becomes the root. A word gets
    its basic arc as an edge.
    """
    rows = list(rows)
    while True:
        reached = find_reachable_nodes(rows)
        disconnected = [
            index for index, row in enumerate(rows) if row.id in connected and row.id not in reached
        ]
        disconnected.sort(key=lambda index: (rows[index].deps != "_", rows[index].is_word))
        for position in disconnected:
            row = rows[position]
            if row.head in reached or (row.is_empty_node and row.deps == "_"):
                link = (
                    get_basic_edge(row)
                    if row.is_word
                    else _create_fallback_edge(rows, row, reached)
                )
                rows[position] = with_edges(row, [*get_incoming_edges(row), link])
                break
        else:
            return rows


def _create_fallback_edge(rows: Sequence[Row], node: Row, reached: Collection[str]) -> Edge:
    root_id = next((row.id for row in rows if row.head == "0" and row.id in reached), "0")
    return Edge(root_id, node.id, "root" if root_id == "0" else "dep")


def find_reachable_nodes(rows: Sequence[Row]) -> set[str]:
    """Return the IDs of the nodes that are reachable from the root through enhanced edges."""
    dependents: dict[str, list[str]] = {}
    for row in rows:
        for edge in get_incoming_edges(row):
            dependents.setdefault(edge.head, []).append(row.id)
    reached = ["0"]
    for node in reached:
        reached += dependents.pop(node, [])
    return set(reached)
