"""Parse the lines of one sentence into rows, or report the line and cause of a syntax error.

Only structural ambiguity is a syntax error: the number of columns, IDs and heads. Unknown labels,
cycles and several roots are readable, so that the user can correct them.
"""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from annotator.treebank.columns import COLUMNS, HEADER, Layout, Row, get_layout
from annotator.treebank.limits import MAX_LINE_CHARACTERS, MAX_SENTENCE_LINES

_NUMBER = r"(0|[1-9][0-9]{0,5})"
_WORD_ID = re.compile(_NUMBER)
_RANGE_ID = re.compile(rf"{_NUMBER}-{_NUMBER}")
_EMPTY_ID = re.compile(rf"{_NUMBER}\.{_NUMBER}")
LEADING_COMMENTS = re.compile(r"(?:#.*+\n)*+")
_HEAD_VALUES: dict[str, int | None] = {"_": None, **{str(n): n for n in range(300)}}


class ParsedSentence(NamedTuple):
    rows: tuple[Row, ...] = ()
    words: tuple[Row, ...] = ()
    heads: tuple[int | None, ...] = ()
    fault: str | None = None
    fault_line: int = 0


class _LineSyntaxError(Exception):
    def __init__(self, position: int, cause: str) -> None:
        self.position = position
        self.cause = cause


def parse_comments(source: str) -> tuple[str, ...]:
    """Return the leading comment lines of `source`, excluding `# global.columns`."""
    layout = get_layout(source)
    if not layout.header:  # Avoids splitting the rows.
        return tuple(LEADING_COMMENTS.match(source)[0].split("\n")[:-1])  # type: ignore[index]
    lines = source[len(layout.header) : -2].split("\n")
    return tuple(takewhile(lambda line: is_comment(line, layout), lines))


def parse_sentence(source: str) -> ParsedSentence:
    """Parse a sentence's source. `fault_line` counts its lines from 0."""
    layout = get_layout(source)
    lines = source[len(layout.header) : -2].split("\n")
    start = len(parse_comments(source))
    try:
        if len(source) > min(MAX_LINE_CHARACTERS, MAX_SENTENCE_LINES):
            _validate_size(lines, start)
        rows = _parse_rows(lines[start:], layout)
        words = _select_words(rows)
        return ParsedSentence(rows, words, _parse_heads(rows, words))
    except _LineSyntaxError as fault:
        line = bool(layout.header) + start + fault.position
        return ParsedSentence(fault=fault.cause, fault_line=max(line, 0))


def passes_fast_check(source: str) -> bool:
    """Return True if `source` is certainly readable. Several times faster than a full parse."""
    return bool(split_checked_cells(source))


def split_checked_cells(source: str) -> list[str]:
    """Return ten cells per row if `source` is certainly readable, and else an empty list."""
    words = source[LEADING_COMMENTS.match(source).end() : -2]  # type: ignore[union-attr]
    # Each line feed stays at the front of its ID, which proves that every line has ten cells.
    cells = words.replace("\n", "\t\n").split("\t")
    ids = "".join(cells[::10])
    lines, possible_heads = _analyze_ids(ids)
    if not (
        len(cells) == 10 * lines == 10 * (words.count("\n") + 1)
        and possible_heads.issuperset(cells[6::10])
        and all(cells)
        and len(source) <= MAX_SENTENCE_LINES
        and not HEADER.match(source)
    ):
        return []
    cells[::10] = ids.split("\n")
    return cells


@lru_cache(maxsize=2048)
def _analyze_ids(ids: str) -> tuple[int, frozenset[str]]:
    """Return the row count for `ids` (0 if they are invalid) and the valid HEAD values."""
    rows = tuple([Row(node) for node in ids.split("\n")])
    try:
        return len(rows), frozenset(["_", "0", *[word.id for word in _select_words(rows)]])
    except _LineSyntaxError:
        return 0, frozenset()


def is_comment(line: str, layout: Layout) -> bool:
    # Where ID is not the first column, a word may begin with "#" too.
    return line.startswith("#") and (
        layout.names[:1] == ("id",) or not 0 < line.count("\t") == len(layout.names) - 1
    )


def quote_excerpt(text: str) -> str:
    """Return `text` truncated and escaped for a one-line error message."""
    return repr(text if len(text) <= 30 else text[:30] + "…")


def _validate_size(lines: list[str], start: int) -> None:
    if len(lines) > MAX_SENTENCE_LINES:
        raise _LineSyntaxError(
            -start,
            f"the sentence has {len(lines):,} lines and the limit is {MAX_SENTENCE_LINES:,}; "
            "end each sentence with a blank line",
        )
    for position, line in enumerate(lines, -start):
        if len(line) > MAX_LINE_CHARACTERS:
            raise _LineSyntaxError(
                position,
                f"the line has {len(line):,} characters and the limit is {MAX_LINE_CHARACTERS:,}",
            )


