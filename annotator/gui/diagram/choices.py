"""Filtering and ranking of completion values."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

QUICK_KEYS = "1234567890-=,./"
"""Each key selects one row. There are enough for all labels that share a first letter."""

CHECK_MARK = "✓"

_PART_SEPARATOR = re.compile("[:=@,|_-]")


class Choice(NamedTuple):
    value: str
    help: str = ""
    badge: str = ""
    """Short text beside the value: its probability or a check mark."""
    is_warning: bool = False
    title: str = ""
    """The displayed text, if it differs from `value`."""
    group: str = ""
    """The name of the form row that contains this choice."""
    prepare: Callable[[], bool] | None = None
    """Called before `value` is applied. If it returns False, the value is not applied."""

    @property
    def text(self) -> str:
        return self.title or self.value


def filter_matches(values: Iterable[str], typed: str) -> list[str]:
    """Return the `values` that match `typed`, in stable order within each kind of match.

    An exact match ranks first, then prefix matches, then matches of a part: `pass` and `np` match
    `nsubj:pass`, and `plur` matches `Number=Plur`.
    """
    ranked = [(rank, value) for value in values if (rank := _rank_match(value, typed)) is not None]
    return [value for _, value in sorted(ranked, key=lambda pair: pair[0])]


def prioritize_main_relations(labels: list[str]) -> list[str]:
    """Move subtypes down in `labels` until every main relation has a quick key."""
    main = [label for label in labels if ":" not in label]
    spare = len(QUICK_KEYS) - len(main)
    if spare < 0:
        return labels
    displaced = [label for label in labels if ":" in label][spare:]
    return [label for label in labels if label not in displaced] + displaced


def _rank_match(value: str, typed: str) -> int | None:
    if value == typed:
        return 0
    value, typed = value.casefold(), typed.casefold()
    if value.startswith(typed):
        return 1 if value == typed else 2
    if len(typed) < 2:
        return None
    first, *others = _PART_SEPARATOR.split(value)
    if any(part.startswith(typed) for part in others):
        return 3
    for cut in range(1, len(typed)):
        start, rest = typed[:cut], typed[cut:].lstrip(":= ")
        if rest and first.startswith(start) and any(part.startswith(rest) for part in others):
            return 4
    return None
