"""Versioned working files in `.annotator/`, the sidecar directory.

State of one data file is stored in the sidecar beside that file (`get_sidecar_directory`), and
project-wide state in the sidecar of the root (`Project.sidecar`).
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotator.runtime.atomic import ANY_CONTENT, write_atomic
from annotator.runtime.errors import InputError
from annotator.runtime.paths import StrPath

SIDECAR_NAME = ".annotator"
# Learned models are large and reproducible. The other files are meant to be committed.
SIDECAR_GITIGNORE = "/parser/\n"


def get_sidecar_directory(data_path: StrPath, create: bool = False) -> Path:
    """Return the sidecar of the directory `data_path`, or of the directory of that file."""
    path = Path(data_path)
    directory = Path(os.path.realpath(path if path.is_dir() else path.parent)) / SIDECAR_NAME
    if create:
        create_parent_directories(directory / ".gitignore")
    return directory


def create_parent_directories(path: Path) -> None:
    """Create the missing ancestors of `path`. A new sidecar among them gets a `.gitignore`."""
    new_sidecars = [d for d in path.parents if d.name == SIDECAR_NAME and not d.is_dir()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for sidecar in new_sidecars:
            (sidecar / ".gitignore").write_text(SIDECAR_GITIGNORE, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", path) from error


def read_json(path: Path, version: int) -> dict[str, Any] | None:
    """Return the object that `write_json` stored, or None if `path` does not exist.

    Raise `InputError` if the file is unreadable or its format is newer than `version`. The
    caller migrates an older format, which the "version" key identifies.
    """
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}", path) from error
    except ValueError as error:
        raise InputError(f"invalid JSON ({error}); repair or delete the file", path) from None
    if not isinstance(content, dict) or not isinstance(content.get("version"), int):
        raise InputError("the key 'version' is missing; repair or delete the file", path)
    if content["version"] > version:
        raise InputError(
            f"the file has format version {content['version']}, but this program reads up to "
            f"version {version}; update the program",
            path,
        )
    return content


def write_json(
    path: Path,
    version: int,
    content: Mapping[str, object],
    expected_digest: str | None = ANY_CONTENT,
) -> None:
    """Store `content` with its format `version`, atomically and with one value per line."""
    create_parent_directories(path)
    write_atomic(path, encode_json(version, content), expected_digest)


def encode_json(version: int, content: Mapping[str, object]) -> bytes:
    text = json.dumps({"version": version, **content}, ensure_ascii=False, indent=1)
    return f"{text}\n".encode(errors="backslashreplace")


def format_relative_path(path: Path, directory: Path) -> str:
    """Return `path` relative to `directory`, so that a stored path survives a move or a clone."""
    path, directory = path.resolve(), directory.resolve()
    is_same_drive = path.drive == directory.drive  # Windows has no relative path between drives.
    return (path.relative_to(directory, walk_up=True) if is_same_drive else path).as_posix()


def resolve_relative_path(text: str, directory: Path) -> Path:
    return (directory / text).resolve()
