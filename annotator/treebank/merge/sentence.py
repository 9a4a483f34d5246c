"""Three-way merge of one sentence: its tokenization, comments and provenance."""

from difflib import SequenceMatcher

from annotator.treebank import provenance
from annotator.treebank.fields import get_key
from annotator.treebank.matching import get_characters
from annotator.treebank.merge.cells import CellMerge, Side, remove_marks_and_predicted_items
from annotator.treebank.merge.conflicts import SentenceConflict
from annotator.treebank.merge.fast_path import merge_changed_lines
from annotator.treebank.merge.items import (
    is_conflicting,
    merge_annotator_names,
    merge_items,
    merge_values,
)
from annotator.treebank.sentence import Row, Sentence

_PROVENANCE_KEYS = (*provenance.COMMENT_KEYS, "original_status", "original_annotator")


def merge_sentence(
    base: Sentence | None, ours: Sentence, theirs: Sentence
) -> Sentence | SentenceConflict:
    """Merge `ours` and `theirs`. `base` is None if both sides added the sentence."""
    if ours == theirs:
        return ours
    if base in (ours, theirs):
        changed = theirs if base == ours else ours
        if base is None or not _overwrites_manual_cells(base, changed):
            return changed
    if base is not None and (result := merge_changed_lines(base, ours, theirs)):
        return result
    if ours.fault or theirs.fault:
        return SentenceConflict(ours, theirs, ("changed on both sides, and one is unreadable",))
    if base is not None and not base.fault and _is_another_sentence(ours, theirs):
        for kept, other, name in ((ours, theirs, "ours"), (theirs, ours, "theirs")):
            if _is_another_sentence(base, kept):
                reason = f"replaced by another sentence in {name}, changed on the other side"
                is_clean = not has_manual_changes(base, other)
                return kept if is_clean else SentenceConflict(ours, theirs, (reason,))
    layout = ours.layout.with_columns(theirs.layout.names)
    ours, theirs = ours.with_layout(layout), theirs.with_layout(layout)
    if base is None or base.fault:
        base = _clear_predictable_cells(ours).with_comments(())
    base = base.with_layout(layout)
    ours, theirs = ours.with_layout(base.layout), theirs.with_layout(base.layout)
    merged, reasons = _merge_preferring_ours(base, ours, theirs)
    if not reasons:
        return merged
    return SentenceConflict(merged, _merge_preferring_ours(base, theirs, ours)[0], tuple(reasons))


def has_manual_changes(base: Sentence, side: Sentence) -> bool:
    """Return whether `side` differs from `base` by more than predicted cells."""
    if base.fault or side.fault or not _has_same_tokens(base, side):
        return base != side
    return _has_manual_row_changes(base, side) or _get_plain_comments(base) != _get_plain_comments(
        side
    )


def _is_another_sentence(one: Sentence, other: Sentence) -> bool:
    """Return whether the two share too few words and characters to be versions of one sentence."""
    forms, other_forms = ({f for f in s.forms if any(map(str.isalnum, f))} for s in (one, other))
    if 2 * len(forms & other_forms) >= min(len(forms), len(other_forms)):
        return False
    text, other_text = (get_characters(each)[:1000].lower() for each in (one, other))
    return SequenceMatcher(None, text, other_text, autojunk=False).ratio() < 0.6


def _has_manual_row_changes(base: Sentence, side: Sentence) -> bool:
    return (
        _clear_predictable_cells(base).rows != _clear_predictable_cells(side).rows
        or Side(side, base).has_new_manual_cells
    )


def _overwrites_manual_cells(base: Sentence, side: Sentence) -> bool:
    """Return whether `side` has predictions in place of the manual cells of a manual `base`."""
    if (
        not provenance.is_manual(base)
        or not provenance.is_predicted(side)
        or not _has_same_tokens(base, side)
    ):
        return False
    return any(
        getattr(old, column) != getattr(new, column)
        for old, new, owned, still_owned in zip(
            base.words,
            side.words,
            provenance.get_protected_columns(base),
            provenance.get_protected_columns(side),
            strict=False,
        )
        for column in owned - still_owned
    )


def _merge_preferring_ours(
    base: Sentence, ours: Sentence, theirs: Sentence
) -> tuple[Sentence, list[str]]:
    """Return the merged sentence with our value in every conflict, and the conflict reasons."""
    comments, conflicts = merge_items(*map(_get_plain_comments, (base, ours, theirs)))
    reasons = [
        f"the comment {key} is {_format_comment_values(our_version)} in ours, "
        f"{_format_comment_values(their_version)} in theirs"
        for key, (our_version, their_version) in conflicts.items()
    ]
    if not _has_same_tokens(ours, theirs):
        for kept, other in ((ours, theirs), (theirs, ours)):
            if _has_same_tokens(base, other) and not _has_manual_row_changes(base, other):
                return _with_plain_comments(kept, comments), reasons
        ours = _with_plain_comments(ours, comments).with_meta("text", ours.meta("text"))
        return ours, [*reasons, _describe_tokenization_conflict(ours, theirs)]
    if not _has_same_tokens(base, ours):
        base = _clear_predictable_cells(ours)
    cells = CellMerge(base, Side(ours, base), Side(theirs, base))
    merged = _with_plain_comments(ours.with_rows(cells.rows), comments)
    if (
        "text" in conflicts
        and not cells.conflict_reasons
        and all(map(_has_consistent_text, (ours, theirs)))
    ):
        merged = merged.with_meta("text", merged.token_text)  # Each side edited another form.
        reasons.pop(list(conflicts).index("text"))
    statuses = base.meta("status"), ours.meta("status"), theirs.meta("status")
    if (
        all(map(provenance.is_manual, (ours, theirs)))
        and all(statuses[1:])
        and is_conflicting(*statuses)
    ):
        reasons.append(f"the status is {statuses[1]} in ours, {statuses[2]} in theirs")
    return _merge_provenance(merged, cells), cells.conflict_reasons + reasons


