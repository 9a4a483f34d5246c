"""Manual edits to sentence boundaries."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import count

from annotator.treebank import enhanced, fields, provenance, text_sync, tree
from annotator.treebank.edits import comments, spans
from annotator.treebank.edits.comments import get_undivided_comment_keys, transfer_boundary_comments
from annotator.treebank.edits.renumbering import remap_row_ids, renumber_rows
from annotator.treebank.edits.word_edits import set_inferred_arc
from annotator.treebank.errors import EditRefused
from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.sentence import Row, Sentence

__all__ = [
    "create_sentence",
    "get_undivided_comment_keys",
    "merge_sentences",
    "split_sentence",
    "transfer_boundary_comments",
]


def create_sentence(
    forms: Iterable[str], neighbour: Sentence | None = None, taken: Container[str | None] = ()
) -> Sentence:
    """Return an unannotated sentence with the layout of `neighbour` and an ID not in `taken`."""
    forms = [fields.normalize_cell("form", form) for form in forms if form.strip()]
    if not forms:
        raise EditRefused("a sentence needs at least one word")
    sentence = Sentence.from_forms(
        forms, _generate_sentence_id(neighbour.sent_id if neighbour else None, taken)
    )
    return sentence.with_layout(neighbour.layout) if neighbour else sentence


def split_sentence(
    sentence: Sentence, word: int, taken: Container[str | None] = ()
) -> tuple[Sentence, Sentence]:
    """Begin a new sentence at `word`. Each half of a tree is a tree again.

    The first half keeps the id; the second gets one that is not in `taken`. `comments` defines
    what each half gets of the other comments.
    """
    provenance.get_word(sentence, word)
    _validate_no_conflict(sentence)
    if word == 1:
        raise EditRefused("the sentence already begins at this word")
    starts = [token.span[0] for token in sentence.tokens]
    if word not in starts:
        raise EditRefused("a sentence cannot end inside a multiword token; dissolve that first")
    cut = sentence.rows.index(sentence.tokens[starts.index(word)])
    first = sentence.with_rows(_extract_subtree_rows(sentence, sentence.rows[:cut]))
    second = sentence.with_rows(_extract_subtree_rows(sentence, sentence.rows[cut:]))
    first, second = comments.split_comments(sentence, first, second)
    second = second.with_comments([*_generate_id_comments(sentence, taken), *second.comments])
    if text := sentence.meta("text"):
        gaps, size = text_sync.find_gaps(text, sentence.tokens), len(first.tokens)
        second = second.with_meta("text", second.token_text)
        if gaps is not None:  # Otherwise the first half keeps the only record of the text.
            first = first.with_meta("text", text_sync.join_tokens(first.tokens, gaps[:size]))
            second = second.with_meta("text", text_sync.join_tokens(second.tokens, gaps[size:]))
    first, second = comments.move_boundaries_to_comments(first, second)
    return provenance.update_checksum(sentence, first), provenance.update_checksum(sentence, second)


def merge_sentences(first: Sentence, second: Sentence) -> Sentence:
    """Join two sentences, attaching the root of `second` to the root of `first` as `parataxis`.

    If only one is predicted, the manual cells of the other become pins in a draft, so that the
    parser changes none of them and no predicted cell counts as manual.
    """
    for sentence in (first, second):
        provenance.get_word(sentence, 1)
        _validate_no_conflict(sentence)
    first = first.with_layout(first.layout.with_columns(second.layout.extras))
    second = comments.move_boundaries_to_token(second.with_layout(first.layout))
    drafts = [sentence for sentence in (first, second) if provenance.is_predicted(sentence)]
    left, right = (_materialize_pins(s) if drafts else list(s.rows) for s in (first, second))

    new_id = {"0": "0"} | {row.id: _shift_id(row.id, len(left)) for row in right}
    right = [r._replace(id=new_id[r.id]) if r.is_range else remap_row_ids(r, new_id) for r in right]
    right = spans.offset_parseme_codes(first, right)
    for root in map(str, tree.get_roots(first.heads)[:1]):
        right = [
            set_inferred_arc(row, root, "parataxis") if row.head == "0" else row for row in right
        ]
    merged = first.with_rows(renumber_rows(first, left + right))
    if enhanced.has_enhanced_graph(merged):  # UD wants an edge on every word or on none.
        for part, start in ((first, 0), (second, len(first.words))):
            if not enhanced.has_enhanced_graph(part):
                free = {str(start + number) for number in range(1, len(part.words) + 1)}
                merged = merged.with_rows(enhanced.fill_deps_from_tree(merged.rows, free))
    # Without a common status, the joined sentence starts from the treebank's own marks.
    has_common_status = provenance.get_status(first) == provenance.get_status(second)
    plain = (s if has_common_status else provenance.with_status(s, None) for s in (first, second))
    merged = merged.with_comments(comments.merge_comments(*plain))
    if first.meta("text") or second.meta("text"):
        gap = " " * text_sync.has_space_after(first.tokens[-1])
        merged = merged.with_meta("text", first.text + gap + second.text)
    if drafts:
        merged = provenance.with_status(merged, provenance.DRAFT)
        merged = provenance.write_checksum(merged.with_meta("parser", drafts[0].meta("parser")))
        is_edited = any(map(provenance.is_externally_edited, drafts))
        return provenance.invalidate_checksum(merged) if is_edited else merged
    if provenance.has_unfinished_status(second) and not provenance.has_unfinished_status(merged):
        merged = merged.with_meta("status", second.meta("status"))
    unverified = provenance.get_unverified_columns(first) | provenance.get_unverified_columns(
        second
    )
    return provenance.with_unverified_columns(merged, unverified)


def _validate_no_conflict(sentence: Sentence) -> None:
    """Raise if `sentence` has a conflict, whose resolution would drop or repeat moved words."""
    if has_conflict(sentence):
        raise EditRefused("resolve the merge conflict first")


def _extract_subtree_rows(sentence: Sentence, rows: Sequence[Row]) -> list[Row]:
    """Return `rows` renumbered as a sentence. Words that lost their head get a common root."""
    ids = {"0", *(row.id for row in rows)}
    detached = [row for row in rows if row.is_word and row.head not in ids and row.head != "_"]
    root_row = next((row for row in rows if row.head == "0"), None)
    changes = {}
    if detached and root_row is None:
        heads = sentence.heads
        root_row = max(
            detached, key=lambda r: (r.upos != "PUNCT", len(tree.get_descendants(heads, int(r.id))))
        )
        label = next((word.deprel for word in sentence.words if word.head == "0"), "root")
        changes[root_row.id] = set_inferred_arc(root_row, "0", label)
    if root_row is not None:
        changes |= {
            row.id: set_inferred_arc(row, root_row.id, row.deprel)
            for row in detached
            if row != root_row
        }
    excluded_ids = {row.id for row in sentence.rows} - ids
    edited = [changes.get(row.id, row) for row in rows]
    return renumber_rows(sentence, spans.remap_spans(sentence, edited, excluded_ids=excluded_ids))


def _materialize_pins(sentence: Sentence) -> list[Row]:
    """Return the rows of `sentence` with its implied pins made explicit."""
    if provenance.is_predicted(sentence):
        return list(sentence.rows)
    manual_columns = provenance.get_manual_columns(sentence)
    words = map(provenance.with_pins, sentence.words, manual_columns, strict=True)
    return list(sentence.with_words(list(words)).rows)


def _shift_id(node: str, offset: int) -> str:
    return re.sub(r"(?<![.0-9])[0-9]+", lambda number: str(int(number[0]) + offset + 1), node)


def _generate_id_comments(sentence: Sentence, taken: Container[str | None]) -> list[str]:
    """Return the ID comments for the second half of `sentence`."""
    # PARSEME's form is `# source_sent_id = URI PATH ID`.
    source_fields = (sentence.meta("source_sent_id") or "").split()
    if sentence.sent_id is None and not source_fields:
        return []
    new_id = _generate_sentence_id(sentence.sent_id or "".join(source_fields[-1:]), taken)
    source_comment = f"# source_sent_id = {' '.join([*source_fields[:-1], new_id])}"
    return [*([source_comment] if source_fields else []), f"# sent_id = {new_id}"]


def _generate_sentence_id(base_id: str | None, taken: Container[str | None]) -> str:
    candidates = (f"{base_id}-{n + 1}" if base_id else str(n) for n in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)
