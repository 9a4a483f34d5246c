"""Repair single lines that were pasted from a web page or exported from a spreadsheet.

A line is modified only if it has exactly one interpretation. Otherwise it is unchanged, and its
sentence is reported as unreadable.
"""

import csv
import re
from collections.abc import Callable, Sequence

from annotator.treebank.columns import COLUMNS, Layout

WarningCallback = Callable[[str], None]

_ID = re.compile(r"[0-9]+(?:[-.][0-9]+)?")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_DECIMAL = re.compile(r"([0-9]+)\.0")
_SPACES = " \xa0"
_SEPARATOR_PATTERNS = tuple(map(re.compile, ("[ \xa0]{2,}", " +", "[ \xa0]+")))
_HEADING_NAMES = {"upostag": "upos", "cpostag": "upos", "xpostag": "xpos", "postag": "xpos"}
_HEADING_NAMES |= {"phead": "deps", "pdeprel": "misc"}


class SpreadsheetDialect:
    """The separator, quoting and padding that a spreadsheet used for a range of lines."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.separator = "\t"
        if not any("\t" in line for line in lines):
            starts = (re.match(r'[,;]?"?[0-9]+"?([,;])(?:.*?\1){3}', line) for line in lines)
            self.separator = next((start[1] for start in starts if start), "\t")
        # Blank lines and comments are padded with separators to the width of the sheet.
        self.is_padded = any(
            self._is_padded(line) and not line.lstrip(self.separator)[:1].isdigit()
            for line in lines
        )
        self.is_quoted = self.separator != "\t" or self._has_quoted_cells(lines)

    def _is_padded(self, line: str) -> bool:
        return line.endswith((self.separator * 3, f'{self.separator}""' * 3))

    def _has_quoted_cells(self, lines: Sequence[str]) -> bool:
        cells = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
        # One bare quotation mark shows that nothing was escaped.
        return all(map(_QUOTED.fullmatch, cells)) and (
            self.is_padded or '""""' in cells or any(line.startswith('"') for line in lines)
        )

    def normalize_line(self, line: str, may_be_title: bool, warn: WarningCallback) -> str:
        """Return `line` with tab separators and without spreadsheet quotes or padding."""
        if not (self.is_padded or self.is_quoted) or line.startswith("sep="):
            return "" if line == f"sep={self.separator}" else line
        cells = line.split(self.separator)
        if self.is_quoted and '"' in line:
            try:
                cells = next(csv.reader([line], delimiter=self.separator, strict=True))
            except csv.Error:
                return line
        first = next((cell for cell in cells if cell), "#")
        if first.startswith("#"):
            cells = _strip_empty_cells(cells) if self._is_padded(line) or first == "#" else cells
            plain = self.separator.join(cells)
        elif may_be_title and self._is_padded(line) and len(_strip_empty_cells(cells)) == 1:
            warn("turned a title row into a comment")
            return f"# {first}"
        else:
            plain = "\t".join(cells)
        if plain != line:
            warn("removed a spreadsheet's quotes, separators or padding")
        return plain


def parse_heading_row(line: str) -> str | None:
    """Return the `# global.columns` line for the heading row `line`, or None if it is not one."""
    cells = line.split()
    names = [_HEADING_NAMES.get(cell.lower(), cell.lower()) for cell in cells]
    if names[:1] != ["id"] or "form" not in names or len(set(names) & set(COLUMNS)) < 4:
        return None
    column_names = (
        n.upper() if n in COLUMNS else cell for n, cell in zip(names, cells, strict=True)
    )
    return f"# global.columns = {' '.join(column_names)}\n"


def repair_line(line: str, layout: Layout, warn: WarningCallback) -> str:
    """Return the word `line` with correct tabs and no empty cell, if the repair is unambiguous."""
    width = len(layout.names)
    if "\t" not in line:
        for gap in _SEPARATOR_PATTERNS:
            cells = gap.split(line.strip(_SPACES))
            if _matches_layout(cells, layout):
                if cells != [line]:
                    warn("turned spaces between the columns into tabs")
                return "\t".join(cells)
        return line

    causes = []
    cells = line.split("\t")
    if len(cells) > width:
        causes.append("removed tabs before or after the columns")
        while len(cells) > width and not cells[0].strip(_SPACES):
            del cells[0]
        while len(cells) > width and not cells[-1].strip(_SPACES):
            del cells[-1]
    if len(cells) != width:
        return line
    named = dict(zip(layout.names, cells, strict=True))
    numbers = [name for name in ("id", "head") if name in named]
    # Spaces around a word may be meant, but not in a line whose numbers have them too.
    strip_all_cells = any(named[name] != named[name].strip(_SPACES) for name in numbers)
    for name, cell in named.items():
        if strip_all_cells or (name == layout.names[-1] and name in COLUMNS):
            named[name] = cell.strip(_SPACES) if strip_all_cells else cell.rstrip(_SPACES)
            if named[name] != cell:
                causes.append("removed spaces around cells")
        if not named[name] and name not in ("id", "form"):
            named[name] = "_"
            causes.append("wrote _ in empty cells")
        if name in numbers and (decimal := _DECIMAL.fullmatch(named[name])):
            named[name] = decimal[1]
            causes.append("wrote numbers such as 2.0 as 2")
    if not _matches_layout(list(named.values()), layout):
        return line
    for cause in dict.fromkeys(causes):
        warn(cause)
    return "\t".join(named.values())


def _matches_layout(cells: list[str], layout: Layout) -> bool:
    if len(cells) != len(layout.names) or "" in cells:
        return False
    named = dict(zip(layout.names, cells, strict=True))
    head = named.get("head", "_")
    return bool(_ID.fullmatch(named.get("id", "1")) and (head == "_" or _ID.fullmatch(head)))


def _strip_empty_cells(cells: list[str]) -> list[str]:
    filled = [position for position, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []
