"""Turn an edited list of labels into the `[tagset]` and `[notes]` tables of `annotator.toml`."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotator.project.project import Project
from annotator.project.settings import (
    SETTINGS_FILE_NAME,
    parse_settings,
    read_settings_text,
    update_settings_text,
)
from annotator.treebank.tagset import TagSet

_TAGSET_KEYS = {"deprel": "relations", "upos": "upos", "xpos": "xpos"}


def get_scheme_tagset(project: Project, scheme: str | None) -> TagSet:
    """Return the tag set that `project` would have if it declared `scheme`."""
    text = update_settings_text(_read_text(project), {"scheme": scheme})
    return parse_settings(text, project.settings_path or Path(SETTINGS_FILE_NAME)).tagset


def build_tagset_changes(
    project: Project, scheme: str | None, edited: Mapping[str, Mapping[str, str]]
) -> dict[str, object]:
    """Return the settings changes that give each column in `edited` exactly those labels.

    A column maps each label to its guideline, and "feats" each feature to its comma-separated
    values. Guidelines and new subtypes become `[notes]`, so that the project stays in its scheme;
    any other change declares the whole column in `[tagset]`.
    """
    current, default = get_scheme_tagset(project, scheme), get_scheme_tagset(Project(), scheme)
    stored = tomllib.loads(_read_text(project))
    tagset: dict[str, Any] = dict(stored.get("tagset", {}))
    stored_notes = stored.get("notes", {})
    notes = (
        dict.fromkeys(stored_notes, "") if isinstance(stored_notes, list) else dict(stored_notes)
    )
    for column, labels in edited.items():
        if column == "feats":
            tagset["features"] = {
                name: values.replace(",", " ").split() for name, values in labels.items()
            }
            continue
        for label in {*current.get_labels(column), *labels}:
            notes.pop(label, None)
        defaults, key = default.get_labels(column), _TAGSET_KEYS[column]
        is_refinement = defaults.keys() <= labels.keys() and all(
            defaults and default.is_declared(column, label) for label in labels
        )
        if is_refinement:
            tagset.pop(key, None)
            notes |= {label: text for label, text in labels.items() if text != defaults.get(label)}
        else:
            tagset[key] = dict(labels)
    changes = {"tagset": tagset or None, "notes": notes or None}
    return {key: value for key, value in changes.items() if value != stored.get(key)}


def _read_text(project: Project) -> str:
    path = project.settings_path
    return read_settings_text(path) if path and path.exists() else ""
