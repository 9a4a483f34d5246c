"""Read and modify the item lists in FEATS and MISC cells, and normalize user input.

The `conllu` library drops repeated MISC keys and positional FEATS on serialization, so items are
kept as strings.
"""

import re
import unicodedata
from collections.abc import Iterable

from annotator.treebank.errors import EditRefused

_COLUMNS_WITH_SPACES = ("form", "lemma", "misc")
_COLUMNS_WITHOUT_SPACES = ("upos", "xpos", "feats", "head", "deprel", "deps")


def split_items(cell: str) -> list[str]:
    return [] if cell == "_" else cell.split("|")


def join_items(parts: Iterable[str]) -> str:
    return "|".join(parts) or "_"


def get_value(cell: str, key: str) -> str | None:
    """Return the value of the first `key=value` item of a FEATS or MISC `cell`."""
    prefix = key + "="
    if prefix in cell:
        for item in cell.split("|"):
            if item.startswith(prefix):
                return item[len(prefix) :]
    return None


def set_value(cell: str, key: str, value: str | None) -> str:
    """Replace the item `key` in `cell`, or append it. A `value` of None removes it."""
    prefix = key + "="
    parts = split_items(cell)
    if value is None:
        return join_items(part for part in parts if not part.startswith(prefix))
    index = next((i for i, part in enumerate(parts) if part.startswith(prefix)), len(parts))
    parts[index : index + 1] = [prefix + value]
    return join_items(parts)


def set_sorted_value(cell: str, key: str, value: str | None) -> str:
    """Like `set_value`, but insert a new item before the first key that sorts after `key`."""
    if value is None or get_value(cell, key) is not None:
        return set_value(cell, key, value)
    parts = split_items(cell)
    later = (i for i, part in enumerate(parts) if part.partition("=")[0].lower() > key.lower())
    parts.insert(next(later, len(parts)), f"{key}={value}")
    return join_items(parts)


def parse_features(cell: str) -> dict[str, str]:
    """Return the `Name=Value` items of `cell` as a dictionary."""
    pairs = (item.partition("=") for item in split_items(cell))
    return {name: value for name, equals, value in pairs if equals}


def get_key(item: str) -> str:
    """Return the text before `=` in a MISC item or a comment, or all of it without `=`."""
    return item.partition("=")[0].lstrip("#").strip()


def sort_features(cell: str) -> str:
    """Sort FEATS in UD's case-insensitive order: `Number` precedes `NumType`.

    The values of a repeated feature are united. Positional features (CoNLL-X) are unchanged.
    """
    parts = [part for part in split_items(cell) if part]
    if not all("=" in part for part in parts):
        return cell
    values: dict[str, set[str]] = {}
    for name, _, value in (part.partition("=") for part in parts):
        values.setdefault(name, set()).update(filter(None, value.split(",")))
    pairs = (f"{name}={','.join(sorted(v, key=str.lower))}" for name, v in values.items() if v)
    return join_items(sorted(pairs, key=str.lower))


def normalize_line(text: str) -> str:
    """Return `text` as one trimmed line in Unicode form NFC, as CoNLL-U requires."""
    if re.search("[\ud800-\udfff]", text):
        raise EditRefused("the text holds half of a character, which UTF-8 cannot store")
    return unicodedata.normalize("NFC", re.sub(r"\s*[\t\r\n]\s*", " ", text).strip())


def normalize_cell(column: str, value: str) -> str:
    """Return `value` as a well-formed cell of `column`. An empty value becomes `_`."""
    value = normalize_line(value)
    if column in ("feats", "deps", "misc"):
        value = "|".join(filter(None, map(str.strip, value.split("|"))))
    if column in _COLUMNS_WITH_SPACES:
        value = re.sub(r"\s{2,}", " ", value)
    elif column in _COLUMNS_WITHOUT_SPACES and re.search(r"\s", value):
        raise EditRefused(f"{column.upper()} cannot hold a space")
    return (sort_features(value) if column == "feats" else value) or "_"
