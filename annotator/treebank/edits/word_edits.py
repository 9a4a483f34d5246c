"""Manual edits to the tokenization of a sentence.

Heads, DEPS, ranges, empty nodes, `SpaceAfter`, `# text`, extra columns and pins follow their
words; `misc_items` and `spans` define how MISC does. Inferred values, such as the head of a new
part, stay unpinned.
"""

from collections.abc import Mapping, Sequence

from annotator.treebank import enhanced, fields, provenance, text_sync, tree
from annotator.treebank.edits import misc_items, spans
from annotator.treebank.edits.recording import finalize_edit
from annotator.treebank.edits.renumbering import allocate_ids, renumber_rows
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Row, Sentence


def split_word(
    sentence: Sentence, word: int, forms: Sequence[str], multiword: bool = False
) -> Sentence:
    """Split `word` into `forms`. The first part keeps the annotation and heads the others.

    Spacing between the parts follows the previous form. With `multiword` the previous form
    becomes a multiword token over the parts.
    """
    old = provenance.get_word(sentence, word)
    forms = [_validate_form(form) for form in forms]
    if len(forms) < 2:
        raise EditRefused(f"a split needs at least two forms, got {len(forms)}")
    token = _find_multiword_token(sentence, word)
    ids = [old.id, *allocate_ids(sentence.rows, len(forms) - 1)]
    cells = misc_items.split_misc(provenance.remove_predicted_items(old), forms)
    parts = [old._replace(form=forms[0], misc=cells[0])]
    for node, form, misc in zip(ids[1:], forms[1:], cells[1:], strict=True):
        part = Row(node, form, misc=misc, extra=tuple(map(spans.get_empty_extra_cell, old.extra)))
        if old.head != "_":
            part = part._replace(head=old.id, deprel="dep")
            if enhanced.has_enhanced_graph(sentence):
                part = enhanced.with_edges(part, [enhanced.get_basic_edge(part)])
        parts.append(part)

    changes: dict[str, Sequence[Row]] = {}
    if token:
        first, last = token.id.split("-")
        changes[token.id] = [token._replace(id=f"{first}-{ids[-1] if last == old.id else last}")]
    elif multiword:
        whole = _create_multiword_row(ids[0], ids[-1], old.form, old)
        whole, parts[0] = misc_items.move_boundary_items(parts[0], whole)
        parts = [whole, text_sync.copy_spacing(parts[0], None), *parts[1:]]
    else:
        gaps = text_sync.find_gaps(old.form, parts) or [" " * (" " in old.form)] * len(parts)
        parts = [
            text_sync.with_space_after(text_sync.copy_spacing(part, None), bool(gap))
            for part, gap in zip(parts[:-1], gaps, strict=False)
        ] + [text_sync.copy_spacing(parts[-1], old)]
    return _replace_rows(sentence, changes | {old.id: parts}, {old.id: ids})


def merge_words(sentence: Sentence, first: int, last: int, form: str | None = None) -> Sentence:
    """Join the words `first` to `last` into one, with the annotation of the head among them.

    Its form is `form`, or else the concatenated forms. It inherits all their dependents.
    """
    parts = _get_word_range(sentence, first, last)
    tokens = dict.fromkeys(_find_multiword_token(sentence, word) for word in range(first, last + 1))
    enclosing_token = next(
        (t for t in tokens if t and t.span != (first, last) and len(tokens) == 1), None
    )
    enclosed_tokens = [token for token in tokens if token and not enclosing_token]
    if any(token.span[0] < first or token.span[1] > last for token in enclosed_tokens):
        raise EditRefused("a word cannot lie half inside a multiword token; dissolve that first")
    spelling = (
        parts if enclosing_token else [t for t in sentence.tokens if first <= t.span[0] <= last]
    )

    ids = {part.id for part in parts}
    head_word = min(parts, key=lambda part: _rank_as_head(sentence, part, ids))
    merged = head_word._replace(
        form=_validate_form("".join(row.form for row in spelling) if form is None else form),
        head="_" if head_word.head in ids else head_word.head,
        feats=_merge_features(head_word, parts),
        misc=_merge_misc(head_word, parts, enclosed_tokens),
        extra=tuple(map(spans.merge_extra_cells, *(part.extra for part in parts), strict=True)),
    )
    if enhanced.get_incoming_edges(head_word):
        outside = [e for e in enhanced.get_incoming_edges(head_word) if e.head not in ids] or [
            edge
            for part in parts
            for edge in enhanced.get_incoming_edges(part)
            if edge.head not in ids
        ]
        merged = enhanced.with_edges(merged, outside)
    if merged.feats != head_word.feats:
        merged = _unpin_unless_all_pinned(merged, parts, "feats")
    merged = text_sync.copy_spacing(merged, None if enclosing_token else spelling[-1])

    changes: dict[str, Sequence[Row]] = {row.id: [] for row in (*parts, *enclosed_tokens)}
    if enclosing_token:
        ends = (head_word.id if end in ids else end for end in enclosing_token.id.split("-"))
        changes[enclosing_token.id] = [enclosing_token._replace(id="-".join(ends))]
    changes[head_word.id] = [merged]
    replacements = {word_id: [head_word.id] for word_id in ids}
    return _replace_rows(sentence, changes, replacements, dict.fromkeys(ids, head_word.id))


