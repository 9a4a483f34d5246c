"""Define the cells of a line and the column order of a file (CoNLL-U Plus)."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
HEADER = re.compile(r"#[^\S\n]*global\.columns[^\S\n]*=(.*)\n")


class Row(NamedTuple):
    """One line: a word, a multiword token or an empty node. An empty cell is `_`."""

    id: str
    form: str = "_"
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: str = "_"
    deprel: str = "_"
    deps: str = "_"
    misc: str = "_"
    extra: tuple[str, ...] = ()
    """The cells of CoNLL-U Plus columns, in the order of `Layout.extras`."""

    @property
    def is_word(self) -> bool:
        return self.id.isdigit()

    @property
    def is_range(self) -> bool:
        """Whether this is the line of a multiword token."""
        return "-" in self.id

    @property
    def is_empty_node(self) -> bool:
        return "." in self.id

    @property
    def span(self) -> tuple[int, int]:
        """The first and last word ID that a word or a multiword token covers."""
        first, _, last = self.id.partition("-")
        return int(first), int(last or first)

    def with_cells(self, **cells: str) -> Row:
        """Return a copy with the standard columns in `cells` replaced."""
        return self._replace(**cells)  # type: ignore[arg-type]


class Layout:
    """The names and order of the columns in a sentence's lines."""

    def __init__(self, header: str, names: Sequence[str]) -> None:
        self.header = header
        """The `# global.columns` line with its line feed; empty for plain CoNLL-U."""
        self.names = tuple(names)
        """Standard columns under Row's field names, the others as the header spells them."""
        self.extras = tuple(name for name in self.names if name not in COLUMNS)
        self.is_plain = self.names == COLUMNS
        known = COLUMNS + self.extras
        self._from_file = [self.names.index(n) if n in self.names else -1 for n in known]
        self._to_file = [known.index(name) for name in self.names]

    def parse_row(self, cells: Sequence[str]) -> Row:
        """Build the row for one line's `cells`. A column missing from the file reads as `_`."""
        padded = [*cells, "_"]
        ordered = [padded[position] for position in self._from_file]
        return Row._make((*ordered[:10], tuple(ordered[10:])))

    def format_row(self, row: Row) -> str:
        if self.is_plain:
            return "\t".join(row[:10])
        cells = (*row[:10], *row.extra, *["_"] * len(self.extras))
        return "\t".join(cells[position] for position in self._to_file)

    def get_cell(self, row: Row, column: str) -> str:
        """Return the cell of `row` in a standard or an extra `column`."""
        if column in COLUMNS:
            return str(getattr(row, column))
        return row.extra[self.extras.index(column)]

    def with_columns(self, columns: Iterable[str]) -> Layout:
        """Return this layout with the missing names of `columns` appended."""
        added = [name for name in dict.fromkeys(columns) if name not in self.names]
        if not added:
            return self
        names = (name.upper() if name in COLUMNS else name for name in (*self.names, *added))
        return _parse_header(f"# global.columns = {' '.join(names)}\n")

    def widen_for_rows(self, rows: Sequence[Row]) -> Layout:
        """Return this layout extended by each missing standard column that `rows` fill."""
        missing_columns = [name for name in COLUMNS[1:] if name not in self.names]
        filled_columns = [n for n in missing_columns if any(getattr(row, n) != "_" for row in rows)]
        if "id" not in self.names and not all(row.is_word for row in rows):
            filled_columns.append("id")
        return self.with_columns(filled_columns)


PLAIN = Layout("", COLUMNS)


def get_layout(text: str) -> Layout:
    """Return the layout that the first line of `text` declares, or `PLAIN`."""
    header = HEADER.match(text)
    return _parse_header(header[0]) if header else PLAIN


@lru_cache(maxsize=64)
def _parse_header(header: str) -> Layout:
    names = header.partition("=")[2].split()
    return Layout(header, [n.lower() if n.lower() in COLUMNS else n for n in names])
