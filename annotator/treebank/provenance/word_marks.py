"""The provenance marks in a word's MISC. Each lists column names or MISC keys.

`Checked` pins the cells that were set manually. `Suggested` names cells that an import derived
from the source's tags and glosses. `Predicted` names MISC items, such as `Gloss`, that were
predicted, and `Cleared` those whose prediction the user removed.
"""

from collections.abc import Collection, Iterable

from annotator.treebank import fields
from annotator.treebank.sentence import Row

PINNABLE = ("head", "deprel", "upos", "xpos", "feats", "lemma", "deps")
MARK_KEYS = ("Checked", "Suggested", "Predicted", "Cleared")

Pins = frozenset[str]
ALL_COLUMNS = frozenset(PINNABLE)
NO_COLUMNS: Pins = frozenset()
_UNFILLED = ("_",) * len(PINNABLE)
_COLUMN_BY_NAME = {column.capitalize(): column for column in PINNABLE}


def get_filled_columns(word: Row) -> Pins:
    """Return the pinnable columns in which `word` has a value."""
    if word[2:9] == _UNFILLED:
        return NO_COLUMNS
    return frozenset(column for column in PINNABLE if getattr(word, column) != "_")


def get_word_pins(word: Row) -> Pins:
    """Return the columns listed in the `Checked` item of `word`."""
    return _get_columns(word, "Checked") if "Checked=" in word.misc else NO_COLUMNS


def with_pins(word: Row, columns: Collection[str]) -> Row:
    """Return `word` with exactly `columns` pinned. Unknown `Checked` values are preserved."""
    if get_word_pins(word) == frozenset(columns):
        return word
    return _with_columns(word, "Checked", columns)


def get_suggested_columns(word: Row) -> Pins:
    """Return the columns whose values the parser keeps although nobody has verified them."""
    return _get_columns(word, "Suggested") if "Suggested=" in word.misc else NO_COLUMNS


def with_suggestions(word: Row, columns: Collection[str]) -> Row:
    """Return `word` with exactly `columns` marked as suggested."""
    if get_suggested_columns(word) == frozenset(columns):
        return word
    return _with_columns(word, "Suggested", columns)


def get_predicted_misc_keys(word: Row) -> tuple[str, ...]:
    """Return the keys of the predicted MISC items of `word`."""
    if "Predicted=" not in word.misc:
        return ()
    keys = _get_values(word, "Predicted")
    return tuple(key for key in keys if fields.get_value(word.misc, key) is not None)


def with_predicted_item(word: Row, key: str, value: str | None) -> Row:
    """Return `word` with the predicted item `key=value`, unless the user set or cleared `key`."""
    predicted = get_predicted_misc_keys(word)
    is_manual = key not in predicted and fields.get_value(word.misc, key) is not None
    if is_manual or key in _get_values(word, "Cleared") or not (value or key in predicted):
        return word
    word = word._replace(misc=fields.set_sorted_value(word.misc, key, value))
    return _with_values(word, "Predicted", sorted({*predicted, key} - {"" if value else key}))


def remove_predicted_items(word: Row, verified_keys: Collection[str] | None = ()) -> Row:
    """Return `word` without its predicted items. `verified_keys` (None is all) become manual."""
    if not (predicted := get_predicted_misc_keys(word)):
        return word
    for key in predicted:
        if verified_keys is not None and key not in verified_keys:
            word = word._replace(misc=fields.set_value(word.misc, key, None))
    return _with_values(word, "Predicted", ())


def update_word_marks(old: Row, new: Row, changed_columns: Collection[str]) -> Row:
    """Return `new`, a manual edit of `old`, with marks only on what the edit left unchanged."""
    new = with_suggestions(new, get_suggested_columns(old) - frozenset(changed_columns))
    predicted, cleared = get_predicted_misc_keys(old), _get_values(old, "Cleared")
    if not (predicted or cleared):
        return new
    values = {key: fields.get_value(new.misc, key) for key in (*cleared, *predicted)}
    unchanged = (key for key in predicted if values[key] == fields.get_value(old.misc, key))
    new = _with_values(new, "Predicted", unchanged)
    return _with_values(new, "Cleared", (key for key, value in values.items() if value is None))


def remove_word_marks(row: Row) -> Row:
    """Return `row` without any provenance mark. The marked values stay."""
    row = with_suggestions(with_pins(row, ()), ())
    return with_cleared_keys(remove_predicted_items(row, None), ())


def get_cleared_keys(word: Row) -> list[str]:
    return _get_values(word, "Cleared")


def with_cleared_keys(word: Row, keys: Iterable[str]) -> Row:
    return _with_values(word, "Cleared", keys)


def has_word_marks(source: str) -> bool:
    """Return whether the sentence text `source` may contain a word mark."""
    return any(f"{key}=" in source for key in MARK_KEYS)


def _get_values(word: Row, key: str) -> list[str]:
    prefix = key + "="
    lists = (item.removeprefix(prefix) for item in word.misc.split("|") if item.startswith(prefix))
    return [value for values in lists for value in values.split(",")]


def _with_values(word: Row, key: str, values: Iterable[str]) -> Row:
    misc = word.misc if word.misc.count(key + "=") < 2 else fields.set_value(word.misc, key, None)
    return word._replace(misc=fields.set_value(misc, key, ",".join(values) or None))


def _get_columns(word: Row, key: str) -> Pins:
    names = _get_values(word, key)
    return frozenset(_COLUMN_BY_NAME[name] for name in names if name in _COLUMN_BY_NAME)


def _with_columns(word: Row, key: str, columns: Collection[str]) -> Row:
    names = [name for name, column in _COLUMN_BY_NAME.items() if column in columns]
    names += [name for name in _get_values(word, key) if name not in _COLUMN_BY_NAME]
    return _with_values(word, key, names)
