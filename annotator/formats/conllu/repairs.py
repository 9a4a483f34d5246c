"""Find the sentences in a damaged range of lines, and log each repair.

This is the reader's slow path. It receives only the lines around an irregularity.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from annotator.formats.conllu import line_repairs
from annotator.runtime.errors import InputError
from annotator.treebank import text_sync
from annotator.treebank.columns import HEADER, PLAIN, Layout, get_layout
from annotator.treebank.limits import MAX_LINE_CHARACTERS, MAX_SENTENCE_LINES
from annotator.treebank.line_parser import is_comment
from annotator.treebank.sentence import Sentence

# Each search for an unmarked end parses all lines so far, so its length is bounded.
_MAX_UNDELIMITED_SENTENCE_LINES = 500
_FIRST_ID = re.compile(r"1|1-[0-9]+|0\.1")
_SENT_ID = re.compile(r"#\s*sent_id\s*=")
# Editors for right-to-left text insert these before a comment or an ID, and on blank lines.
_DIRECTION_MARKS = re.compile(r"[\u200b\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]+(?=[#0-9]|$)")
_CODE_FENCE = re.compile(r"\s*```[\w-]*\s*")


class Line(NamedTuple):
    number: int
    text: str


class LocatedSentence(NamedTuple):
    sentence: Sentence
    lines: int | tuple[int, ...]
    """The number in the file of the source's first line, or of every line if some have moved."""


class RepairLog:
    """The repairs made in a file, aggregated to one warning per kind of damage."""

    def __init__(self) -> None:
        self._kinds: dict[str, tuple[int | None, int]] = {}

    def add(self, message: str, line: int | None = None) -> None:
        first, count = self._kinds.get(message, (line, 0))
        self._kinds[message] = first, count + 1

    def format_warnings(self) -> list[str]:
        return [
            message
            if first is None
            else f"{message} (line {first}{f' and {count - 1:,} more' if count > 1 else ''})"
            for message, (first, count) in self._kinds.items()
        ]


