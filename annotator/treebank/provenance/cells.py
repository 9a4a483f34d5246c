"""Which cells of a sentence are manual, which the parser must keep, and which are gold."""

from collections.abc import Collection

from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.provenance.status import (
    DONE,
    get_status,
    get_unverified_columns,
    has_unfinished_status,
    is_externally_edited,
    is_from_external_parser,
    is_predicted,
)
from annotator.treebank.provenance.word_marks import (
    ALL_COLUMNS,
    PINNABLE,
    Pins,
    get_filled_columns,
    get_suggested_columns,
    get_word_pins,
)
from annotator.treebank.sentence import Row, Sentence


def has_full_tree(sentence: Sentence) -> bool:
    """Return whether every word has HEAD and DEPREL; cycles and several roots are allowed."""
    words = sentence.words
    return bool(words) and all(word.head != "_" and word.deprel != "_" for word in words)


def is_manual(sentence: Sentence) -> bool:
    """Return whether `sentence` is accepted or an unmarked tree, so that the parser keeps it.

    This is not completion, which `treebank.completion` defines.
    """
    status = get_status(sentence)
    return status == DONE if status else has_full_tree(sentence)


def has_unverified_cells(sentence: Sentence) -> bool:
    """Return whether `sentence` has predicted or suggested cells that nobody has verified."""
    has_suggestions = "Suggested=" in sentence.source and any(
        map(get_suggested_columns, sentence.words)
    )
    return is_predicted(sentence) or has_suggestions or bool(get_unverified_columns(sentence))


def can_parser_modify(sentence: Sentence, is_user_initiated: bool = False) -> bool:
    """Return whether the parser may modify `sentence`.

    The output of an external parser requires `is_user_initiated`.
    """
    if sentence.fault or is_manual(sentence) or is_externally_edited(sentence):
        return False
    return is_user_initiated or not is_from_external_parser(sentence)


def get_pins(sentence: Sentence) -> tuple[Pins, ...]:
    """Return each word's explicit pins. `get_manual_columns` adds the implied ones."""
    return tuple(map(get_word_pins, sentence.words))


def get_manual_columns(sentence: Sentence) -> tuple[Pins, ...]:
    """Return for each word the columns that are known to be manual: pinned, or implicitly so."""
    if is_predicted(sentence):
        return get_pins(sentence)
    unverified, is_whole = get_unverified_columns(sentence), is_manual(sentence)
    return tuple(
        get_word_pins(word)
        | (ALL_COLUMNS if is_whole else get_filled_columns(word))
        - unverified
        - get_suggested_columns(word)
        for word in sentence.words
    )


def get_protected_columns(sentence: Sentence) -> tuple[Pins, ...]:
    """Return for each word the columns that the parser must keep."""
    if is_manual(sentence) or is_externally_edited(sentence):
        return (ALL_COLUMNS,) * len(sentence.words)
    get_implied = get_suggested_columns if is_predicted(sentence) else get_filled_columns
    return tuple(get_word_pins(word) | get_implied(word) for word in sentence.words)


def get_protected_cells(sentence: Sentence) -> tuple[dict[str, str], ...]:
    """Return for each word the cells that the parser must keep, including a pinned `_`."""
    return tuple(map(_select_cells, sentence.words, get_protected_columns(sentence), strict=True))


def get_gold_cells(
    sentence: Sentence, columns: Collection[str] | None = None
) -> tuple[dict[str, str], ...]:
    """Return for each word the cells that are verified as manual and may be trained on.

    `columns` are those that the project annotates; accepting verifies no others. After an
    external edit only explicit pins count, since the other cells may still be predictions. A
    sentence with an unresolved conflict has no gold cells.
    """
    if has_conflict(sentence):
        return tuple({} for _ in sentence.words)
    annotated = ALL_COLUMNS if columns is None else ALL_COLUMNS.intersection(columns)
    if has_unfinished_status(sentence):
        annotated = frozenset()
    has_tree = has_full_tree(sentence)
    gold_cells = []
    for word, manual in zip(sentence.words, get_manual_columns(sentence), strict=True):
        gold = manual & annotated
        if not has_tree:
            gold &= get_filled_columns(word)
        gold |= get_word_pins(word)
        gold -= {column for column in ("head", "deprel") if getattr(word, column) == "_"}
        gold_cells.append(_select_cells(word, gold))
    return tuple(gold_cells)


def _select_cells(word: Row, columns: Pins) -> dict[str, str]:
    if not columns:
        return {}
    return {column: getattr(word, column) for column in PINNABLE if column in columns}
