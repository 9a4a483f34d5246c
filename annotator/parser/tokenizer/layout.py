"""Paragraphs and line breaks: which breaks end a sentence, and which come from line wrapping."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.parser.tokenizer.rules import Spans

_BREAK = r"(?:\r\n|\r(?!\n)|[\n\x85\u2028])"
_LINE_BREAK = re.compile(_BREAK)
_PARAGRAPH_BREAK = re.compile(rf"(?:{_BREAK}[^\S\r\n]*+{_BREAK}|[\f\u2029])\s*")
_FOOTNOTE_MARKS = re.compile(r"(?<=[.!?])(?:\[\w{1,3}\])++(?=\s+(?P<next>\S))")
_NEXT_WORD = re.compile(r"[^\s\u3000-\u9fff]*")
_SHORT_LINE_FRACTION = 0.6
_FULL_LINE_FRACTION = 0.85
_MIN_WRAP_WIDTH = 55
_MAX_WRAP_WIDTH = 130
_MIN_LINES_FOR_STATISTICS = 4


class LineBreak(NamedTuple):
    """A line break inside a paragraph. `offset` is that of the character after it."""

    offset: int
    is_intentional: bool
    is_line_full: bool


def mark_tokens_before(offsets: list[int], spans: Spans) -> NDArray[np.bool_]:
    """Mark the last token before each offset."""
    marked = np.zeros(len(spans), dtype=np.bool_)
    tokens = np.searchsorted(spans[:, 1], offsets, side="right") - 1
    marked[tokens[tokens >= 0]] = True
    return marked


def mark_paragraph_ends(text: str, spans: Spans) -> NDArray[np.bool_]:
    """Mark the tokens that a blank line follows."""
    return mark_tokens_before([m.start() for m in _PARAGRAPH_BREAK.finditer(text)], spans)


def mark_line_ends(text: str, spans: Spans) -> NDArray[np.bool_]:
    """Mark the tokens that a line break follows."""
    return mark_tokens_before([m.start() for m in _LINE_BREAK.finditer(text)], spans)


def classify_line_breaks(text: str) -> Iterator[LineBreak]:
    """Distinguish the ends of headings, list items and one-sentence lines from hard wrapping.

    A wrapped line ends because the next word does not fit. A break is intentional after a line
    that is much shorter than its paragraph's width, or in a paragraph with few full lines.
    """
    start = 0
    for stop in [*(m.end() for m in _PARAGRAPH_BREAK.finditer(text)), len(text)]:
        offsets = [start, *(m.end() for m in _LINE_BREAK.finditer(text, start, stop)), stop]
        lines = [text[a:b].strip() for a, b in pairwise(offsets)]
        while lines and not lines[-1]:
            lines.pop()
        if len(lines) > 1:
            yield from _classify_paragraph_breaks(lines, offsets[1:])
        start = stop


def _classify_paragraph_breaks(lines: list[str], offsets: list[int]) -> Iterator[LineBreak]:
    width = _estimate_wrap_width(lines)
    # The fraction of the width that each line would fill with the next line's first word.
    fills = [(len(a) + _measure_first_word(b)) / width for a, b in pairwise(lines)]
    is_wrapped = sum(fill >= _FULL_LINE_FRACTION for fill in fills) >= len(fills) / 2
    is_list = not is_wrapped and len(lines) >= _MIN_LINES_FOR_STATISTICS
    is_uncapitalized = is_list and not any(line[:1].isupper() for line in lines)
    for (line, following), fill, offset in zip(pairwise(lines), fills, offsets, strict=False):
        is_intentional = (
            (is_list or fill < _SHORT_LINE_FRACTION)
            and not line.endswith((",", ";", "，", "、"))
            and (width > _MAX_WRAP_WIDTH or is_uncapitalized or not following[:1].islower())
        )
        yield LineBreak(offset, is_intentional, is_wrapped and fill >= _FULL_LINE_FRACTION)


def _measure_first_word(line: str) -> int:
    match = _NEXT_WORD.match(line, 0, 30)
    return match.end() if match else 0


def _estimate_wrap_width(lines: list[str]) -> int:
    """Return the median line length if most lines are near it, and otherwise the maximum."""
    # A long address on its own line is no evidence of the width.
    lengths = sorted(len(line) for line in lines if " " in line or not line.isascii()) or [1]
    median = lengths[len(lengths) // 2]
    similar_count = sum(abs(length - median) <= median / 5 for length in lengths)
    is_typical = median >= _MIN_WRAP_WIDTH and similar_count > len(lengths) * 0.7
    return median if is_typical else lengths[-1]


def attach_footnote_marks(text: str, spans: Spans, ends: NDArray[np.bool_]) -> None:
    """Move each sentence end in `ends` past marks like `[1][2]` that follow its period."""
    for mark in _FOOTNOTE_MARKS.finditer(text):
        stop, last = np.searchsorted(spans[:, 1], mark.span())
        ends[stop:last] = False
        ends[last] |= not mark["next"].islower()
