"""Renumber rows after insertions and deletions, and update every reference to a node ID."""

import re
from collections.abc import Mapping, Sequence

from annotator.treebank import enhanced, fields
from annotator.treebank.sentence import Row, Sentence

# MISC items whose values name a node: `CopyOf=5`, `CxnElt=5:Name,9:Name`.
_NODE_IN_MISC = re.compile(r"([0-9]+(?:\.[0-9]+)?)((?::.*)?)")
_NODE_REFERENCE_KEYS = ("CopyOf", "CxnElt", "Args")


def renumber_rows(
    before: Sentence, rows: Sequence[Row], redirect: Mapping[str, str] | None = None
) -> list[Row]:
    """Assign consecutive IDs to `rows`, the edited rows of `before`, in the order given.

    Input IDs must be unique and have the syntax of a word, range or empty node ID. A range may
    be at any index and names its first and last word. A reference to a removed node follows
    `redirect` or is dropped; the enhanced graph stays connected.
    """
    new_id = {"0": "0"}
    word = empty = 0
    for row in rows:
        if row.is_empty_node:
            empty += 1
            new_id[row.id] = f"{word}.{empty}"
        elif not row.is_range:
            word, empty = word + 1, 0
            new_id[row.id] = str(word)
    connected = {
        new_id[node] for node in enhanced.find_reachable_nodes(before.rows) if node in new_id
    }
    new_id |= {old: new_id[new] for old, new in (redirect or {}).items() if new in new_id}

    ranges = {row.id.partition("-")[0]: row for row in rows if row.is_range}
    result = []
    for row in rows:
        if token := ranges.get(row.id):
            result.append(token._replace(id="-".join(new_id[end] for end in token.id.split("-"))))
        if not row.is_range:
            result.append(remap_row_ids(row, new_id))
    return enhanced.reconnect_nodes(result, connected)


def remap_row_ids(row: Row, new_id: Mapping[str, str]) -> Row:
    """Return `row` with IDs mapped by `new_id`; references to unmapped nodes are dropped."""
    moved = row._replace(id=new_id[row.id], head=new_id.get(row.head, "_"))
    if row.deps.isdigit():  # CoNLL-X keeps a second head here.
        moved = moved._replace(deps=new_id.get(row.deps, "_"))
    elif enhanced.is_edge_list(row.deps):
        edges = enhanced.get_incoming_edges(row)
        if any(new_id.get(edge.head) != edge.head for edge in edges) or moved.id != row.id:
            kept = (edge._replace(head=new_id[edge.head]) for edge in edges if edge.head in new_id)
            moved = enhanced.with_edges(moved, kept)
    for key in _NODE_REFERENCE_KEYS:
        if value := fields.get_value(moved.misc, key):
            parts = filter(None, (_remap_item(part, new_id) for part in value.split(",")))
            moved = moved._replace(misc=fields.set_value(moved.misc, key, ",".join(parts) or None))
    return moved


def _remap_item(item: str, new_id: Mapping[str, str]) -> str | None:
    match = _NODE_IN_MISC.fullmatch(item)
    if not match:
        return item
    return new_id[match[1]] + match[2] if match[1] in new_id else None


def allocate_ids(rows: Sequence[Row], count: int) -> list[str]:
    """Return `count` temporary word IDs, valid until `renumber_rows` replaces them."""
    return [str(len(rows) + step) for step in range(1, count + 1)]
