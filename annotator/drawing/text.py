"""Diagram text: fonts, writing direction, sanitizing and width estimation."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple


class Font(NamedTuple):
    """A font size in pixels and a style. The back end chooses the family."""

    size: int
    italic: bool = False


WORD_FONT = Font(18)
LABEL_FONT = Font(12)
TAG_FONT = Font(11)
GLOSS_FONT = Font(13, italic=True)

type TextMeasurer = Callable[[str, Font], float]
"""Returns the width of a text in pixels."""

_RIGHT_TO_LEFT_MARK = "\u200f"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def replace_unprintable(text: str) -> str:
    """Replace control characters, line separators and characters invalid in XML with U+FFFD."""
    return _UNPRINTABLE.sub("\ufffd", text)


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` limited to `max_length` characters, ending in an ellipsis if truncated."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


@lru_cache(maxsize=8192)
def _get_direction(text: str) -> int:
    """Return 1 (left to right) or -1 by the first strong character of `text`, or 0 if none."""
    for character in text:
        kind = unicodedata.bidirectional(character)
        if kind in ("L", "R", "AL"):
            return 1 if kind == "L" else -1
    return 0


def is_right_to_left(forms: Iterable[str]) -> bool:
    """Return whether most `forms` are right-to-left. The first strong form breaks a tie.

    The first word alone is not reliable: an Arabic sentence may start with a Latin name.
    """
    directions = [direction for direction in map(_get_direction, forms) if direction]
    balance = sum(directions)
    return balance < 0 or (balance == 0 and directions[:1] == [-1])


def find_reversed_words(forms: Sequence[str], right_to_left: bool) -> set[int]:
    """Return the indices of the `forms` whose runs read against the direction of the sentence.

    As in the Unicode bidirectional algorithm, a run includes the neutral words inside it and the
    numbers that follow it.
    """
    opposite, indices = (1 if right_to_left else -1), set[int]()
    run_end: int | None = None
    for index, form in enumerate(forms):
        direction = _get_direction(form)
        is_number = direction == 0 and any(map(str.isdigit, form))
        if direction == opposite or (is_number and run_end is not None):
            indices.update(range(index if run_end is None else run_end, index + 1))
            run_end = index
        elif direction:
            run_end = None
    return indices


def add_right_to_left_marks(form: str) -> str:
    """Wrap a neutral `form` in U+200F, so that brackets are mirrored as in right-to-left text."""
    if _get_direction(form) > 0 or form.isalpha():
        return form
    return _RIGHT_TO_LEFT_MARK + form + _RIGHT_TO_LEFT_MARK


def isolate_direction(text: str) -> str:
    """Wrap `text` in Unicode isolates, so that its direction does not reorder a message."""
    return f"\u2068{text}\u2069"


def estimate_width(text: str, font: Font) -> float:
    """Return an upper estimate of the width of `text`, for output whose font is unknown."""
    return sum(map(_estimate_character_width, text)) * font.size


@lru_cache(maxsize=8192)
def _estimate_character_width(character: str) -> float:
    """Return the width of `character` in ems."""
    if character in "ijlI.,:;'!|()[] ":
        return 0.33
    if character in 'frt-/\\"':
        return 0.43
    if character in "mwMW@%…—":
        return 0.98
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.02 if category != "So" else 1.3
    if "\u0900" <= character <= "\u109f":  # South and Southeast Asian scripts are wide.
        return 1.0
    if unicodedata.bidirectional(character) == "AL":
        return 0.7
    return 0.75 if category == "Lu" else 0.62
