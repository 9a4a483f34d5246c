"""The provenance comments of a sentence: status, parser, checksum and unverified columns."""

import hashlib
import re
from collections.abc import Collection
from functools import lru_cache

from annotator.treebank import fields
from annotator.treebank.provenance.word_marks import (
    ALL_COLUMNS,
    NO_COLUMNS,
    PINNABLE,
    Pins,
    get_predicted_misc_keys,
    get_word_pins,
)
from annotator.treebank.sentence import Sentence

PARSED, DRAFT, DONE = "parsed", "draft", "done"
COMMENT_KEYS = ("status", "parser", "annotator", "unverified")
"""The keys of the provenance comments."""
OWN_PREFIX = "annotator:"
"""Prefix of this program's model names in `# parser`; other names are external parsers."""

_PARSER_COMMENT = re.compile(r"(.*?)(?:\s+([0-9a-f]{8}))?", re.DOTALL)
# Matched in lower case, without spaces, hyphens and underscores.
_UNFINISHED_STATUS = re.compile(
    r"to(do|be.*|check|review|fix|verify|annotate|correct|validate)|(not|needs?|awaiting).+"
    r"|un(check|verifi|review|annotat|finish|correct|validat|confirm|pars|touch)ed|undone"
    r"|in(progress|review|complete|work)|underreview|review|check|pending|wip|started|ongoing"
    r"|new|open|raw|partial|auto(matic.*)?|machine|predicted|preannotated|parsed|draft|tbd|fixme"
    r"|[aà](faire|v[ée]rifier|revoir|corriger)|encours|pendiente|pendente|offen|ungepr[üu]ft"
)


def get_status(sentence: Sentence) -> str | None:
    """Return `parsed`, `draft` or `done`, or None for any other status and for none."""
    status = sentence.meta("status")
    return status if status in (PARSED, DRAFT, DONE) else None


def has_unfinished_status(sentence: Sentence) -> bool:
    """Return whether another tool's `# status`, such as `todo`, says that work remains."""
    return get_status(sentence) is None and is_unfinished_status(sentence.meta("status"))


def is_unfinished_status(status: str | None) -> bool:
    return bool(status and _UNFINISHED_STATUS.fullmatch(re.sub(r"[\s_-]", "", status.lower())))


def with_status(sentence: Sentence, status: str | None) -> Sentence:
    """Return `sentence` with `status`; None removes the provenance comments.

    A treebank's own `# status` and `# annotator` are stored as `# original_status` and
    `# original_annotator` while ours are present, and restored by None.
    """
    own_status = get_status(sentence)
    if status is not None:
        for key in ("status", "annotator") if own_status is None else ():
            if original := sentence.meta(key):
                sentence = sentence.with_meta(key, None).with_meta(f"original_{key}", original)
        sentence = sentence if status == DONE else sentence.with_meta("unverified", None)
        return sentence.with_meta("status", status)
    if own_status or (sentence.meta("parser") or "").startswith(OWN_PREFIX):
        sentence = sentence.with_meta("parser", None)
    sentence = sentence.with_meta("unverified", None)
    for key in ("status", "annotator") if own_status else ():
        original = sentence.meta(f"original_{key}")
        if key == "status" or own_status == DONE or original:
            is_obsolete = key == "status" and own_status == DONE and is_unfinished_status(original)
            sentence = sentence.with_meta(key, None if is_obsolete else original)
            sentence = sentence.with_meta(f"original_{key}", None)
    return sentence


def is_predicted(sentence: Sentence) -> bool:
    """Return whether `sentence` contains predicted cells that have not been accepted."""
    return sentence.meta("status") in (PARSED, DRAFT)


def get_unverified_columns(sentence: Sentence) -> Pins:
    """Return the columns whose unpinned cells were predicted and not shown when accepted."""
    names = sentence.meta("unverified")
    return ALL_COLUMNS.intersection(names.lower().split()) if names else NO_COLUMNS


def with_unverified_columns(sentence: Sentence, columns: Collection[str]) -> Sentence:
    return sentence.with_meta("unverified", " ".join(c for c in PINNABLE if c in columns) or None)


def get_parser_name(sentence: Sentence) -> str | None:
    """Return the display name of the parser that pre-annotated `sentence`."""
    return split_parser_comment(sentence)[0].removeprefix(OWN_PREFIX) or None


def is_from_external_parser(sentence: Sentence) -> bool:
    """Return whether the unaccepted cells were predicted by an external parser."""
    return is_predicted(sentence) and not split_parser_comment(sentence)[0].startswith(OWN_PREFIX)


def is_externally_edited(sentence: Sentence) -> bool:
    """Return whether the checksum mismatches, in which case any cell may be manual."""
    if not is_predicted(sentence):
        return False
    stored_checksum = split_parser_comment(sentence)[1]
    return stored_checksum is None or stored_checksum != compute_checksum(sentence)


def write_checksum(sentence: Sentence, name: str | None = None) -> Sentence:
    """Write the checksum that declares every unpinned cell to be predicted by `name`."""
    name = "_".join((name or split_parser_comment(sentence)[0]).split()) or "unknown"
    return sentence.with_meta("parser", f"{name} {compute_checksum(sentence)}")


def invalidate_checksum(sentence: Sentence) -> Sentence:
    """Make the checksum mismatch, so that every cell is protected."""
    name, stored_checksum = split_parser_comment(sentence)
    if stored_checksum != compute_checksum(sentence):
        return sentence
    return sentence.with_meta("parser", name)


def split_parser_comment(sentence: Sentence) -> tuple[str, str | None]:
    """Return the name and the checksum in `# parser`."""
    match = _PARSER_COMMENT.fullmatch(sentence.meta("parser") or "")
    assert match is not None
    return match[1], match[2]


@lru_cache(maxsize=64)  # Called several times per edit.
def compute_checksum(sentence: Sentence) -> str:
    """Return the checksum of the forms, the unpinned cells and the predicted MISC items."""
    lines = []
    for word in sentence.words:
        # A pinned cell is hashed as empty, so removing a pin also invalidates the checksum.
        if pinned := get_word_pins(word):
            word = word.with_cells(**dict.fromkeys(pinned, ""))
        lines.append("\t".join(word[1:9]))
        for key in get_predicted_misc_keys(word):
            lines.append(f"{key}={fields.get_value(word.misc, key)}")
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:8]
