"""Three-way merges of plain values, and of lists of `key=value` items: comments and MISC."""

from collections.abc import Iterable, Sequence

from annotator.treebank.fields import get_key


def merge_values[T](base: T, ours: T, theirs: T) -> T:
    """Return the value that differs from `base`; `ours` if both do."""
    return theirs if ours == base else ours


def is_conflicting[T](base: T, ours: T, theirs: T) -> bool:
    return base != ours != theirs != base


def merge_annotator_names(base: str | None, ours: str | None, theirs: str | None) -> str | None:
    """Merge the values of `# annotator`. If both sides changed it, list the names of both."""
    if not is_conflicting(base, ours, theirs):
        return merge_values(base, ours, theirs)
    values = filter(None, (ours, theirs))
    return ", ".join(dict.fromkeys(name for value in values for name in value.split(", ")))


def merge_items(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]
) -> tuple[list[str], dict[str, tuple[list[str], list[str]]]]:
    """Return the merged items in our order, and both versions of each conflicting key."""
    if not is_conflicting(base, ours, theirs):
        return list(merge_values(base, ours, theirs)), {}
    old, our_version, their_version = (
        _group_by_key(base),
        _group_by_key(ours),
        _group_by_key(theirs),
    )
    merged, conflicts = list(ours), {}
    for key in our_version | their_version:
        versions = old.get(key, []), our_version.get(key, []), their_version.get(key, [])
        if is_conflicting(*versions):
            conflicts[key] = versions[1], versions[2]
        elif (merged_items := merge_values(*versions)) != versions[1]:
            index = merged.index(our_version[key][0]) if key in our_version else len(merged)
            merged = (
                merged[:index]
                + merged_items
                + [item for item in merged[index:] if get_key(item) != key]
            )
    return merged, conflicts


def _group_by_key(items: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for item in items:
        groups.setdefault(get_key(item), []).append(item)
    return groups