class Repairer:
    """Group lines into sentences. The column layout persists between calls."""

    def __init__(self, repairs: RepairLog) -> None:
        self.repairs = repairs
        self.layout: Layout = PLAIN
        self._at_start = True

    def mark_sentence_seen(self) -> None:
        self._at_start = False

    def iter_sentences(self, texts: Sequence[str], first_line: int) -> Iterator[LocatedSentence]:
        """Yield the sentences in `texts`, consecutive lines that begin at a sentence start."""
        buffered: list[Line] = []
        blanks: list[int] = []
        has_words = False
        for line, layout in self._repair_lines(texts, first_line):
            if line.text == "":
                blanks.append(line.number)
                continue
            is_word = not is_comment(line.text, layout)
            if (has_words and layout is not self.layout) or (
                blanks and not self._continues_sentence(buffered, has_words, line)
            ):
                yield from self._finish_sentence(buffered, blanks)
                buffered, blanks, has_words = [], [], False
            for number in blanks:
                self.repairs.add("removed a stray blank line", number)
            blanks = []
            self.layout = layout
            if has_words and is_word and (cut := self._find_sentence_start(buffered, line)):
                self.repairs.add(
                    "added a blank line between sentences", [*buffered, line][cut].number
                )
                yield self._locate_sentence(buffered[:cut])
                buffered = buffered[cut:]
            buffered.append(line)
            has_words |= is_word
            if len(buffered) > 2 * MAX_SENTENCE_LINES:
                raise InputError(
                    f"a sentence is longer than the limit of {MAX_SENTENCE_LINES:,} lines; "
                    "in CoNLL-U a blank line ends each sentence",
                    line=buffered[0].number,
                )
        if buffered:
            yield from self._finish_sentence(buffered, blanks)
        else:
            for number in blanks:
                self.repairs.add("removed a stray blank line", number)

    def _repair_lines(self, texts: Sequence[str], first_line: int) -> Iterator[tuple[Line, Layout]]:
        """Yield each repaired line with its column layout. Blank lines become empty strings."""
        dialect = line_repairs.SpreadsheetDialect(texts)
        layout = self.layout
        for number, text in enumerate(texts, first_line):

            def warn(message: str, number: int = number) -> None:
                self.repairs.add(message, number)

            if len(text) > MAX_LINE_CHARACTERS:
                yield Line(number, text), layout
                continue
            if text.startswith("\ufeff"):
                warn("removed a byte order mark")
            text = dialect.normalize_line(
                text.lstrip("\ufeff"), self._at_start and not text[:1].isdigit(), warn
            )
            if mark := _DIRECTION_MARKS.match(text):
                warn(f"removed the direction mark U+{ord(text[0]):04X} at the start of a line")
                text = text[mark.end() :]
            indented = text.lstrip(" \t\xa0")
            if indented != text and indented.startswith("#") and layout.names[:1] == ("id",):
                warn("removed the indentation of a comment")
                text = indented
            if text.isspace() or _CODE_FENCE.fullmatch(text):
                warn("emptied a line of spaces" if text.isspace() else "removed a ``` line")
                text = ""
            elif HEADER.fullmatch(text + "\n") and self._is_effective_header(text, number, layout):
                if self._at_start and number > 1:
                    warn("moved '# global.columns' to the first line")
                layout, self._at_start = get_layout(text + "\n"), False
                continue
            elif text and not is_comment(text, layout):
                if not text[0].isdigit() and (header := line_repairs.parse_heading_row(text)):
                    warn("took the names of the columns from the heading row")
                    if get_layout(header).names != layout.names:
                        layout = get_layout(header)
                    continue
                text = line_repairs.repair_line(text, layout, warn)
                self._at_start = False
            yield Line(number, text), layout

    def _is_effective_header(self, header: str, number: int, layout: Layout) -> bool:
        """Return whether `header` takes effect. One that repeats `layout` is a plain comment."""
        return number == 1 or get_layout(header + "\n").names != layout.names

    def _get_line_id(self, line: Line) -> str:
        names = self.layout.names
        if "id" not in names or is_comment(line.text, self.layout):
            return ""
        position = names.index("id")
        return "".join(line.text.split("\t", position + 1)[position : position + 1])

    def _continues_sentence(self, buffered: list[Line], has_words: bool, line: Line) -> bool:
        """Return whether `line`, after a blank line, continues the sentence in `buffered`."""
        if not has_words:
            # Comments belong to the words below them, unless those come with an id of their own.
            return not (_SENT_ID.match(line.text) and any(_SENT_ID.match(h.text) for h in buffered))
        ids = (self._get_line_id(earlier) for earlier in reversed(buffered))
        last = next((int(node) for node in ids if re.fullmatch("[0-9]{1,6}", node)), 0)
        return bool(re.fullmatch(rf"{last + 1}(-[0-9]+)?|{last}\.[0-9]+", self._get_line_id(line)))

    def _find_sentence_start(self, buffered: list[Line], line: Line) -> int | None:
        """Return the index in `buffered` of a new sentence, if `line` restarts the IDs."""
        if not _FIRST_ID.fullmatch(self._get_line_id(line)):
            return None
        cut = len(buffered)
        while is_comment(buffered[cut - 1].text, self.layout):
            cut -= 1
        if not any(self._get_line_id(earlier).isdigit() for earlier in reversed(buffered)):
            return None
        if cut < len(buffered):
            return cut
        # With no comment between them this may be a mistyped ID; `# text` can tell.
        if len(buffered) > _MAX_UNDELIMITED_SENTENCE_LINES:
            return None
        first = self._build_sentence(buffered)
        return cut if not first.fault and text_sync.find_gaps(first.text, first.tokens) else None

    def _finish_sentence(
        self, buffered: list[Line], blanks: list[int]
    ) -> Iterator[LocatedSentence]:
        if not blanks:
            self.repairs.add("added a blank line after the sentence", buffered[-1].number)
        for number in blanks[1:]:
            self.repairs.add("removed a stray blank line", number)
        yield self._locate_sentence(buffered)

    def _locate_sentence(self, lines: list[Line]) -> LocatedSentence:
        in_order = sorted(lines, key=lambda line: not is_comment(line.text, self.layout))
        if in_order != lines and not self._build_sentence(in_order).fault:
            moved = next(new for new, old in zip(in_order, lines, strict=True) if new != old)
            self.repairs.add("moved a comment above the words", moved.number)
            lines = in_order
        header = [lines[0].number - 1] if self.layout.header else []
        return LocatedSentence(
            self._build_sentence(lines), (*header, *(line.number for line in lines))
        )

    def _build_sentence(self, lines: list[Line]) -> Sentence:
        return Sentence(self.layout.header + "\n".join(line.text for line in lines))
