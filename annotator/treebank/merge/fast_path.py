"""A shortcut of `merge_sentence` for its commonest case, about twenty times faster.

It applies if both sides are manual, have no word marks, and differ only in the annotation columns
and `# annotator`. It then gives the same result from the differing lines alone.
"""

from annotator.treebank import provenance, tree
from annotator.treebank.columns import COLUMNS
from annotator.treebank.matching import get_flat_cells, get_row_lines
from annotator.treebank.merge.cells import format_conflict_reason
from annotator.treebank.merge.conflicts import SentenceConflict
from annotator.treebank.merge.items import merge_annotator_names
from annotator.treebank.provenance.word_marks import has_word_marks
from annotator.treebank.sentence import Sentence

_COLUMN_INDICES = {column: COLUMNS.index(column) for column in provenance.PINNABLE}
_HEAD, _DEPREL, _MISC = map(COLUMNS.index, ("head", "deprel", "misc"))


def merge_changed_lines(
    base: Sentence, ours: Sentence, theirs: Sentence
) -> Sentence | SentenceConflict | None:
    """Return the result of `merge_sentence`, or None if the shortcut does not apply."""
    sentences = base, ours, theirs
    if any(s.layout.header or has_word_marks(s.source) or not get_flat_cells(s) for s in sentences):
        return None
    blocks = list(map(get_row_lines, sentences))
    headers = [s.source[: -len(block) - 2] for s, block in zip(sentences, blocks, strict=True)]
    is_accepted = provenance.get_status(ours) == provenance.DONE
    is_base_predicted = provenance.is_predicted(base)
    if is_accepted:
        has_same_comments = _remove_annotator(headers[1]) == _remove_annotator(headers[2])
    else:
        is_manual = not (is_base_predicted or provenance.is_predicted(ours))
        has_same_comments = is_manual and headers[1] == headers[2]
    old_lines, our_lines, their_lines = (block.split("\n") for block in blocks)
    if not has_same_comments or not len(old_lines) == len(our_lines) == len(their_lines):
        return None
    unverified = provenance.get_unverified_columns(ours) | provenance.get_unverified_columns(base)
    if any(
        _get_token(old) != _get_token(line) for old, line in zip(old_lines, our_lines, strict=True)
    ):
        return None
    reasons, has_new_heads = [], [False, False]
    for index, old_line in enumerate(old_lines):
        if our_lines[index] == their_lines[index]:
            continue
        old, *sides = (
            line.split("\t") for line in (old_line, our_lines[index], their_lines[index])
        )
        our_cells, their_cells = sides
        if (
            not old[0].isdigit()
            or our_cells[:2] != their_cells[:2]
            or our_cells[_MISC] != their_cells[_MISC]
        ):
            return None
        is_root = any(cells[_HEAD] == "0" or cells[_DEPREL].lower() == "root" for cells in sides)
        for column, offset in _COLUMN_INDICES.items():
            values = our_cells[offset], their_cells[offset]
            if values[0] == values[1]:
                continue
            if column in unverified:
                return None
            # Accepting a prediction claims its value, as a change does.
            is_new = [
                value != old[offset] or (is_base_predicted and value != "_") for value in values
            ]
            if all(is_new):
                reasons.append(format_conflict_reason(old[0], old[1], column, *values))
                continue
            if is_root and offset in (_HEAD, _DEPREL):
                return None
            winner = is_new.index(True)
            sides[1 - winner][offset] = values[winner]
            has_new_heads[1 - winner] |= offset == _HEAD
        our_lines[index], their_lines[index] = map("\t".join, sides)
    names = base.meta("annotator"), ours.meta("annotator"), theirs.meta("annotator")
    versions = [
        (headers[1], our_lines, names),
        (headers[2], their_lines, (names[0], *names[:0:-1])),
    ]
    results = []
    for (header, lines, side_names), has_new_head in zip(versions, has_new_heads, strict=True):
        if has_new_head and not _is_tree(lines):
            return None
        result = Sentence(header + "\n".join(lines))
        results.append(result.with_meta("annotator", merge_annotator_names(*side_names)))
        if not reasons:
            return results[0]
    return SentenceConflict(results[0], results[1], tuple(reasons))


def _get_token(line: str) -> list[str]:
    return line.split("\t", 2)[:2]


def _remove_annotator(header: str) -> list[str]:
    return [line for line in header.split("\n") if not line.startswith("# annotator = ")]


def _is_tree(lines: list[str]) -> bool:
    rows = (line.split("\t", _HEAD + 1) for line in lines)
    return tree.is_tree(
        [None if r[_HEAD] == "_" else int(r[_HEAD]) for r in rows if r[0].isdigit()]
    )
