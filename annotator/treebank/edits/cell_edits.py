"""Manual edits to cells, arcs and comments. Each is a pure function that pins the cells it sets.

A word is identified by its number; a multiword token or an empty node by its ID, such as "3-4"
or "5.1". An invalid edit raises `EditRefused`.
"""

import re
from collections.abc import Iterable, Mapping

from annotator.treebank import enhanced, fields, provenance, text_sync, tree
from annotator.treebank.edits.recording import (
    finalize_edit,
    preserve_connectivity,
    record,
)
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import COLUMNS, Row, Sentence

NodeId = int | str
_PROVENANCE_KEYS = ("status", "parser")


def get_row(sentence: Sentence, node: NodeId) -> Row:
    provenance.get_word(sentence, 1)
    for row in sentence.rows:
        if row.id == str(node):
            return row
    raise EditRefused(f"the sentence has no word {node}")


def attach(sentence: Sentence, word: int, head: int, deprel: str | None = None) -> Sentence:
    """Attach `word` to `head` (0 for the root) without creating a cycle or a second root.

    If `head` is a descendant of `word`, it inherits the previous arc of `word`, so attaching a head
    to its dependent swaps the two. A new root becomes the head of the previous root. These inferred
    arcs stay unpinned, as does the label when `deprel` is None.
    """
    old = provenance.get_word(sentence, word)
    if head == word:
        raise EditRefused("a word cannot be its own head")
    roots = tree.get_roots(sentence.heads)
    arcs = {word: (str(head), "dep" if old.head == "0" and head else old.deprel)}
    if head:
        promoted = provenance.get_word(sentence, head)
        if word in tree.get_ancestors(sentence.heads, head):
            on_cycle = any(word in loop for loop in tree.find_cycles(sentence.heads))
            arcs[head] = ("_", "_") if on_cycle else (old.head, old.deprel)
            if promoted.head == old.id:
                arcs[word] = (str(head), promoted.deprel)
    elif word not in roots:
        arcs[word] = ("0", sentence.words[roots[0] - 1].deprel if roots else "root")
        if len(roots) == 1:
            arcs[roots[0]] = (str(word), "dep")
    pinned_columns = {"head"}
    if deprel is not None:
        arcs[word] = (str(head), fields.normalize_cell("deprel", deprel))
        pinned_columns.add("deprel")

    words, has_enhanced_graph = list(sentence.words), enhanced.has_enhanced_graph(sentence)
    for number, (new_head, label) in arcs.items():
        previous = words[number - 1]
        row = previous._replace(head=new_head, deprel=label)
        replaced = {c for c in ("head", "deprel") if getattr(row, c) != getattr(previous, c)}
        row = provenance.with_pins(row, provenance.get_word_pins(row) - replaced)
        row = provenance.with_manual_cells(
            sentence, row, pinned_columns if number == word else set()
        )
        words[number - 1] = enhanced.move_mirror_edge(previous, row) if has_enhanced_graph else row
    return finalize_edit(sentence, preserve_connectivity(sentence, sentence.with_words(words)))


def detach(sentence: Sentence, word: int) -> Sentence:
    """Clear HEAD and DEPREL of `word`."""
    return set_cells(sentence, {(word, "head"): "_", (word, "deprel"): "_"})


def set_cell(sentence: Sentence, word: NodeId, column: str, value: str) -> Sentence:
    """Set one cell in a standard or a CoNLL-U Plus `column`. HEAD is delegated to `attach`."""
    row = get_row(sentence, word)
    if (
        column == "head"
        and row.is_word
        and (head := _validate_cell(sentence, row, column, value)) != "_"
    ):
        return attach(sentence, int(row.id), int(head))
    return set_cells(sentence, {(word, column): value})