def insert_word(sentence: Sentence, after: int, form: str) -> Sentence:
    """Add an unannotated word after word `after`, or at the start for 0."""
    previous = provenance.get_word(sentence, after or 1)
    new = Row(allocate_ids(sentence.rows, 1)[0], _validate_form(form))
    if after == 0:
        return _replace_rows(sentence, {previous.id: [new, previous]})
    token = _find_multiword_token(sentence, after)
    if token and token.span[1] > after:
        return _replace_rows(sentence, {previous.id: [previous, new]})
    before = token or previous
    # Punctuation gets no preceding space. The previous spacing moves to the new word.
    is_punctuation = not any(character.isalnum() for character in new.form)
    spaced = text_sync.with_space_after(text_sync.copy_spacing(before, None), not is_punctuation)
    new = text_sync.copy_spacing(new, before)
    if token:
        return _replace_rows(sentence, {token.id: [spaced], previous.id: [previous, new]})
    return _replace_rows(sentence, {previous.id: [spaced, new]})


def delete_word(sentence: Sentence, word: int) -> Sentence:
    """Delete `word` and attach its dependents to its head. One of them replaces a deleted root."""
    old = provenance.get_word(sentence, word)
    if len(sentence.words) == 1:
        raise EditRefused("this is the only word; delete the sentence instead")
    rows = {row.id: row for row in sentence.rows}
    orphans = [row for row in sentence.words if row.head == old.id and row != old]
    new_head = old.head if old.head != old.id else "_"
    if orphans and old.head == "0":
        promoted = max(
            orphans,
            key=lambda row: (
                row.upos != "PUNCT",
                len(tree.get_descendants(sentence.heads, int(row.id))),
            ),
        )
        orphans.remove(promoted)
        rows[promoted.id] = set_inferred_arc(promoted, "0", old.deprel)
        new_head = promoted.id
    for orphan in orphans:
        rows[orphan.id] = set_inferred_arc(
            orphan, "_" if new_head == orphan.id else new_head, orphan.deprel
        )

    token = _find_multiword_token(sentence, word)
    remaining = (
        [str(n) for n in range(token.span[0], token.span[1] + 1) if n != word] if token else []
    )
    if token and len(remaining) > 1:
        rows[token.id] = token._replace(id=f"{remaining[0]}-{remaining[-1]}")
    elif token and remaining:
        del rows[token.id]
        (survivor,) = misc_items.transfer_token_items(token, [rows[remaining[0]]])
        rows[survivor.id] = text_sync.copy_spacing(survivor, token)
    else:
        removed_token = rows.pop(token.id) if token else old
        for before in [t for t in sentence.tokens if t.span[1] == word - 1]:
            # The previous token inherits the spacing, except from unspaced punctuation.
            is_word = any(character.isalnum() for character in removed_token.form)
            if text_sync.has_space_after(removed_token) or is_word:
                rows[before.id] = text_sync.copy_spacing(rows[before.id], removed_token)
    del rows[old.id]
    neighbours = [rows.get(str(number)) for number in (word - 1, word + 1)]
    rows |= {row.id: row for row in misc_items.transfer_tags(old, *neighbours)}
    for deleted in filter(None, (old, None if remaining else token)):
        if following := rows.get(str(word + 1)):
            rows[following.id] = misc_items.transfer_position_items(deleted, following)
    edited = spans.remap_spans(sentence, list(rows.values()))
    return finalize_edit(
        sentence, sentence.with_rows(renumber_rows(sentence, edited, {old.id: new_head}))
    )


def make_multiword(sentence: Sentence, first: int, last: int, form: str | None = None) -> Sentence:
    """Add a multiword token over words `first` to `last`; `form` defaults to their forms joined."""
    words = _get_word_range(sentence, first, last)
    spelling = [token for token in sentence.tokens if first <= token.span[0] <= last]
    if not spelling or (spelling[0].span[0], spelling[-1].span[1]) != (first, last):
        raise EditRefused("multiword tokens cannot overlap; dissolve the other one first")
    form = "".join(token.form for token in spelling) if form is None else form
    token = _create_multiword_row(str(first), str(last), _validate_form(form), spelling[-1])
    changes: dict[str, Sequence[Row]] = {row.id: [] for row in spelling}
    words = _absorb_tokens(words, [each for each in spelling if each.is_range])
    token, words[0] = misc_items.move_boundary_items(words[0], token)
    changes |= {word.id: [text_sync.copy_spacing(word, None)] for word in words}
    changes[words[0].id] = [token, *changes[words[0].id]]
    return _replace_rows(sentence, changes)


