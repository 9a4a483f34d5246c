"""Manual edits to the enhanced graph: edges and empty nodes."""

from collections.abc import Iterable

from annotator.treebank import enhanced, fields
from annotator.treebank.edits.cell_edits import NodeId, get_row, set_cells
from annotator.treebank.edits.recording import finalize_edit
from annotator.treebank.edits.renumbering import renumber_rows
from annotator.treebank.edits.spans import remap_spans
from annotator.treebank.enhanced import Edge
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Row, Sentence


def add_edge(sentence: Sentence, dependent: NodeId, head: NodeId, label: str) -> Sentence:
    return _update_edges(sentence, added=[Edge(str(head), str(dependent), label)])


def remove_edge(sentence: Sentence, edge: Edge) -> Sentence:
    return _update_edges(sentence, removed=[edge])


def change_edge(
    sentence: Sentence,
    edge: Edge,
    head: NodeId | None = None,
    label: str | None = None,
    dependent: NodeId | None = None,
) -> Sentence:
    """Replace the `head`, `label` or `dependent` of `edge`."""
    new = Edge(
        edge.head if head is None else str(head),
        edge.dependent if dependent is None else str(dependent),
        edge.label if label is None else label,
    )
    return _update_edges(sentence, removed=[edge], added=[new])


def copy_tree_to_graph(sentence: Sentence) -> Sentence:
    """Copy the basic arc into DEPS for each word that has no enhanced edge.

    The copies are not pinned: each has the provenance of its arc.
    """
    get_row(sentence, 1)
    words = [
        enhanced.with_edges(word, [enhanced.get_basic_edge(word)])
        if word.deps == "_" and word.head != "_"
        else word
        for word in sentence.words
    ]
    return finalize_edit(sentence, sentence.with_words(words))


def insert_empty_node(sentence: Sentence, after: NodeId, form: str = "_") -> Sentence:
    """Insert an empty node without edges after the node `after`; 0 is the sentence start."""
    rows = list(sentence.rows)
    previous = get_row(sentence, 1 if str(after) == "0" else after)
    if previous.is_range:
        previous = get_row(sentence, previous.span[1])
    position = 0 if str(after) == "0" else rows.index(previous) + 1
    rows.insert(position, Row(f"0.{len(rows)}", fields.normalize_cell("form", form)))
    return finalize_edit(
        sentence, sentence.with_rows(renumber_rows(sentence, remap_spans(sentence, rows)))
    )


def delete_empty_node(sentence: Sentence, node: str) -> Sentence:
    """Delete the empty node `node` and its edges. A disconnected word gets its basic arc."""
    if not get_row(sentence, node).is_empty_node:
        raise EditRefused(f"{node} is not an empty node")
    rows = [row for row in sentence.rows if row.id != node]
    return finalize_edit(
        sentence, sentence.with_rows(renumber_rows(sentence, remap_spans(sentence, rows)))
    )


def _update_edges(
    sentence: Sentence, removed: Iterable[Edge] = (), added: Iterable[Edge] = ()
) -> Sentence:
    incoming: dict[str, list[Edge]] = {}

    def get_incoming(node: str) -> list[Edge]:
        row = get_row(sentence, node)
        if not enhanced.is_edge_list(row.deps):
            raise EditRefused(f"the DEPS of {node} holds something else than edges; clear it first")
        return incoming.setdefault(node, enhanced.get_incoming_edges(row))

    for edge in removed:
        if edge not in get_incoming(edge.dependent):
            raise EditRefused(f"there is no edge {edge.head}:{edge.label} to {edge.dependent}")
        get_incoming(edge.dependent).remove(edge)
    for edge in added:
        label = fields.normalize_cell("deprel", edge.label)
        if label == "_" or "|" in label:
            raise EditRefused("an enhanced edge needs one label")
        get_incoming(edge.dependent).append(edge._replace(label=label))
    cells: dict[tuple[NodeId, str], str] = {
        (node, "deps"): fields.join_items(f"{edge.head}:{edge.label}" for edge in edges)
        for node, edges in incoming.items()
    }
    return set_cells(sentence, cells)
