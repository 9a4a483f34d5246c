"""The project that a file belongs to: its root directory and its settings."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.formats.conllu.reader import expand_paths
from annotator.project.settings import (
    SETTINGS_FILE_NAME,
    SETTINGS_VERSION,
    ProjectSettings,
    add_label_to_text,
    parse_settings,
    read_settings_text,
    update_settings_text,
)
from annotator.project.storage import SIDECAR_NAME
from annotator.runtime.atomic import compute_digest, write_atomic
from annotator.runtime.errors import InputError
from annotator.runtime.paths import StrPath, is_same_file

# Notepad and TextEdit append the suffix without showing it.
_MISNAMED_SETTINGS_FILE = f"{SETTINGS_FILE_NAME}.txt"


@dataclass(frozen=True)
class Project:
    """A root directory with its settings. `Project()` stands for data that has no location.

    If `annotator.toml` is invalid, `settings` holds the defaults and `settings_error` the cause.
    The window still opens the data; code that depends on the settings calls `require_settings`.
    """

    root: Path | None = None
    settings: ProjectSettings = field(default_factory=ProjectSettings)
    settings_error: InputError | None = None

    @property
    def sidecar(self) -> Path | None:
        """The directory for project-wide working files. It may not exist yet."""
        return self.root / SIDECAR_NAME if self.root else None

    @property
    def settings_path(self) -> Path | None:
        """The path of `annotator.toml`. It may not exist yet."""
        return self.root / SETTINGS_FILE_NAME if self.root else None

    def require_settings(self) -> ProjectSettings:
        """Return the settings, or raise the `InputError` that makes them unreadable."""
        if self.settings_error:
            raise self.settings_error
        return self.settings

    def list_data_files(self) -> list[Path]:
        """Return the treebank files that opening the root directory would load."""
        try:
            return expand_paths([self.root]) if self.root else []
        except InputError:
            return []

    def save_settings(self, **changes: object) -> Project:
        """Set stored keys in `annotator.toml` (None removes one) and return the updated project."""
        return self._rewrite_settings(lambda text, _: update_settings_text(text, changes))

    def add_label(self, column: str, label: str) -> Project:
        """Add `label` to `column` of the tag set and return the updated project."""
        return self._rewrite_settings(
            lambda text, settings: add_label_to_text(text, settings.tagset, column, label)
        )

    def _rewrite_settings(self, transform: Callable[[str, ProjectSettings], str]) -> Project:
        file = self.settings_path
        if file is None:
            raise InputError("Save the treebank first: its settings are stored beside it.")
        digest = compute_digest(file)
        if digest is None:
            self.require_settings()
        text = read_settings_text(file) if digest else f"version = {SETTINGS_VERSION}\n"
        text = transform(text, parse_settings(text, file))
        settings = parse_settings(text, file)
        write_atomic(file, text.encode(), digest)
        return Project(self.root, settings)


def find_project(path: StrPath | None) -> Project:
    """Return the project of the file or directory `path`, however `path` is spelled.

    The root is the directory of the nearest `annotator.toml` at or above the real location of
    `path`, up to a git root. A symlink into a directory tree that has none belongs to the project
    of the link. Without any settings file, the root is the real directory of `path`.
    """
    if path is None:
        return Project()
    real_path = Path(os.path.realpath(path))
    link_path = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would follow the link)
    candidates = [real_path]
    if link_path != real_path and is_same_file(link_path.parent, Path(path).parent):
        candidates.append(link_path)
    directories = [each if each.is_dir() else each.parent for each in candidates]
    roots = dict.fromkeys(root for each in directories if (root := _find_root(each)))
    match [_load_project(root) for root in roots]:
        case [project]:
            return project
        case [project, linking_project]:
            # The file is in both projects, so the test sentences of both stay reserved.
            reserved = project.settings.reserved | linking_project.settings.reserved
            error = project.settings_error or linking_project.settings_error
            return Project(project.root, replace(project.settings, reserved=reserved), error)
    return Project(directories[0])


def _find_root(start: Path) -> Path | None:
    for directory in (start, *start.parents):
        for name in (SETTINGS_FILE_NAME, _MISNAMED_SETTINGS_FILE):
            if os.path.lexists(directory / name):
                return directory.resolve()
        if (directory / ".git").exists():
            break
    return None


def _load_project(root: Path) -> Project:
    file = root / SETTINGS_FILE_NAME
    try:
        if not os.path.lexists(file):
            message = f"settings must be named {SETTINGS_FILE_NAME}; rename this file"
            raise InputError(message, str(root / _MISNAMED_SETTINGS_FILE))
        return Project(root, parse_settings(read_settings_text(file), file))
    except InputError as error:
        return Project(root, settings_error=error)
