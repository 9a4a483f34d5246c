"""A sentence as a mapping from cells to values, for listing and resolving differences."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from annotator.treebank import fields, provenance
from annotator.treebank.columns import Layout
from annotator.treebank.matching import get_flat_cells, get_row_lines
from annotator.treebank.sentence import Row, Sentence

ARC, MISC, COMMENT = "arc", "misc", "comment"
"""Values of `Cell.column` besides the names of single columns."""

type CellValue = tuple[str, ...]
"""Head and label for an arc, all items with the key for MISC or a comment, else one item."""

type CellChange = tuple[Cell, CellValue, CellValue]

_IGNORED_COMMENT_KEYS = frozenset(
    {*provenance.COMMENT_KEYS, "original_status", "original_annotator"}
    | {"conflict", "conflict_theirs"}
)
_SINGLE_COLUMNS = ("form", "upos", "xpos", "feats", "lemma", "deps")


class Cell(NamedTuple):
    row_id: str | None
    """None for a comment."""
    column: str
    key: str = ""
    """The key of a MISC item or a comment."""

    @property
    def word(self) -> int | None:
        return int(self.row_id) if self.row_id and self.row_id.isdigit() else None

    @property
    def title(self) -> str:
        if self.column == COMMENT:
            return f"Comment {self.key}"
        return self.key or ("Arc" if self.column == ARC else self.column.upper())


def has_same_rows(first: Sentence, second: Sentence) -> bool:
    """Return whether the cells of the two sentences correspond; a few forms may be retyped."""
    cells, other_cells = get_flat_cells(first), get_flat_cells(second)
    if not cells or cells[::10] != other_cells[::10]:
        return False
    if cells[1::10] == other_cells[1::10]:
        return True
    pairs = zip(cells[1::10], other_cells[1::10], strict=True)
    old_forms, new_forms = zip(*(pair for pair in pairs if pair[0] != pair[1]), strict=True)
    is_resegmented = "".join(old_forms) == "".join(new_forms)
    return not is_resegmented and set(old_forms).isdisjoint(new_forms)


def read_cells(sentence: Sentence) -> dict[Cell, CellValue]:
    """Return all cells of `sentence`, without provenance marks."""
    cells = _read_comment_cells(sentence)
    for row in sentence.rows:
        cells |= _read_row_cells(row, sentence.layout)
    return cells


def find_changed_cells(
    first: Sentence, second: Sentence, include_derived: bool = False
) -> Iterator[CellChange]:
    """Yield each cell that differs, with both values. Requires `has_same_rows`.

    Without `include_derived`, differences that follow from another are omitted: DEPS under a
    differing arc, and `# text` with a differing form.
    """
    has_same_forms = True
    for row, other_row in _find_changed_rows(first, second):
        has_same_forms &= row.form == other_row.form
        has_same_arc = row[6:8] == other_row[6:8]
        if not has_same_arc:
            yield Cell(row.id, ARC), row[6:8], other_row[6:8]
        if row[:6] != other_row[:6] or row[8:] != other_row[8:]:
            cells = _read_row_cells(row, first.layout), _read_row_cells(other_row, second.layout)
            for change in _compare_cells(*cells):
                column = change[0].column
                if column != ARC and (column != "deps" or has_same_arc or include_derived):
                    yield change
    for change in _compare_cells(_read_comment_cells(first), _read_comment_cells(second)):
        if has_same_forms or include_derived or change[0].key != "text":
            yield change


def _find_changed_rows(first: Sentence, second: Sentence) -> Iterator[tuple[Row, Row]]:
    """Parse only the differing lines, which is much faster than parsing both sentences."""
    if first.layout.header or second.layout.header:
        yield from (
            pair for pair in zip(first.rows, second.rows, strict=True) if pair[0] != pair[1]
        )
        return
    line_pairs = zip(*(get_row_lines(s).split("\n") for s in (first, second)), strict=True)
    for line, other_line in line_pairs:
        if line != other_line:
            yield Row._make((*line.split("\t"), ())), Row._make((*other_line.split("\t"), ()))


def write_cells(sentence: Sentence, values: Iterable[tuple[Cell, CellValue]]) -> Sentence:
    """Return `sentence` with the cells set to `values`. Provenance is not updated."""
    rows = {row.id: row for row in sentence.rows}
    comments = list(sentence.comments)
    for cell, value in values:
        if cell.row_id is None:
            comments = _replace_items(comments, cell.key, value)
        else:
            rows[cell.row_id] = _write_row_cell(rows[cell.row_id], sentence.layout, cell, value)
    return Sentence.from_rows(rows.values(), comments, sentence.layout)


def format_cell_value(sentence: Sentence, cell: Cell, value: CellValue) -> str:
    """Format `value` for display; an arc as "obj of saw (2)"."""
    if cell.column in (MISC, COMMENT):
        return ", ".join(item.partition("=")[2].strip() or item for item in value) or "(none)"
    if cell.column != ARC:
        return value[0] if value else "_"
    head, label = value
    if head in ("0", "_"):
        return label if head == "0" else "no arc"
    # The isolates keep a right-to-left form from reordering the number after it.
    return f"{label} of \u2068{sentence.forms[int(head) - 1]}\u2069 ({head})"


def format_cell_location(sentence: Sentence, cell: Cell) -> str:
    """Format `cell` for a list of differences, such as "5 space · UPOS"."""
    if cell.row_id is None:
        return f"# {cell.key}"
    form = next(row.form for row in sentence.rows if row.id == cell.row_id)
    return f"{cell.row_id} {form}" + ("" if cell.column == ARC else f" · {cell.title}")


def _compare_cells(
    first: dict[Cell, CellValue], second: dict[Cell, CellValue]
) -> Iterator[CellChange]:
    for cell in first | second:
        values = first.get(cell, ()), second.get(cell, ())
        if values[0] != values[1]:
            yield cell, *values


def _read_row_cells(row: Row, layout: Layout) -> dict[Cell, CellValue]:
    cells: dict[Cell, CellValue] = {Cell(row.id, ARC): (row.head, row.deprel)}
    for column in (*_SINGLE_COLUMNS, *layout.extras):
        cells[Cell(row.id, column)] = (layout.get_cell(row, column),)
    for item in fields.split_items(provenance.remove_word_marks(row).misc):
        cell = Cell(row.id, MISC, fields.get_key(item))
        cells[cell] = (*cells.get(cell, ()), item)
    return cells


def _read_comment_cells(sentence: Sentence) -> dict[Cell, CellValue]:
    cells: dict[Cell, CellValue] = {}
    for comment in sentence.comments:
        cell = Cell(None, COMMENT, fields.get_key(comment))
        if cell.key not in _IGNORED_COMMENT_KEYS:
            cells[cell] = (*cells.get(cell, ()), comment)
    return cells


def _write_row_cell(row: Row, layout: Layout, cell: Cell, value: CellValue) -> Row:
    if cell.column == ARC:
        return row._replace(head=value[0], deprel=value[1])
    if cell.column == MISC:
        items = _replace_items(fields.split_items(row.misc), cell.key, value)
        return row._replace(misc=fields.join_items(items))
    text = value[0] if value else "_"
    if cell.column in _SINGLE_COLUMNS:
        return row.with_cells(**{cell.column: text})
    extras = zip(layout.extras, row.extra, strict=True)
    return row._replace(extra=tuple(text if name == cell.column else old for name, old in extras))


def _replace_items(items: list[str], key: str, replacement: CellValue) -> list[str]:
    """Replace the items that have `key`, at the index of the first or else at the end."""
    keys = list(map(fields.get_key, items))
    index = keys.index(key) if key in keys else len(items)
    remaining = [item for item in items[index:] if fields.get_key(item) != key]
    return [*items[:index], *replacement, *remaining]
