"""Removal of typesetting artifacts from raw text: ligatures and words broken at a line's end."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import regex

from annotator.parser.tokenizer.layout import LineBreak

_WINDOWS_LINE_END = re.compile(r"(?<!\r)\r++\n")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_HYPHENATED = regex.compile(r"(?<=(\p{L}{2,40}))([-\u00ad\u2010]\n)(?=(\p{Ll}\p{L}{1,40}))")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー、，「」『』（）《》“”：；]"
_UNSPACED_BREAK = regex.compile(
    rf"(?<={_UNSPACED}|\d)\n(?={_UNSPACED}|。)|(?<={_UNSPACED})\n(?=\d)"
)


class _Replacement(NamedTuple):
    start: int
    stop: int
    text: str


def normalize_text(text: str) -> str:
    """Convert CR LF to LF and compose characters, as CoNLL-U requires (Unicode NFC)."""
    return unicodedata.normalize("NFC", _WINDOWS_LINE_END.sub("\n", text))


class CleanedText:
    """`text` is `original` without ligatures and without the line breaks that divide a word."""

    def __init__(
        self, original: str, line_breaks: Iterable[LineBreak], is_known_word: Callable[[str], bool]
    ) -> None:
        self.original = original
        replacements = [
            _Replacement(*match.span(), unicodedata.normalize("NFKC", match[0]))
            for match in _LIGATURE.finditer(original)
        ]
        replacements += _find_divided_words(original, line_breaks, is_known_word)
        parts: list[str] = []
        offset = length = 0
        # The offsets after each replacement, in the cleaned and in the original text.
        self._stops, self._original_stops = [0], [0]
        for start, stop, text in sorted(replacements):
            parts += original[offset:start], text
            length += start - offset + len(text)
            offset = stop
            self._stops.append(length)
            self._original_stops.append(stop)
        self.text = "".join(parts) + original[offset:]

    def to_original_offset(self, offset: int) -> int:
        """Map an offset in `text`. Deleted characters belong to the text before them."""
        index = bisect_right(self._stops, offset) - 1
        original = self._original_stops[index] + offset - self._stops[index]
        # An offset inside the expansion of a ligature maps to the end of the ligature.
        return min([original, *self._original_stops[index + 1 : index + 2]])

    def to_cleaned_offset(self, offset: int) -> int:
        index = bisect_right(self._original_stops, offset) - 1
        return self._stops[index] + offset - self._original_stops[index]

    def find_changed_tokens(
        self, starts: list[int], stops: list[int], forms: list[str]
    ) -> dict[int, str]:
        """Return the original spelling of each token whose form differs from it, by index."""
        if len(self._stops) > 1:
            starts, stops = ([*map(self.to_original_offset, part)] for part in (starts, stops))
        return {
            index: original
            for index, (start, stop, form) in enumerate(zip(starts, stops, forms, strict=False))
            if (original := self.original[start:stop]) != form
        }


def _find_divided_words(
    text: str, line_breaks: Iterable[LineBreak], is_known_word: Callable[[str], bool]
) -> Iterator[_Replacement]:
    for offset, is_intentional, is_line_full in line_breaks:
        if is_line_full and _UNSPACED_BREAK.match(text, offset - 1):
            yield _Replacement(offset - 1, offset, "")
        elif not is_intentional and (match := _HYPHENATED.match(text, max(0, offset - 2))):
            left, hyphen, right = match[1], match[2][0], match[3]
            if hyphen == "\u00ad" or is_known_word(left + right):
                yield _Replacement(offset - 2, offset, "")
            elif left + hyphen + right in text:
                yield _Replacement(offset - 1, offset, "")
            elif not (is_known_word(left) and is_known_word(right)):
                yield _Replacement(offset - 2, offset, "")
