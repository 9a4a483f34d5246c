"""The user's actions on provenance: pin, unpin, accept, and strip the marks for publication."""

import re
from collections.abc import Collection, Iterable

from annotator.treebank import fields
from annotator.treebank.errors import EditRefused
from annotator.treebank.provenance import status, word_marks
from annotator.treebank.provenance.cells import get_manual_columns, get_pins, is_manual
from annotator.treebank.provenance.status import DONE, DRAFT, PARSED
from annotator.treebank.provenance.word_marks import (
    ALL_COLUMNS,
    PINNABLE,
    get_suggested_columns,
    get_word_pins,
    with_pins,
    with_suggestions,
)
from annotator.treebank.sentence import Row, Sentence

_WORKING_COMMENT_KEY = re.compile(r"flag|assignment|answer_key|transitions|review_\w+|imported")


def get_word(sentence: Sentence, word: int) -> Row:
    """Return word number `word`, or raise `EditRefused`."""
    validate_readable(sentence)
    if not 1 <= word <= len(sentence.words):
        raise EditRefused(f"there is no word {word}; the last is {len(sentence.words)}")
    return sentence.words[word - 1]


def validate_readable(sentence: Sentence) -> None:
    if sentence.fault:
        raise EditRefused(f"fix the sentence's syntax error first: {sentence.fault}")


def with_manual_cells(sentence: Sentence, word: Row, columns: Collection[str]) -> Row:
    """Return `word` with `columns` marked as manual, as far as `sentence` needs marks for that."""
    word = with_suggestions(word, get_suggested_columns(word) - frozenset(columns))
    pins = get_word_pins(word) | frozenset(columns)
    if status.is_predicted(sentence):
        return with_pins(word, pins)
    unverified = status.get_unverified_columns(sentence)
    if is_manual(sentence):
        return with_pins(word, get_word_pins(word) | (pins & unverified))
    # In an unmarked sentence a filled cell is implicitly pinned; only an emptied one needs a mark.
    return with_pins(word, pins - (word_marks.get_filled_columns(word) - unverified))


def pin(sentence: Sentence, word: int, columns: Iterable[str] = ("head", "deprel")) -> Sentence:
    """Mark the current values of `columns` in `word` as manual."""
    words = list(sentence.words)
    row = get_word(sentence, word)
    words[word - 1] = with_manual_cells(sentence, row, ALL_COLUMNS.intersection(columns))
    if words[word - 1] == row:
        return sentence
    return update_checksum(sentence, sentence.with_words(words))


def release(
    sentence: Sentence, word: int | None = None, columns: Iterable[str] = PINNABLE
) -> Sentence:
    """Unpin `columns` of `word`, or of all words if `word` is None.

    Unpinning everything also renews the checksum of an externally edited sentence.
    """
    dropped = frozenset(columns)
    target = None if word is None else get_word(sentence, word)
    if sentence.fault or is_manual(sentence):
        return sentence
    has_external_edit = status.is_externally_edited(sentence)
    if has_external_edit and not (word is None and dropped >= ALL_COLUMNS):
        raise EditRefused(
            "this sentence may have been edited in another tool, so every cell counts as pinned; "
            "unpin the whole sentence to let the parser change it"
        )

    def unpin_word(row: Row) -> Row:
        if status.is_predicted(sentence):
            row = with_suggestions(row, get_suggested_columns(row) - dropped)
        return with_pins(row, get_word_pins(row) - dropped)

    released = sentence.with_words(
        [unpin_word(row) if target in (None, row) else row for row in sentence.words]
    )
    if not status.is_predicted(sentence) or (released == sentence and not has_external_edit):
        return released
    new_status = DRAFT if any(get_pins(released)) else PARSED
    return status.write_checksum(released.with_meta("status", new_status))


def accept(
    sentence: Sentence, annotator: str, visible_columns: Collection[str] | None = None
) -> Sentence:
    """Set the status to `done` and the annotator to `annotator`.

    `visible_columns` are the columns and MISC keys that were shown besides the arcs; None is all.
    Other predicted columns are listed in `# unverified`, and other predicted items are removed.
    """
    validate_readable(sentence)
    accepted = status.with_status(mark_verified(sentence, visible_columns), DONE)
    return accepted.with_meta("annotator", fields.normalize_line(annotator) or None)


def mark_verified(sentence: Sentence, visible_columns: Collection[str] | None = None) -> Sentence:
    """Remove the checksum, and the word marks of `visible_columns`, which have been verified."""
    hidden = (
        ALL_COLUMNS - {"head", "deprel", *visible_columns} if visible_columns is not None else ()
    )
    unverified = {
        column
        for word, manual in zip(sentence.words, get_manual_columns(sentence), strict=True)
        for column in word_marks.get_filled_columns(word) - manual - get_suggested_columns(word)
        if column in hidden
    }
    name, stored_checksum = status.split_parser_comment(sentence)
    if stored_checksum:
        sentence = sentence.with_meta("parser", name)
    if word_marks.has_word_marks(sentence.source):
        words = []
        for word in sentence.words:
            word = with_pins(word, get_word_pins(word) & unverified)
            word = with_suggestions(word, get_suggested_columns(word).intersection(hidden))
            word = word_marks.remove_predicted_items(word, visible_columns)
            words.append(word_marks.with_cleared_keys(word, ()))
        sentence = sentence.with_words(words)
    return status.with_unverified_columns(sentence, unverified)


def strip_marks(sentence: Sentence) -> Sentence:
    """Return `sentence` without this program's marks, and with its own status and annotator."""
    sentence = status.with_status(sentence, None)
    sentence = sentence.with_comments(
        comment
        for comment in sentence.comments
        if not _WORKING_COMMENT_KEY.fullmatch(fields.get_key(comment))
    )
    if sentence.fault or not word_marks.has_word_marks(sentence.source):
        return sentence
    return sentence.with_rows(map(word_marks.remove_word_marks, sentence.rows))


def update_checksum(before: Sentence, after: Sentence) -> Sentence:
    """Update status and checksum after a manual edit whose pins are already in `after`.

    A checksum that mismatched in `before` is not renewed, which would let the parser overwrite
    the external edit. Nor are all cells pinned, which would mark predictions as manual.
    """
    if not status.is_predicted(before):
        if is_manual(before) or not is_manual(after) or "Checked=" not in after.source:
            return after
        # Pins on empty cells are redundant once the tree is complete.
        unverified = status.get_unverified_columns(after)
        return after.with_words([with_pins(w, get_word_pins(w) & unverified) for w in after.words])
    is_same = status.compute_checksum(after) == status.compute_checksum(before)
    if is_same and after.forms == before.forms and not any(get_pins(after)):
        return after
    after = after.with_meta("status", DRAFT)
    if status.is_externally_edited(before):
        return status.invalidate_checksum(after)
    return status.write_checksum(after)
