"""The import choices that a project remembers, under `[import]` in its settings."""

from dataclasses import replace

from annotator.formats.options import ImportOptions
from annotator.project.project import Project


def get_import_options(project: Project, overrides: ImportOptions | None = None) -> ImportOptions:
    """Return the choices of `project` with `overrides` applied. mSUD implies morpheme tokens."""
    options = project.settings.import_options.merge(overrides or ImportOptions())
    if options.tokens is None and project.settings.scheme == "mSUD":
        return replace(options, tokens="morphemes")
    return options


def remember_import_options(project: Project, choices: ImportOptions) -> Project:
    """Add `choices` to the settings of `project` and return the updated project."""
    current = project.require_settings().import_options
    table = current.merge(choices).to_table()
    return project if table == current.to_table() else project.save_settings(**{"import": table})