def set_cells(sentence: Sentence, cells: Mapping[tuple[NodeId, str], str]) -> Sentence:
    """Set `cells`, keyed by (node ID, column). Heads are stored as given, without repair."""
    rows = {row.id: row for row in sentence.rows}
    pinned_columns: dict[str, set[str]] = {}
    for (node, column), input_value in cells.items():
        row = rows[get_row(sentence, node).id]
        value = _validate_cell(sentence, row, column, input_value)
        if column in COLUMNS:
            rows[row.id] = row.with_cells(**{column: value})
        else:
            extra = dict(zip(sentence.layout.extras, row.extra, strict=True)) | {column: value}
            rows[row.id] = row._replace(extra=tuple(extra.values()))
        if row.is_word and column in provenance.PINNABLE:
            pinned_columns.setdefault(row.id, set()).add(column)
    _move_spacing_to_tokens(rows, {str(node) for node, column in cells if column == "misc"})
    if not cells:
        return sentence
    edited = record(sentence, sentence.with_rows(rows.values()))
    if edited.fault or not provenance.has_unverified_cells(edited):
        return edited
    words = [  # Re-entering the current value confirms it.
        provenance.with_manual_cells(edited, word, pinned_columns.get(word.id, ()))
        for word in edited.words
    ]
    return finalize_edit(edited, edited.with_words(words))


def set_feature(sentence: Sentence, word: NodeId, name: str, value: str | None) -> Sentence:
    """Set feature `name`, keeping FEATS in UD order. A `value` of None or "" removes it."""
    feats = fields.set_value(get_row(sentence, word).feats, *_validate_item(name, value))
    return set_cell(sentence, word, "feats", feats)


def set_misc(sentence: Sentence, word: NodeId, key: str, value: str | None) -> Sentence:
    """Set the MISC item `key`. A `value` of None or "" removes it."""
    misc = fields.set_value(get_row(sentence, word).misc, *_validate_item(key, value))
    return set_cell(sentence, word, "misc", misc)


def set_space_after(sentence: Sentence, word: NodeId, space: bool) -> Sentence:
    """Add or remove the space after the token that contains `word`."""
    row = get_row(sentence, word)
    if row.is_empty_node:
        raise EditRefused("an empty node is not part of the text")
    token = next(t for t in sentence.tokens if t.span[1] >= row.span[0])
    return set_cell(sentence, token.id, "misc", text_sync.with_space_after(token, space).misc)


def set_meta(sentence: Sentence, key: str, value: str | None) -> Sentence:
    """Set the comment `# key = value`; None removes it. Setting `text` updates `SpaceAfter`."""
    key = fields.normalize_line(key)
    if not key or "=" in key:
        raise EditRefused(f"a comment's key cannot be empty or hold '=', got {key!r}")
    if key == "global.columns":
        raise EditRefused("the columns belong to the whole file and cannot be set on a sentence")
    value = None if value is None else fields.normalize_line(value)
    if key == "sent_id" and value is not None and len(value.split()) != 1:
        raise EditRefused(f"sent_id must be one word without spaces, got {value!r}")
    changed = sentence.with_meta(key, value)
    if key == "text" and value is not None and changed != sentence and not sentence.fault:
        return _apply_text_spacing(sentence, changed, value)
    return record(sentence, changed) if key in _PROVENANCE_KEYS else changed


def set_comments(sentence: Sentence, lines: Iterable[str]) -> Sentence:
    """Replace all comments with `lines`, adding a missing `#` and dropping blank lines."""
    kept = set(sentence.comments)
    cleaned = (line if line in kept else fields.normalize_line(line) for line in lines)
    comments = [line if line.startswith("#") else f"# {line}" for line in cleaned if line]
    return record(sentence, sentence.with_comments(comments))


def get_note(sentence: Sentence) -> str:
    return sentence.meta("note") or ""


def set_note(sentence: Sentence, text: str) -> Sentence:
    """Set the first `# note` comment; a blank `text` removes it. Later notes are unchanged."""
    if text.strip():
        return set_meta(sentence, "note", text)
    comments = list(sentence.comments)
    for comment in [c for c in comments if re.match(r"# *note *(=|$)", c)][:1]:
        comments.remove(comment)
    return sentence.with_comments(comments)


def is_flagged(sentence: Sentence) -> bool:
    return sentence.meta("flag") is not None