def dissolve_multiword(sentence: Sentence, word: int) -> Sentence:
    """Remove the multiword token over `word`. Words that concatenate to it get `SpaceAfter=No`."""
    provenance.get_word(sentence, word)
    token = _find_multiword_token(sentence, word)
    if token is None:
        raise EditRefused(f"word {word} is not part of a multiword token")
    *others, last = words = _absorb_tokens(
        sentence.words[token.span[0] - 1 : token.span[1]], [token]
    )
    are_adjacent = "".join(row.form for row in words) == token.form
    changes = {row.id: [text_sync.with_space_after(row, not are_adjacent)] for row in others}
    return _replace_rows(
        sentence, changes | {token.id: [], last.id: [text_sync.copy_spacing(last, token)]}
    )


def set_inferred_arc(word: Row, head: str, deprel: str) -> Row:
    """Return `word` with the inferred HEAD and DEPREL. Unpin each column whose value changes."""
    new = word._replace(head=head, deprel=deprel)
    changed = {c for c in ("head", "deprel") if getattr(new, c) != getattr(word, c)}
    new = provenance.with_pins(new, provenance.get_word_pins(word) - changed)
    return enhanced.move_mirror_edge(word, new) if enhanced.get_incoming_edges(word) else new


def _replace_rows(
    sentence: Sentence,
    changes: Mapping[str, Sequence[Row]],
    replacements: spans.Successors | None = None,
    redirect: Mapping[str, str] | None = None,
) -> Sentence:
    """Replace each row whose ID is in `changes`, then update spans, IDs, text and marks."""
    rows = [new for row in sentence.rows for new in changes.get(row.id, [row])]
    rows = spans.remap_spans(sentence, rows, replacements)
    return finalize_edit(sentence, sentence.with_rows(renumber_rows(sentence, rows, redirect)))


def _validate_form(input_value: str) -> str:
    if not input_value.strip():
        raise EditRefused("a word needs a form")
    return fields.normalize_cell("form", input_value)


def _get_word_range(sentence: Sentence, first: int, last: int) -> Sequence[Row]:
    provenance.get_word(sentence, first)
    provenance.get_word(sentence, last)
    if last <= first:
        raise EditRefused(f"choose two or more neighbouring words, not words {first} to {last}")
    return sentence.words[first - 1 : last]


def _find_multiword_token(sentence: Sentence, word: int) -> Row | None:
    ranges = (row for row in sentence.rows if row.is_range)
    return next((row for row in ranges if row.span[0] <= word <= row.span[1]), None)


def _create_multiword_row(first: str, last: str, form: str, spacing: Row) -> Row:
    if len(form.split()) > 1:
        raise EditRefused("a multiword token cannot hold a space")
    return text_sync.copy_spacing(Row(f"{first}-{last}", form), spacing)


def _rank_as_head(sentence: Sentence, part: Row, ids: set[str]) -> tuple[bool, bool, int]:
    """Return a sort key that is least for a part with no ancestor in `ids`."""
    above = tree.get_ancestors(sentence.heads, int(part.id))
    return any(str(word) in ids for word in above), part.upos == "PUNCT", len(above)


def _merge_features(head_word: Row, parts: Sequence[Row]) -> str:
    """Return the FEATS of `head_word` plus the missing features of `parts` with the same UPOS."""
    feats = head_word.feats
    for part in parts:
        for name, value in fields.parse_features(part.feats).items():
            if part.upos == head_word.upos and fields.get_value(feats, name) is None:
                feats = fields.sort_features(fields.set_value(feats, name, value))
    return feats


def _unpin_unless_all_pinned(merged: Row, parts: Sequence[Row], column: str) -> Row:
    if all(
        column in provenance.get_word_pins(part) for part in parts if getattr(part, column) != "_"
    ):
        return merged
    return provenance.with_pins(merged, provenance.get_word_pins(merged) - {column})


def _merge_misc(head_word: Row, parts: Sequence[Row], tokens: Sequence[Row]) -> str:
    """Return the joined word's MISC. Predicted items are dropped, since they were for the parts."""
    words = _absorb_tokens(list(map(provenance.remove_predicted_items, parts)), tokens)
    return misc_items.merge_misc(words[parts.index(head_word)], words)


def _absorb_tokens(words: Sequence[Row], tokens: Sequence[Row]) -> list[Row]:
    """Return the consecutive `words` with the MISC of the multiword `tokens` over them."""
    words, offset = list(words), int(words[0].id)
    for token in tokens:
        covered = slice(token.span[0] - offset, token.span[1] - offset + 1)
        words[covered] = misc_items.transfer_token_items(token, words[covered])
    return words