def _parse_rows(lines: list[str], layout: Layout) -> tuple[Row, ...]:
    if not any(lines):
        raise _LineSyntaxError(-1, "comments with no words after them")
    width = len(layout.names)
    if len(set(layout.names)) < width:
        raise _LineSyntaxError(0, "'# global.columns' names a column twice")
    table = [line.split("\t") for line in lines]
    for position, cells in enumerate(table):
        if len(cells) != width or "" in cells:
            raise _LineSyntaxError(position, _describe_shape_error(cells, layout))
    if layout.is_plain:
        new = tuple.__new__  # Twice as fast as Row(*cells), and this is the reader's inner loop.
        return tuple([new(Row, (*cells, ())) for cells in table])
    rows = [layout.parse_row(cells) for cells in table]
    if "id" not in layout.names:
        rows = [row._replace(id=str(number)) for number, row in enumerate(rows, 1)]
    return tuple(rows)


def _describe_shape_error(cells: list[str], layout: Layout) -> str:
    width, cell_count = len(layout.names), len(cells)
    if cells == [""]:
        return "a blank line inside the sentence"
    if cells[0].startswith("#"):
        return "a comment between the words"
    if cell_count == width:
        name = layout.names[cells.index("")]
        return f"the {name.upper() if name in COLUMNS else name} cell is empty; write _ there"
    if cell_count == 1 and cells[0][0].isdigit() and (spaced := len(cells[0].split())) > 5:
        return f"no tabs, and spaces cut the line into {spaced} columns instead of {width}"
    if cell_count == 1:
        return (
            f"expected a comment or {width} tab-separated columns, found {quote_excerpt(cells[0])}"
        )
    cause = f"{cell_count} columns instead of {width}"
    if layout.header:
        return f"{cell_count} columns instead of the {width} that '# global.columns' names"
    if cell_count > width:
        return f"{cause}; remove the extra ones or name them all in a '# global.columns' first line"
    if any(" " in cell for cell in cells):
        return f"{cause}; a tab may have been typed as a space"
    return cause


def _select_words(rows: tuple[Row, ...]) -> tuple[Row, ...]:
    words: list[Row] = []
    empty_nodes = 0
    covered = range_index = 0
    for position, row in enumerate(rows):
        count = len(words)
        if row[0] == str(count + 1):
            words.append(row)
            empty_nodes = 0
        elif span := _RANGE_ID.fullmatch(row.id):
            first, last = int(span[1]), int(span[2])
            if last < first:
                raise _LineSyntaxError(position, f"the range {row.id} runs backwards")
            if first <= covered:
                raise _LineSyntaxError(position, f"the range {row.id} overlaps the one before it")
            if first != count + 1:
                raise _LineSyntaxError(
                    position, f"the range {row.id} must stand just before word {first}"
                )
            covered, range_index = last, position
        elif _EMPTY_ID.fullmatch(row.id):
            empty_nodes += 1
            if row.id != f"{count}.{empty_nodes}":
                raise _LineSyntaxError(
                    position, f"ID is {row.id} where {count}.{empty_nodes} is expected"
                )
        elif _WORD_ID.fullmatch(row.id):
            raise _LineSyntaxError(position, f"ID is {row.id} where {count + 1} is expected")
        else:
            raise _LineSyntaxError(
                position,
                f"ID {quote_excerpt(row.id)} is not a word number, a range like "
                f"{count + 1}-{count + 2} or an empty node like {count}.1"
                f"{_format_spreadsheet_hint(row.id)}",
            )
    if covered > len(words):
        raise _LineSyntaxError(
            range_index, f"the range {rows[range_index].id} runs past the last word"
        )
    if not words:
        raise _LineSyntaxError(0, "the sentence has no words")
    return rows if len(words) == len(rows) else tuple(words)


def _format_spreadsheet_hint(cell: str) -> str:
    is_date = re.fullmatch(r"\d+[-/. ]+[^\W\d]{3,}\.?|[^\W\d]{3,}[- ]\d+|\d+[-/.]\d+[-/.]\d+", cell)
    return "; a spreadsheet may have turned a range into a date" if is_date else ""


def _parse_heads(rows: tuple[Row, ...], words: tuple[Row, ...]) -> tuple[int | None, ...]:
    count = len(words)
    heads = []
    for word in words:
        head = _HEAD_VALUES.get(word[6], -1)
        if head is not None and not 0 <= head <= count:
            if not _WORD_ID.fullmatch(word.head):
                kind = "the range " if _RANGE_ID.fullmatch(word.head) else ""
                cause = (
                    f"HEAD is {kind}{quote_excerpt(word.head)}; it must be a word's number, 0 or _"
                )
                raise _LineSyntaxError(rows.index(word), cause)
            head = int(word.head)
            if head > count:
                raise _LineSyntaxError(
                    rows.index(word), f"HEAD is {head} but the last word is {count}"
                )
        heads.append(head)
    return tuple(heads)
