"""Write predicted edges to DEPS without replacing a manual edge."""

from collections.abc import Iterable, Mapping

from annotator.enhancement.model import Enhancer
from annotator.treebank import enhanced, provenance, tree
from annotator.treebank.enhanced import Edge
from annotator.treebank.sentence import Row, Sentence

type _EdgesByWord = Mapping[str, set[Edge]]


def enhance_sentence(sentence: Sentence, enhancer: Enhancer, overwrite: bool = False) -> Sentence:
    """Predict each DEPS cell that is empty or predicted, or all of them with `overwrite`.

    Return `sentence` unchanged unless its heads form a tree. In a manual sentence the new cells
    are marked as unverified, so that they are neither scored as gold nor learned from.
    """
    predicted = _group_edges(enhancer.predict_edges(sentence))
    is_predicted = provenance.is_predicted(sentence)
    may_be_manual = provenance.is_externally_edited(sentence)
    pairs = zip(sentence.words, provenance.get_manual_columns(sentence), strict=True)
    manual_ids = {
        word.id
        for word, manual in pairs
        if "deps" in provenance.get_word_pins(word)
        or (word.deps != "_" and (may_be_manual or "deps" in manual))
    }
    if overwrite:
        manual_ids.clear()
    result = _write_edges(sentence, {w: e for w, e in predicted.items() if w not in manual_ids})
    if result == sentence or (is_predicted and may_be_manual):
        return result
    if not is_predicted:
        unverified = provenance.get_unverified_columns(sentence) | {"deps"}
        result = provenance.with_unverified_columns(result, unverified)
    words = []
    for word in result.words:
        pins = provenance.get_word_pins(word)
        words.append(
            provenance.with_pins(
                word, pins | {"deps"} if word.id in manual_ids else pins - {"deps"}
            )
        )
    result = result.with_words(words)
    return provenance.write_checksum(result) if is_predicted else result


def update_predicted_graph(sentence: Sentence, enhancer: Enhancer) -> Sentence:
    """Predict the unpinned DEPS of a parsed `sentence` again, if it has an enhanced graph."""
    is_eligible = (
        provenance.is_predicted(sentence)
        and provenance.can_parser_modify(sentence)
        and enhanced.has_enhanced_graph(sentence)
    )
    return enhance_sentence(sentence, enhancer) if is_eligible else sentence


def follow_tree_edit(before: Sentence, after: Sentence, enhancer: Enhancer) -> Sentence:
    """Return `after`, a manual edit of `before`, with a graph that follows its tree.

    In a manual graph this is a three-way merge: only the edges that the model derives from one
    tree and not from the other are changed, so the user's deviations from the model remain.
    """
    if provenance.is_predicted(after) and provenance.can_parser_modify(after):
        return update_predicted_graph(after, enhancer)
    has_same_nodes = [row.id for row in before.rows] == [row.id for row in after.rows]
    if not (has_same_nodes and enhanced.has_enhanced_graph(after) and tree.is_tree(after.heads)):
        return after
    new = _group_edges(enhancer.predict_edges(after))
    # An incomplete tree has no prediction; its graph only repeats its arcs.
    arcs = (enhanced.get_basic_edge(word) for word in before.words if word.head != "_")
    old = _group_edges(enhancer.predict_edges(before) or arcs)
    changed = {
        word.id: _merge_edges(previous, word, old.get(word.id, set()), new[word.id])
        for previous, word in zip(before.words, after.words, strict=True)
        if old.get(word.id) != new[word.id] and not _has_manual_deps(previous, word)
    }
    result = _write_edges(after, changed)
    return after if result == after else provenance.update_checksum(after, result)


def _has_manual_deps(previous: Row, word: Row) -> bool:
    """Return whether DEPS is pinned, or was set by the edit that turned `previous` into `word`."""
    automatic = enhanced.move_mirror_edge(previous, word._replace(deps=previous.deps))
    return "deps" in provenance.get_word_pins(word) or (
        word.deps != automatic.deps and word.head == previous.head
    )


def _merge_edges(previous: Row, word: Row, old: set[Edge], new: set[Edge]) -> set[Edge]:
    """Apply the difference between the predictions `old` and `new` to the edges of `word`."""
    previous_edges = set(enhanced.get_incoming_edges(previous))
    if previous_edges == old:
        return new
    kept = set(enhanced.get_incoming_edges(word)) - (old - new)
    rejected_heads = {edge.head for edge in old} - {edge.head for edge in previous_edges}
    blocked_heads = rejected_heads | {edge.head for edge in kept}
    return kept | {edge for edge in new - old if edge.head not in blocked_heads}


def _group_edges(edges: Iterable[Edge]) -> dict[str, set[Edge]]:
    groups: dict[str, set[Edge]] = {}
    for edge in edges:
        groups.setdefault(edge.dependent, set()).add(edge)
    return groups


def _write_edges(sentence: Sentence, incoming: _EdgesByWord) -> Sentence:
    """Replace the edges of the words in `incoming`, and keep those words reachable."""
    rows = [
        enhanced.with_edges(row, incoming[row.id])
        if row.id in incoming and enhanced.is_edge_list(row.deps)
        else row
        for row in sentence.rows
    ]
    if tuple(rows) == sentence.rows:
        return sentence
    empty_node_ids = [row.id for row in rows if row.is_empty_node]
    return sentence.with_rows(enhanced.reconnect_nodes(rows, {*incoming, *empty_node_ids}))
