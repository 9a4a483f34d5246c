"""Declare how each MISC key behaves when words are joined, split or deleted.

An undeclared key loses nothing: joining lists its distinct values, and splitting leaves it on the
first part.
"""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate

from annotator.treebank import fields
from annotator.treebank.edits import coreference
from annotator.treebank.provenance import MARK_KEYS
from annotator.treebank.sentence import Row
from annotator.treebank.text_sync import SPACING_KEYS

BEGIN_KEY, END_KEY = "AlignBegin", "AlignEnd"
MORPHEME_KEYS = ("MSeg", "MGloss", "MPos", "GE", "RX")
"""Keys with one value per morpheme."""
BOUNDARY_KEYS = ("NewDoc", "NewPar", "NewParId")

_SEPARATORS = {"Gloss": ".", "Discourse": ";", "PDTB": ";", "XML": "", "MergedEntity": ""}
# A word without the key contributes its form.
_SPELLING_KEYS = ("Translit", "CorrectForm")
# The value of the head word applies to the joined word.
_HEAD_KEYS = (*MARK_KEYS, "Lang", "CopyOf", "LTranslit", "LId", *coreference.KEYS, *SPACING_KEYS)
_COPIED_KEYS = (BEGIN_KEY, END_KEY, "Lang", "Speaker", "Word", "nWord", "Ref")
# These mark a position in the text, and move to the next word when theirs is deleted.
_POSITION_KEYS = (*BOUNDARY_KEYS, "Discourse")
_BOUNDARY_SYMBOLS = "-=~"
_MORPHEME_BOUNDARY = re.compile(r"(?<=[^-=~])([-=~])(?=[^-=~])")
_CLOSING_TAGS = re.compile(r"(?:</[^<>]*>)*$")


def merge_misc(head_word: Row, parts: Sequence[Row]) -> str:
    """Return the MISC of the word that joins `parts`, of which `head_word` is the head."""
    misc = head_word.misc
    items = dict.fromkeys(item for part in parts for item in fields.split_items(part.misc))
    for key in dict.fromkeys(item.partition("=")[0] for item in items if "=" in item):
        if key in _HEAD_KEYS and (key in MARK_KEYS or fields.get_value(misc, key) is not None):
            continue
        value = _merge_item(key, parts)
        if value != fields.get_value(misc, key):
            misc = fields.set_sorted_value(misc, key, value)
    present = fields.split_items(misc)
    return fields.join_items([*present, *(i for i in items if "=" not in i and i not in present)])


def split_misc(word: Row, forms: Sequence[str]) -> list[str]:
    """Return the MISC of each part when `word` is split into `forms`."""
    copied = [
        item for item in fields.split_items(word.misc) if fields.get_key(item) in _COPIED_KEYS
    ]
    cells = [word.misc, *[fields.join_items(copied)] * (len(forms) - 1)]
    values = _split_at_morphemes(word, forms)
    if tags := fields.get_value(word.misc, "XML"):
        opening, closing = _split_tags(tags)
        values["XML"] = [opening, *[""] * (len(forms) - 2), closing]
    for key, part_values in values.items():
        cells = [
            fields.set_sorted_value(cell, key, value or None)
            for cell, value in zip(cells, part_values, strict=True)
        ]
    return cells


def transfer_position_items(deleted: Row, following: Row) -> Row:
    """Return `following` with the paragraph and discourse-unit starts of the `deleted` token."""
    misc = following.misc
    for key in _POSITION_KEYS:
        if fields.get_value(deleted.misc, key) is not None:
            misc = fields.set_sorted_value(misc, key, _merge_item(key, (deleted, following)))
    return following._replace(misc=misc)


def move_boundary_items(word: Row, token: Row) -> tuple[Row, Row]:
    """Return the multiword `token` and its first `word`, with a paragraph start on the token."""
    token_misc, word_misc = token.misc, word.misc
    for key in BOUNDARY_KEYS:
        token_misc = fields.set_sorted_value(token_misc, key, fields.get_value(word.misc, key))
        word_misc = fields.set_value(word_misc, key, None)
    return token._replace(misc=token_misc), word._replace(misc=word_misc)


def transfer_tags(deleted: Row, previous: Row | None, following: Row | None) -> list[Row]:
    """Return the neighbours of `deleted` that take over its unpaired `XML` tags."""
    opening, closing = _split_tags(fields.get_value(deleted.misc, "XML") or "")
    while opening and closing:  # An element around only this word is deleted with it.
        opening, closing = opening[: max(opening.rfind("<"), 0)], closing.partition(">")[2]
    changed = []
    for row, prefix, suffix in ((previous, "", closing), (following, opening, "")):
        if row is not None and prefix + suffix:
            tags = prefix + (fields.get_value(row.misc, "XML") or "") + suffix
            changed.append(row._replace(misc=fields.set_sorted_value(row.misc, "XML", tags)))
    return changed


