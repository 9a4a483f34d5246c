"""The audit findings that a user has dismissed, stored in the sidecar of their data file.

Each dismissal is a file of its own with constant content, so git never sees a conflict. Version 1
was a single list, `dismissed.json`, which is still read.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from annotator.project.storage import get_sidecar_directory, read_json, write_json
from annotator.runtime.errors import InputError

_DIRECTORY_NAME = "dismissed"
_VERSION = 2
_LIST_FILE_NAME, _LIST_VERSION = "dismissed.json", 1


def read_dismissals(paths: Iterable[Path]) -> set[str]:
    """Return the keys of the dismissed findings in the directories of the data files `paths`."""
    keys = set()
    for sidecar in {get_sidecar_directory(path) for path in paths}:
        keys |= {file.stem for file in (sidecar / _DIRECTORY_NAME).glob("*.json")}
        keys |= _read_list(sidecar / _LIST_FILE_NAME)
    return keys


def set_dismissed(path: Path, keys: Collection[str], is_dismissed: bool) -> None:
    """Dismiss or restore the findings `keys` of the data file `path`."""
    sidecar = get_sidecar_directory(path)
    for key in keys:
        file = sidecar / _DIRECTORY_NAME / f"{key}.json"
        if is_dismissed:
            write_json(file, _VERSION, {})
        else:
            file.unlink(missing_ok=True)
    if not is_dismissed and (listed := _read_list(sidecar / _LIST_FILE_NAME)).intersection(keys):
        set_dismissed(path, listed.difference(keys), is_dismissed=True)
        (sidecar / _LIST_FILE_NAME).unlink()


def _read_list(file: Path) -> set[str]:
    try:
        keys = (read_json(file, _LIST_VERSION) or {}).get("dismissed", [])
    except InputError:
        text = file.read_text(encoding="utf-8", errors="replace")
        if "<<<<<<<" not in text:
            raise
        keys = re.findall(r'"([0-9a-f]{20})"', text)  # A git conflict: keep both sides.
    if not isinstance(keys, list):
        raise InputError("the key 'dismissed' must be a list; repair or delete the file", file)
    return set(map(str, keys))