def _merge_provenance(merged: Sentence, cells: CellMerge) -> Sentence:
    """Return `merged` with the status, names, pins and checksum derived from both sides."""
    base, sides = cells.base, [cells.ours.sentence, cells.theirs.sentence]
    if (
        cells.has_reverted_arcs
        and provenance.is_manual(sides[1])
        and not provenance.is_manual(sides[0])
    ):
        del sides[1]  # Their acceptance does not cover the reverted arcs.
    manual_sides = list(filter(provenance.is_manual, sides))
    parsed = [] if manual_sides else list(filter(provenance.is_predicted, sides))
    deciding = manual_sides or parsed or sides
    for key in _PROVENANCE_KEYS:
        old, values = base.meta(key), [side.meta(key) for side in deciding]
        value = merge_values(old, values[0], values[-1])
        if key == "annotator":
            value = merge_annotator_names(old, values[0], values[-1])
        elif is_conflicting(old, values[0], values[-1]):
            value = values[0] or values[-1]
        merged = merged.with_meta(key, value)
    unverified = frozenset(provenance.PINNABLE if manual_sides else ()).intersection(
        *map(provenance.get_unverified_columns, manual_sides)
    )
    merged = provenance.with_unverified_columns(merged, unverified)
    is_manual = bool(manual_sides) or (not parsed and provenance.has_full_tree(merged))

    def restore_marks(word: Row) -> Row:
        pins = cells.get_pins(word)
        if is_manual:
            pins &= unverified
        elif not parsed:  # In an unmarked sentence a filled cell is implicitly pinned.
            pins -= provenance.get_filled_columns(word)
        return cells.restore_word_marks(provenance.with_pins(word, pins), bool(parsed))

    merged = merged.with_words(list(map(restore_marks, merged.words)))
    if not parsed:
        return merged
    edited = any(map(provenance.is_externally_edited, parsed))
    if any(provenance.get_pins(merged)):
        merged = merged.with_meta("status", provenance.DRAFT)
    return provenance.invalidate_checksum(merged) if edited else provenance.write_checksum(merged)


def _has_same_tokens(one: Sentence, other: Sentence) -> bool:
    """Return whether the rows correspond: a form may differ, but no token boundary."""
    if [row.id for row in one.rows] != [row.id for row in other.rows]:
        return False
    changed = sum(a != b for a, b in zip(one.forms, other.forms, strict=True))
    if changed < 2:
        return True
    # Many new forms mean that words have shifted, as after a split here and a merge there.
    shifted = any(a != b and a in other.forms for a, b in zip(one.forms, other.forms, strict=True))
    return get_characters(one) != get_characters(other) and not shifted


def _describe_tokenization_conflict(ours: Sentence, theirs: Sentence) -> str:
    our_version, their_version = (
        [f"{row.id} ({row.form})" for row in each.rows] for each in (ours, theirs)
    )
    pairs = zip([*our_version, "nothing"], [*their_version, "nothing"], strict=False)
    first = next(pair for pair in pairs if pair[0] != pair[1])
    return f"the tokenization differs: ours has {first[0]} where theirs has {first[1]}"


def _clear_predictable_cells(sentence: Sentence) -> Sentence:
    """Return `sentence` without the cells and marks that a parser writes."""
    bare = dict.fromkeys(provenance.PINNABLE, "_")
    words = [remove_marks_and_predicted_items(word).with_cells(**bare) for word in sentence.words]
    return provenance.strip_marks(sentence.with_words(words))


def _has_consistent_text(sentence: Sentence) -> bool:
    return sentence.text == sentence.token_text


def _get_plain_comments(sentence: Sentence) -> list[str]:
    return [comment for comment in sentence.comments if get_key(comment) not in _PROVENANCE_KEYS]


def _with_plain_comments(sentence: Sentence, plain: list[str]) -> Sentence:
    """Replace the comments other than provenance marks, which keep their line indices."""
    comments = list(plain)
    for index, comment in enumerate(sentence.comments):
        if get_key(comment) in _PROVENANCE_KEYS:
            comments.insert(index, comment)
    return sentence.with_comments(comments)


def _format_comment_values(comments: list[str]) -> str:
    return " and ".join(f"“{each.partition('=')[2].strip()}”" for each in comments) or "removed"
