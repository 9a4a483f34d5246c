"""The `# imported` comment: checksums of what an import wrote, which a later import compares.

A record is `1:KEY:TEXT:COMMENTS:WORDS:DETAILS`: a version number, then checksums of the source's
identifier, the text, each comment, each word's form and glosses, and each word's other values.
Splitting a sentence copies its record, and joining lists both.
"""

import base64
import hashlib
from collections.abc import Collection, Iterable
from itertools import batched, combinations
from typing import NamedTuple

from annotator.treebank import fields, provenance
from annotator.treebank.matching import get_characters
from annotator.treebank.sentence import Row, Sentence

RECORD_KEY = "imported"
_STRUCTURAL_KEYS = ("sent_id", "text", RECORD_KEY, *provenance.COMMENT_KEYS)
_VERSION = "1"
_CHECKSUM_LENGTH = 3
LEXICAL_KEYS = ("Gloss", "MSeg", "MGloss")


class ImportRecord(NamedTuple):
    key: str
    text: str
    comments: tuple[str, ...]
    words: tuple[str, ...]
    details: tuple[str, ...]

    def format(self) -> str:
        return ":".join([_VERSION, *map("".join, self)])


def compute_checksum(*values: str, length: int = _CHECKSUM_LENGTH) -> str:
    digest = hashlib.blake2b("\t".join(values).encode(), digest_size=9).digest()
    return base64.urlsafe_b64encode(digest).decode()[:length]


def compute_word_checksum(word: Row, keys: Collection[str] = LEXICAL_KEYS) -> str:
    """Return the checksum of the form of `word` and of those of its items that are in `keys`."""
    word = provenance.remove_predicted_items(word)
    items = (fields.get_value(word.misc, key) if key in keys else None for key in LEXICAL_KEYS)
    return compute_checksum(word.form, *(item or "" for item in items))


def find_imported_keys(word: Row, checksums: Collection[str]) -> tuple[str, ...] | None:
    """Return the lexical keys that an import with `checksums` wrote, or None if they were edited.

    The user may have added other keys, such as a word gloss beside imported morpheme glosses.
    """
    present = [key for key in LEXICAL_KEYS if fields.get_value(word.misc, key) is not None]
    subsets = (s for size in range(len(present), -1, -1) for s in combinations(present, size))
    return next((keys for keys in subsets if compute_word_checksum(word, keys) in checksums), None)


def list_detail_items(word: Row) -> list[str]:
    """Return the MISC items of an imported `word` other than its morphemes and glosses."""
    excluded = (*LEXICAL_KEYS, *provenance.MARK_KEYS, "SpaceAfter")
    items = fields.split_items(word.misc)
    return [item for item in items if "=" in item and item.partition("=")[0] not in excluded]


def list_content_comments(sentence: Sentence) -> list[str]:
    """Return the comments that an import updates: translations, speaker, times and the like."""
    return [
        comment
        for comment in sentence.comments
        if "=" in comment
        and (key := fields.get_key(comment)) not in _STRUCTURAL_KEYS
        and not key.startswith(("newdoc", "newpar", "meta::"))
    ]


def create_record(sentence: Sentence, key: str) -> ImportRecord:
    return ImportRecord(
        compute_checksum(key, length=8),
        compute_checksum(get_characters(sentence), length=8),
        tuple(map(compute_checksum, list_content_comments(sentence))),
        tuple(map(compute_word_checksum, sentence.words)),
        tuple(compute_checksum(w.form, w.xpos, *list_detail_items(w)) for w in sentence.words),
    )


def add_import_record(sentence: Sentence, key: str) -> Sentence:
    return with_records(sentence, [create_record(sentence, key)])


def with_records(sentence: Sentence, records: Iterable[ImportRecord]) -> Sentence:
    return sentence.with_meta(RECORD_KEY, ", ".join(each.format() for each in records) or None)


def read_records(sentence: Sentence) -> list[ImportRecord]:
    entries = (entry.split(":") for entry in (sentence.meta(RECORD_KEY) or "").split(", "))
    return [
        ImportRecord(entry[1], entry[2], *map(_split_checksums, entry[3:]))
        for entry in entries
        if entry[0] == _VERSION and len(entry) == 1 + len(ImportRecord._fields)
    ]


def _split_checksums(text: str) -> tuple[str, ...]:
    return tuple(map("".join, batched(text, _CHECKSUM_LENGTH, strict=False)))
