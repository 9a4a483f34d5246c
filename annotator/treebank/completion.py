"""The one definition of a finished sentence, for progress, gold data, training and release.

A sentence is finished if it is readable, has no merge conflict, contains no unaccepted prediction,
has no status such as `todo`, and has a verified value in each required cell. Cycles and several
roots are validation problems and do not affect completion.
"""

from collections.abc import Collection
from enum import Enum

from annotator.treebank import provenance
from annotator.treebank.columns import COLUMNS
from annotator.treebank.matching import get_flat_cells
from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.sentence import Sentence

TREE_COLUMNS = ("head", "deprel")
_FORM, _DEPREL = COLUMNS.index("form"), COLUMNS.index("deprel")
# FEATS is absent because `_` is a valid feature set.
_REQUIRABLE_COLUMNS = ("head", "deprel", "upos", "lemma", "xpos", "deps")


class Completion(Enum):
    UNREADABLE = "unreadable"
    CONFLICT = "conflict"
    EMPTY = "empty"
    """No arc and no prediction."""
    PARSED = "parsed"
    """Predicted, and not edited."""
    DRAFT = "draft"
    """Partly annotated or partly verified."""
    ANNOTATED = "annotated"
    """Finished without an acceptance mark, like the sentences of a published treebank."""
    DONE = "done"
    """Finished and accepted."""

    @property
    def is_finished(self) -> bool:
        return self in (Completion.ANNOTATED, Completion.DONE)


def get_completion(sentence: Sentence, columns: Collection[str] = TREE_COLUMNS) -> Completion:
    """Return the completion of `sentence`, where `columns` are the required columns."""
    return _assess_completion(sentence, columns)[0]


def is_finished(sentence: Sentence, columns: Collection[str] = TREE_COLUMNS) -> bool:
    return get_completion(sentence, columns).is_finished


def get_unfinished_reason(
    sentence: Sentence, columns: Collection[str] = TREE_COLUMNS
) -> str | None:
    """Return why `sentence` is not finished, as a phrase that follows "is", or None."""
    return _assess_completion(sentence, columns)[1]


def find_missing_cells(
    sentence: Sentence, columns: Collection[str] = TREE_COLUMNS
) -> dict[str, tuple[int, ...]]:
    """Map each of `columns` that has empty cells to the numbers of those words."""
    cells = get_flat_cells(sentence)
    missing = {}
    for column in _REQUIRABLE_COLUMNS:
        if column in columns and "_" in (values := cells[COLUMNS.index(column) :: 10]):
            word_numbers = tuple(
                int(cells[10 * index])
                for index, value in enumerate(values)
                if value == "_" and _requires_value(cells[10 * index : 10 * index + 10], column)
            )
            if word_numbers:
                missing[column] = word_numbers
    return missing


def accept_sentence(
    sentence: Sentence,
    annotator: str,
    columns: Collection[str] = TREE_COLUMNS,
    visible_columns: Collection[str] | None = None,
    is_edited: bool = False,
) -> Sentence:
    """Return `sentence` accepted by `annotator`, who was shown `visible_columns` (None is all).

    A finished sentence is returned unchanged unless accepting verifies a further column, or it
    `is_edited` and has no acceptance mark yet.
    """
    completion = get_completion(sentence, columns)
    verifies_column = any(
        visible_columns is None or column in visible_columns
        for column in _find_unverified_columns(sentence)
    )
    needs_mark = is_edited and completion is Completion.ANNOTATED
    if completion.is_finished and not (verifies_column or needs_mark):
        return sentence
    return provenance.accept(sentence, annotator, visible_columns)


def _requires_value(row_cells: list[str], column: str) -> bool:
    if not row_cells[0].isdigit():
        return False
    if column in ("lemma", "xpos"):  # UD leaves both empty on the later parts of a split word.
        return row_cells[_FORM] != "_" and row_cells[_DEPREL] != "goeswith"
    return True


def _assess_completion(
    sentence: Sentence, columns: Collection[str]
) -> tuple[Completion, str | None]:
    cells = get_flat_cells(sentence)
    if not cells:
        return Completion.UNREADABLE, "unreadable"
    if has_conflict(sentence):
        return Completion.CONFLICT, "in an unresolved merge conflict"
    status = provenance.get_status(sentence)
    if status in (provenance.PARSED, provenance.DRAFT):
        return Completion(status), f"marked {status}, so not accepted"
    reason = None
    if missing := find_missing_cells(sentence, columns):
        reason = f"unfinished (words without {next(iter(missing)).upper()})"
    elif provenance.has_unfinished_status(sentence):
        reason = f"marked {sentence.meta('status')}, so not accepted"
    elif unverified := [c for c in _find_unverified_columns(sentence) if c in columns]:
        reason = f"unfinished ({unverified[0].upper()} was not verified)"
    if reason is None:
        return (Completion.DONE if status else Completion.ANNOTATED), None
    has_arc = any(head != "_" for head in cells[COLUMNS.index("head") :: 10])
    return (Completion.DRAFT if has_arc or status else Completion.EMPTY), reason


def _find_unverified_columns(sentence: Sentence) -> list[str]:
    """Return the columns that hold a predicted or suggested value that is not verified."""
    if not provenance.has_unverified_cells(sentence):
        return []
    pairs = zip(sentence.words, provenance.get_manual_columns(sentence), strict=True)
    unverified = {c for word, manual in pairs for c in provenance.get_filled_columns(word) - manual}
    return [column for column in provenance.PINNABLE if column in unverified]
