"""Interlinear rows: their names, order and cell values.

A row name is a standard column in lower case, a CoNLL-U Plus column, or else a MISC key.
"""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from annotator.drawing.model import State
from annotator.runtime.errors import InputError
from annotator.treebank import fields, provenance, word_notes
from annotator.treebank.sentence import COLUMNS, Row, Sentence

INTERLINEAR_KEYS = ("Translit", "MSeg", "MGloss", "Gloss")
"""The MISC keys that are shown by default wherever they have values."""
MORPHEME_ROW = "MSeg"
MORPHEME_GLOSS_ROW = "MGloss"

HIDDEN_MISC_KEYS = frozenset((*provenance.MARK_KEYS, *word_notes.MISC_KEYS))
"""Bookkeeping items, which are not displayed or edited as part of MISC."""

_TITLES = {"form": "Form", "lemma": "Lemma", "feats": "Features", "deprel": "Label", "head": "Head"}
_STANDARD_NAMES = {name.casefold(): name for name in (*COLUMNS, *INTERLINEAR_KEYS)}
# A morpheme is the text between Leipzig boundary marks. A gloss may have spaces around a mark.
_MORPHEME_BOUNDARY = re.compile(r"(?<=[^\s=~-])(\s*[=~-]+\s*)(?=[^\s=~-])")
_MAX_ABBREVIATED_LINE_LENGTH = 10


class UnknownRowError(InputError, ValueError):
    """A requested row is neither a column nor a MISC key of the sentence."""


def get_row_title(name: str) -> str:
    return _TITLES.get(name) or (name.upper() if name in COLUMNS else name)


def normalize_row_name(name: str) -> str:
    """Return `name` in its standard case if it is a column or one of `INTERLINEAR_KEYS`."""
    return _STANDARD_NAMES.get(name.strip().casefold(), name.strip())


def sort_row_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct `names` from top to bottom: ID, glosses, other keys, then columns."""

    def get_rank(name: str) -> tuple[int, int]:
        if name in COLUMNS:
            return (3, COLUMNS.index(name)) if name != "id" else (0, 0)
        return (1, INTERLINEAR_KEYS.index(name)) if name in INTERLINEAR_KEYS else (2, 0)

    distinct_names = dict.fromkeys(map(normalize_row_name, names))
    return tuple(sorted((name for name in distinct_names if name != "form"), key=get_rank))


def find_row_names(sentence: Sentence) -> tuple[str, ...]:
    """Return the standard rows, and the MISC keys and CoNLL-U Plus columns of `sentence`."""
    items = (
        item
        for row in sentence.rows
        for item in fields.split_items(get_cell_value(sentence, row, "misc"))
    )
    keys = (item.partition("=")[0] for item in items if "=" in item[1:])
    return sort_row_names([*COLUMNS, *INTERLINEAR_KEYS, *sentence.layout.extras, *keys])


def validate_row_names(names: Iterable[str], sentence: Sentence) -> None:
    """Raise `UnknownRowError` if `sentence` cannot have one of the rows `names`."""
    known_names = find_row_names(sentence)
    for name in sort_row_names(names):
        if name not in known_names:
            raise UnknownRowError(f"no row {name!r}; this sentence has {', '.join(known_names)}")


def is_misc_key(sentence: Sentence, name: str) -> bool:
    return name not in COLUMNS and name not in sentence.layout.extras


def is_hidden_item(misc_item: str) -> bool:
    key, equals, _ = misc_item.partition("=")
    return bool(equals) and key in HIDDEN_MISC_KEYS


def get_cell_value(sentence: Sentence, row: Row, name: str) -> str:
    """Return the value of column or MISC key `name` in `row`, or `_`."""
    if name == "misc":
        return fields.join_items(i for i in fields.split_items(row.misc) if not is_hidden_item(i))
    if name in COLUMNS:
        return str(getattr(row, name))
    if name in sentence.layout.extras:
        return sentence.layout.get_cell(row, name)
    return fields.get_value(row.misc, name) or "_"


class CellProvenance:
    """Tells the unverified and the pinned cells of one sentence from its ordinary manual cells."""

    def __init__(self, sentence: Sentence) -> None:
        self._is_predicted = provenance.is_predicted(sentence)
        self._is_externally_edited = provenance.is_externally_edited(sentence)
        self._unverified_columns = provenance.get_unverified_columns(sentence)
        self._has_marks = (
            provenance.has_unverified_cells(sentence) or "Predicted=" in sentence.source
        )

    def get_state(self, row: Row, name: str) -> State:
        """Return `PREDICTED`, `PINNED_LABEL` or `PLAIN` for the cell `name` of `row`."""
        if not (self._has_marks and row.is_word):
            return State.PLAIN
        if name not in provenance.PINNABLE:
            is_predicted = name in provenance.get_predicted_misc_keys(row)
        elif name in provenance.get_word_pins(row):
            return State.PINNED_LABEL if self._is_predicted else State.PLAIN
        else:
            is_predicted = (
                (self._is_predicted and not self._is_externally_edited)
                or name in self._unverified_columns
                or name in provenance.get_suggested_columns(row)
            )
        return State.PREDICTED if is_predicted else State.PLAIN


def find_prefixes(gloss: str) -> frozenset[int]:
    """Return the indices of the morphemes that `gloss` writes as prefixes, as in `3SG- go -PST`."""
    marks = _MORPHEME_BOUNDARY.findall(gloss)
    return frozenset(i for i, mark in enumerate(marks) if mark[-1].isspace() and mark[0] != " ")


def split_morphemes(value: str, prefixes: Collection[int] = ()) -> tuple[str, ...]:
    """Split a segmented form or its gloss into morphemes.

    A boundary mark stays with the next morpheme, or with the previous if that is in `prefixes`.
    """
    parts = _MORPHEME_BOUNDARY.split(value)
    morphemes = parts[::2]
    for index, mark in enumerate(map(str.strip, parts[1::2])):
        if index in prefixes:
            morphemes[index] += mark
        else:
            morphemes[index + 1] = mark + morphemes[index + 1]
    return tuple(morphemes)


@lru_cache(maxsize=2048)
def abbreviate_features(features: tuple[str, ...]) -> tuple[str, ...]:
    """Return the feature values joined into short lines, as in `Ind.Sing.3` and `Pres.Fin`."""
    lines: list[str] = []
    for feature in features:
        name, _, value = feature.partition("=")
        layer = name[name.index("[") :] if "[" in name else ""
        text = name if value in ("", "Yes") else value + layer
        if lines and len(lines[-1]) + len(text) < _MAX_ABBREVIATED_LINE_LENGTH:
            lines[-1] += "." + text
        else:
            lines.append(text)
    return tuple(lines)
