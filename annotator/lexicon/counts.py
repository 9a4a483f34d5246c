"""A two-level counter from which counts can be subtracted."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

_NO_COUNTS: Mapping[Any, int] = MappingProxyType({})


class GroupedCounts[K, V]:
    """Counts of values per key. Values and keys whose count reaches zero are deleted."""

    def __init__(self) -> None:
        self._groups: dict[K, dict[V, int]] = {}

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[K]:
        return iter(self._groups)

    def __contains__(self, key: K) -> bool:
        return key in self._groups

    def __getitem__(self, key: K) -> Mapping[V, int]:
        return self._groups.get(key, _NO_COUNTS)

    def add_count(self, key: K, value: V, amount: int) -> int:
        """Add `amount`, which may be negative, and return the new count."""
        group = self._groups.get(key)
        if group is None:
            group = self._groups[key] = {}
        count = group.get(value, 0) + amount
        if count > 0:
            group[value] = count
        else:
            group.pop(value, None)
            if not group:
                del self._groups[key]
        return count

    def get_most_common(self, key: K) -> V | None:
        group = self[key]
        return max(group, key=group.__getitem__, default=None)

    def list_by_frequency(self, key: K) -> list[V]:
        group = self[key]
        return sorted(group, key=group.__getitem__, reverse=True)