def transfer_token_items(token: Row, words: Sequence[Row]) -> list[Row]:
    """Return `words` with the items of their multiword `token`, which is being removed."""
    words = list(words)
    for item in fields.split_items(token.misc):
        key, has_value, value = item.partition("=")
        if key in SPACING_KEYS:
            continue
        index = -1 if key == END_KEY else 0
        misc = words[index].misc
        if not has_value:
            misc = fields.join_items(dict.fromkeys([*fields.split_items(misc), item]))
        elif all(fields.get_value(word.misc, key) is None for word in words):
            misc = fields.set_sorted_value(misc, key, value)
        elif key in (BEGIN_KEY, END_KEY):
            misc = fields.set_sorted_value(misc, key, _merge_item(key, (token, words[index])))
        elif value != _merge_item(key, words):
            misc = fields.set_sorted_value(misc, f"Token{key}", value)
        words[index] = words[index]._replace(misc=misc)
    return words


def select_time(values: Sequence[str], select: Callable[..., str]) -> str | None:
    """Return the `min` or `max` of the times in `values`, or None if one is not a number."""
    try:
        return select(values, key=float, default=None)
    except ValueError:
        return None


def _merge_item(key: str, parts: Sequence[Row]) -> str:
    prefix = key + "="
    values = [
        item.removeprefix(prefix)
        for part in parts
        for item in fields.split_items(part.misc)
        if item.startswith(prefix)
    ]
    if key in (BEGIN_KEY, END_KEY):
        if time := select_time(values, min if key == BEGIN_KEY else max):
            return time
    elif key in _HEAD_KEYS:
        return values[0]
    elif key in _SPELLING_KEYS:
        return "".join(fields.get_value(part.misc, key) or part.form for part in parts)
    elif key in MORPHEME_KEYS:
        return join_morphemes([_get_morpheme_value(part, key) for part in parts])
    elif key in _SEPARATORS:
        return _SEPARATORS[key].join(values)
    return ",".join(dict.fromkeys(values))


def _get_morpheme_value(part: Row, key: str) -> str:
    """Return the value of `key`, or a substitute that keeps morphemes and glosses aligned."""
    substitute = {"MSeg": part.form, "MGloss": fields.get_value(part.misc, "Gloss")}.get(key)
    return fields.get_value(part.misc, key) or substitute or "_"


def join_morphemes(values: Sequence[str]) -> str:
    """Join `values` with one boundary symbol between each two: the given one, or `-`."""
    joined = values[0]
    for value in values[1:]:
        left = joined[-1] in _BOUNDARY_SYMBOLS and len(joined) > 1
        right = value[0] in _BOUNDARY_SYMBOLS and len(value) > 1
        joined += value[1:] if left and right else value if left or right else "-" + value
    return joined


def _split_at_morphemes(word: Row, forms: Sequence[str]) -> dict[str, list[str]]:
    """Return each part's morphemes and glosses, if `forms` end at boundaries of `MSeg`."""
    segments = _MORPHEME_BOUNDARY.split(fields.get_value(word.misc, "MSeg") or "")
    morphemes = [each.strip(_BOUNDARY_SYMBOLS).casefold() for each in segments[::2]]
    spellings = [form.strip(_BOUNDARY_SYMBOLS).casefold() for form in forms]
    morpheme_ends = list(accumulate(map(len, morphemes)))
    part_ends = list(accumulate(map(len, spellings)))
    if "".join(morphemes) != "".join(spellings) or not set(part_ends) <= set(morpheme_ends):
        return {}
    stops = [morpheme_ends.index(end) + 1 for end in part_ends]
    ranges = list(zip([0, *stops], stops, strict=False))
    values = {}
    for key in MORPHEME_KEYS:
        pieces = _MORPHEME_BOUNDARY.split(fields.get_value(word.misc, key) or "")
        if len(pieces) == len(segments):
            values[key] = ["".join(pieces[2 * start : 2 * stop - 1]) for start, stop in ranges]
    if "MGloss" in values:
        glosses = [_MORPHEME_BOUNDARY.sub(".", value) for value in values["MGloss"]]
        if _MORPHEME_BOUNDARY.sub(".", fields.get_value(word.misc, "Gloss") or "") == ".".join(
            glosses
        ):
            values["Gloss"] = glosses
    return values


def _split_tags(tags: str) -> tuple[str, str]:
    match = _CLOSING_TAGS.search(tags)
    assert match is not None
    return tags[: match.start()], match[0]