def set_flag(sentence: Sentence, flagged: bool) -> Sentence:
    """Add or remove the `# flag` comment."""
    if flagged == is_flagged(sentence):
        return sentence
    return sentence.with_meta("flag", "come back to this" if flagged else None)


def _validate_item(key: str, value: str | None) -> tuple[str, str | None]:
    if not key.strip() or "=" in key or "|" in key + (value or ""):
        raise EditRefused("an item needs a name without '=', and cannot hold '|'")
    return key.strip(), (value or "").strip() or None


def _validate_cell(sentence: Sentence, row: Row, column: str, input_value: str) -> str:
    """Return `input_value` normalized as a cell of `row`, or raise `EditRefused`."""
    if column not in COLUMNS[1:] + sentence.layout.extras:
        cause = "IDs follow from the order of the words" if column == "id" else "no such column"
        raise EditRefused(f"cannot set {column.upper()}: {cause}")
    if input_value == sentence.layout.get_cell(row, column):
        return input_value
    value = fields.normalize_cell(column, input_value)
    if column == "form" and not input_value.strip() and not row.is_empty_node:
        raise EditRefused("a word needs a form; delete the word instead")
    if value == "_":
        return value
    if row.is_range and column in provenance.PINNABLE and (column, value) != ("feats", "Typo=Yes"):
        raise EditRefused(f"a multiword token has no {column.upper()}; set it on its words")
    if row.is_range and column == "form" and len(value.split()) > 1:
        raise EditRefused("a multiword token cannot hold a space")
    if row.is_empty_node and column in ("head", "deprel"):
        raise EditRefused("an empty node has no basic arc; give it an enhanced edge")
    if column == "misc":
        spacing = fields.get_value(value, "SpaceAfter")
        if spacing and row.is_empty_node:
            raise EditRefused("an empty node is not part of the text, so it has no SpaceAfter")
        return fields.set_value(
            value, "SpaceAfter", "No" if (spacing or "").lower() == "no" else None
        )
    if column == "head":
        if value not in {"0", *(word.id for word in sentence.words)}:
            raise EditRefused(f"HEAD must be 0 or a word's number, up to {len(sentence.words)}")
        if value == row.id:
            raise EditRefused("a word cannot be its own head")
    return _validate_deps(sentence, row._replace(deps=value)) if column == "deps" else value


def _validate_deps(sentence: Sentence, row: Row) -> str:
    if not enhanced.is_edge_list(row.deps):
        raise EditRefused("DEPS is a list of head:label, such as 2:nsubj|4:nsubj")
    nodes = {"0", *(other.id for other in sentence.rows)}
    for edge in enhanced.get_incoming_edges(row):
        if edge.head == row.id:
            raise EditRefused("a word cannot be its own head")
        if edge.head not in nodes:
            raise EditRefused(f"the sentence has no word {edge.head}")
    return enhanced.with_edges(row, enhanced.get_incoming_edges(row)).deps


def _move_spacing_to_tokens(rows: dict[str, Row], edited: set[str]) -> None:
    """Move `SpaceAfter=No` from each `edited` word to the multiword token that contains it."""
    for token in [row for row in rows.values() if row.is_range]:
        for number in map(str, range(token.span[0], token.span[1] + 1)):
            if number in edited and not text_sync.has_space_after(rows[number]):
                rows[number] = text_sync.with_space_after(rows[number], True)
                rows[token.id] = text_sync.with_space_after(rows[token.id], False)


def _apply_text_spacing(before: Sentence, after: Sentence, text: str) -> Sentence:
    tokens = after.tokens
    gaps = text_sync.find_gaps(text, tokens)
    if gaps is None:
        if text_sync.find_gaps(before.text, tokens) is None:
            return after
        raise EditRefused("the text must spell the words; change a word's form to change the text")
    spaced = {
        token.id: text_sync.with_space_after(token, bool(gap))
        for token, gap in zip(tokens[:-1], gaps, strict=False)
    }
    return after.with_rows(spaced.get(row.id, row) for row in after.rows)
