"""Keep annotation that spans several words consistent when words are split, joined or deleted.

This covers coreference in MISC, and PARSEME codes and `B-`/`I-` labels in CoNLL-U Plus columns.
"""

import re
from collections.abc import Container, Mapping, Sequence

from annotator.treebank.edits.coreference import remap_mentions
from annotator.treebank.sentence import Row, Sentence

PARSEME_COLUMN = "PARSEME:MWE"
_PARSEME_CODE = re.compile(r"([0-9]{1,6})(:.+)?")
_EMPTY_CELLS = ("_", "*", "O")

type Successors = Mapping[str, Sequence[str]]


def remap_spans(
    before: Sentence,
    rows: Sequence[Row],
    replacements: Successors | None = None,
    excluded_ids: Container[str] = (),
) -> list[Row]:
    """Return `rows`, the edited and not yet renumbered rows of `before`, with their spans updated.

    `replacements` maps the ID of a split or joined word to the IDs that replace it.
    `excluded_ids` are the nodes that moved to another sentence.
    """
    successors = {row.id: (replacements or {}).get(row.id, [row.id]) for row in before.rows}
    rows = remap_mentions(before.rows, rows, successors, excluded_ids)
    for column_index, column in enumerate(before.layout.extras):
        old_cells = {word.id: word.extra[column_index] for word in before.words}
        cells = {row.id: _get_extra(row, column_index) for row in rows if row.is_word}
        remap = _remap_parseme_codes if column.upper() == PARSEME_COLUMN else _remap_bio_labels
        cells = remap(old_cells, cells, successors)
        rows = [
            _with_extra(row, column_index, cells[row.id]) if row.is_word else row for row in rows
        ]
    return rows


def offset_parseme_codes(first: Sentence, rows: Sequence[Row]) -> list[Row]:
    """Return `rows`, which will follow `first`, with expression numbers that it does not use."""
    columns = [column.upper() for column in first.layout.extras]
    if PARSEME_COLUMN not in columns:
        return list(rows)
    index, number = columns.index(PARSEME_COLUMN), re.compile(r"(?<![^;])[0-9]{1,6}")
    used = (int(each) for row in first.rows for each in number.findall(row.extra[index]))
    offset = max(used, default=0)
    return [
        _with_extra(row, index, number.sub(lambda n: str(int(n[0]) + offset), row.extra[index]))
        for row in rows
    ]


def merge_extra_cells(*cells: str) -> str:
    """Return the cell of a joined word in an extra column: the distinct values of `cells`."""
    values = dict.fromkeys(cell for cell in cells if cell not in _EMPTY_CELLS)
    labels = [value for value in values if value.startswith(("B-", "I-"))]
    return labels[0] if labels else ",".join(values) or cells[0]


def get_empty_extra_cell(cell: str) -> str:
    """Return the empty value of the column that `cell` is in."""
    return cell if cell in _EMPTY_CELLS else "_"


def _get_extra(row: Row, index: int) -> str:
    return row.extra[index] if index < len(row.extra) else "_"


def _with_extra(row: Row, index: int, cell: str) -> Row:
    extra = [*row.extra, *["_"] * (index + 1 - len(row.extra))]
    extra[index] = cell
    return row._replace(extra=tuple(extra))


def _remap_parseme_codes(
    old_cells: Mapping[str, str], cells: Mapping[str, str], successors: Successors
) -> dict[str, str]:
    """Number the expressions from 1, with the category on the first remaining word of each."""
    if set(old_cells.values()) == {"_"}:  # The sentence is not annotated for expressions.
        return dict(cells)
    categories: dict[int, str] = {}
    members: dict[int, set[str]] = {}
    for word_id, cell in old_cells.items():
        for code in filter(None, map(_PARSEME_CODE.fullmatch, cell.split(";"))):
            categories[int(code[1])] = categories.get(int(code[1])) or code[2] or ""
            members.setdefault(int(code[1]), set()).update(successors[word_id])
    codes: dict[str, list[str]] = {word_id: [] for word_id in cells}
    remaining = [key for key in sorted(members) if members[key] & cells.keys()]
    for number, key in enumerate(remaining, 1):
        for position, word_id in enumerate(each for each in cells if each in members[key]):
            codes[word_id].append(f"{number}{'' if position else categories[key]}")
    return {
        word_id: ";".join(codes[word_id]) or ("_" if old_cells.get(word_id) == "_" else "*")
        for word_id in cells
    }


def _remap_bio_labels(
    old_cells: Mapping[str, str], cells: Mapping[str, str], successors: Successors
) -> dict[str, str]:
    """Put `B-` on the first remaining word of each span and `I-` on the others."""
    spans: list[tuple[str, list[str]]] = []
    previous_label = None
    for word_id, cell in old_cells.items():
        label = cell[2:] if cell.startswith(("B-", "I-")) else None
        if label is not None and (cell[0] == "B" or label != previous_label):
            spans.append((cell, []))
        if label is not None:
            spans[-1][1].extend(successors[word_id])
        previous_label = label
    word_ids = list(cells)
    labelled: dict[str, str] = {}
    for first_cell, members in spans:
        indices = [word_ids.index(each) for each in members if each in cells.keys() - labelled]
        if indices:
            for word_id in word_ids[min(indices) : max(indices) + 1]:
                labelled[word_id] = "I-" + first_cell[2:]
            labelled[word_ids[min(indices)]] = first_cell
    default = "O" if "O" in old_cells.values() else "_"
    return {
        word_id: labelled.get(word_id, default if word_id not in old_cells else cell)
        for word_id, cell in cells.items()
    }
