"""Notes and flags on one word or on its incoming arc, stored in the word's MISC.

`WordNote=` and `ArcNote=` hold text, with `|` written as `\\p` and `\\` as `\\\\`, as in UD's
`SpacesAfter`. `ToCheck=Word`, `ToCheck=Arc` or `ToCheck=Arc,Word` holds the flags.
"""

import re
from enum import StrEnum
from typing import NamedTuple

from annotator.treebank import fields
from annotator.treebank.sentence import Row, Sentence

FLAG_KEY = "ToCheck"
MISC_KEYS = ("WordNote", "ArcNote", FLAG_KEY)


class NoteTarget(StrEnum):
    WORD = "Word"
    ARC = "Arc"

    @property
    def misc_key(self) -> str:
        return f"{self}Note"


TARGET_BY_KEY = {target.misc_key: target for target in NoteTarget}


class WordNote(NamedTuple):
    """The note `text` and the flag of one `target`. At least one of them is set."""

    word: int
    target: NoteTarget
    text: str
    is_flagged: bool

    @property
    def description(self) -> str:
        return f"{'⚑ ' * self.is_flagged}{self.target}{': ' * bool(self.text)}{self.text}"


def has_word_notes(text: str) -> bool:
    """Return whether `text`, a MISC cell or a sentence's source, may have a note or flag."""
    return "WordNote=" in text or "ArcNote=" in text or "ToCheck=" in text


def get_note(row: Row, target: NoteTarget) -> str:
    escaped = fields.get_value(row.misc, target.misc_key) or ""
    return re.sub(r"\\([\\p])", lambda match: "|" if match[1] == "p" else "\\", escaped)


def is_flagged(row: Row, target: NoteTarget) -> bool:
    return target in _get_flags(row)


def find_word_notes(sentence: Sentence) -> list[WordNote]:
    if not has_word_notes(sentence.source):
        return []
    notes = (
        WordNote(word, target, get_note(row, target), is_flagged(row, target))
        for word, row in enumerate(sentence.words, 1)
        if has_word_notes(row.misc)
        for target in NoteTarget
    )
    return [note for note in notes if note.text or note.is_flagged]


def set_note(sentence: Sentence, word: int, target: NoteTarget, text: str) -> Sentence:
    """Return `sentence` with the note of `target` set to `text`, or removed if `text` is blank."""
    escaped = (
        " ".join(fields.normalize_line(text).split()).replace("\\", "\\\\").replace("|", "\\p")
    )
    return _set_item(sentence, word, target.misc_key, escaped)


def set_flag(sentence: Sentence, word: int, target: NoteTarget, flagged: bool) -> Sentence:
    flags = _get_flags(sentence.words[word - 1]) - {target}
    return _set_item(
        sentence, word, FLAG_KEY, ",".join(sorted(flags | {target} if flagged else flags))
    )


def strip_word_notes(sentence: Sentence) -> Sentence:
    """Return `sentence` without notes and flags on words and arcs."""
    if not has_word_notes(sentence.source) or sentence.fault:
        return sentence
    return sentence.with_rows(
        row._replace(misc=remove_note_items(row.misc)) for row in sentence.rows
    )


def remove_note_items(misc: str) -> str:
    for key in MISC_KEYS if has_word_notes(misc) else ():
        misc = fields.set_value(misc, key, None)
    return misc


def _get_flags(row: Row) -> set[str]:
    return set(filter(None, (fields.get_value(row.misc, FLAG_KEY) or "").split(",")))


def _set_item(sentence: Sentence, word: int, key: str, value: str) -> Sentence:
    """A note is not annotation, so this sets no pin and leaves the status unchanged."""
    words = list(sentence.words)
    row = words[word - 1]
    words[word - 1] = row._replace(misc=fields.set_value(row.misc, key, value or None))
    return sentence if words[word - 1] == row else sentence.with_words(words)
