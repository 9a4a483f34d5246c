"""The record, beside an adjudicated file, of the annotators' files that it was made from."""

from collections.abc import Sequence
from pathlib import Path

from annotator.project.outputs import OutputTransaction
from annotator.project.storage import (
    format_relative_path,
    get_sidecar_directory,
    read_json,
    resolve_relative_path,
)
from annotator.runtime.errors import InputError

_VERSION = 1


def write_adjudication_sources(
    outputs: OutputTransaction, path: Path, sources: Sequence[Path]
) -> None:
    paths = [format_relative_path(source, path.parent) for source in sources]
    outputs.write_sidecar_json(_get_record_path(path), _VERSION, {"sources": paths})


def read_adjudication_sources(path: Path) -> list[Path]:
    """Return the sources of `path`, or an empty list if its record is missing or unreadable."""
    try:
        record = read_json(_get_record_path(path), _VERSION) or {}
        return [resolve_relative_path(source, path.parent) for source in record["sources"]]
    except InputError, KeyError, TypeError:
        return []


def _get_record_path(path: Path) -> Path:
    return get_sidecar_directory(path.parent) / "adjudication" / f"{path.name}.json"
