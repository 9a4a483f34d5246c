"""The content of `annotator.toml`: parsing, validation and updates. See docs/projects.md.

To add a key, add a field to `ProjectSettings` with `_declare_setting`.
"""

import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args
lazy import difflib

lazy import tomlkit

from annotator.formats.options import ImportOptions
from annotator.project.languages import normalize_language
from annotator.runtime.errors import InputError
from annotator.treebank.tagset import TagSet
from annotator.validation.profile import NamedRule as NamedRule
from annotator.validation.profile import ValidatorSettings

SETTINGS_FILE_NAME = "annotator.toml"
SETTINGS_VERSION = 1
ANNOTATED_COLUMNS = ("lemma", "upos", "xpos", "feats", "head", "deprel", "deps")

Scheme = Literal["UD", "SUD", "mSUD", "own"]
type Table = Mapping[str, Any]

_RULE_FIELD_BY_KEY = {
    "pattern": "pattern",
    "commands": "commands",
    "message": "message",
    "severity": "severity",
}
_NO_ADDITIONS = ValidatorSettings()
_VALIDATOR_FIELD_BY_KEY = {
    "relations": "relations",
    "enhanced_relations": "enhanced_relations",
    "features": "features",
    "auxiliaries": "auxiliaries",
    "copulas": "copulas",
}
_TAGSET_KEY_BY_COLUMN = {"deprel": "relations", "upos": "upos", "xpos": "xpos"}
_ERROR_LOCATION = re.compile(r" \(at line (\d+), column \d+\)$")


# Value parsers. Each takes a table and a key, and raises ValueError for an invalid value.


def _get_string(table: Table, key: str) -> str:
    value = table.get(key, "")
    if not isinstance(value, str):
        raise ValueError(f"'{key}' must be text in quotes, got {value!r}")
    return value


def _get_boolean(table: Table, key: str) -> bool:
    value = table.get(key, False)
    if not isinstance(value, bool):
        raise ValueError(f"'{key}' must be true or false, without quotes, got {value!r}")
    return value


def _get_strings(table: Table, key: str) -> tuple[str, ...]:
    """Integers are accepted, because sentence ids and feature values are often numeric."""
    values = table.get(key, [])
    if not isinstance(values, list) or not all(type(value) in (str, int) for value in values):
        raise ValueError(f'\'{key}\' must be a list of texts, like ["a", "b"], got {values!r}')
    return tuple(str(value).strip() for value in values)


def _get_table(table: Table, key: str) -> Table:
    value = table.get(key, {})
    if not isinstance(value, dict):
        raise ValueError(f"'{key}' must be a table, with its own [heading], got {value!r}")
    return value


def _get_open_table(table: Table, key: str) -> Table:
    """Return a table whose keys are user-defined, rejecting a top-level key among them.

    TOML assigns a line at the end of the file to the last table, where it would have no effect.
    """
    value = _get_table(table, key)
    for name in value.keys() & _list_top_level_keys():
        raise ValueError(f"the setting '{name}' is inside [{key}]; move it above the first heading")
    return value


def _get_labels(table: Table, key: str) -> dict[str, str]:
    """Return labels with their help, from a table of `label = "help"` or from a list."""
    if isinstance(table.get(key), list):
        return dict.fromkeys(_get_strings(table, key), "")
    labels = _get_open_table(table, key)
    return {label: _get_string(labels, label) for label in labels}


def _parse_language(table: Table, key: str) -> str:
    return normalize_language(_get_string(table, key))


def _parse_scheme(table: Table, key: str) -> str:
    name = _get_string(table, key)
    name = {scheme.lower(): str(scheme) for scheme in get_args(Scheme)}.get(name.lower(), name)
    _validate_names([name], get_args(Scheme), "scheme")
    return name


def _parse_columns(table: Table, key: str) -> tuple[str, ...]:
    columns = tuple(column.lower() for column in _get_strings(table, key))
    _validate_names(columns, ANNOTATED_COLUMNS, "column")
    return columns


def _parse_misc_keys(table: Table, key: str) -> tuple[str, ...]:
    names = _get_strings(table, key)
    for name in names:
        if not re.fullmatch(r"[^\s|=,]+", name) or name in ANNOTATED_COLUMNS:
            raise ValueError(f"'{key}' must list MISC keys such as \"Gloss\", got {name!r}")
    return names


def _parse_id_set(table: Table, key: str) -> frozenset[str]:
    return frozenset(_get_strings(table, key))


def _parse_rules(table: Table, key: str) -> tuple[NamedRule, ...]:
    rules = _get_open_table(table, key)
    return tuple(_parse_rule(rules, name) for name in rules)


def _parse_import_options(table: Table, key: str) -> ImportOptions:
    try:
        return ImportOptions.from_table(_get_table(table, key))
    except InputError as error:
        raise ValueError(error.message) from None


def _parse_rule(rules: Table, name: str) -> NamedRule:
    """Parse a rule that is given as a table or as a bare pattern."""
    table = {"pattern": rules[name]} if isinstance(rules[name], str) else _get_table(rules, name)
    _validate_names(table, _RULE_FIELD_BY_KEY, "rule key")
    if not _get_string(table, "pattern"):
        raise ValueError(f"the rule '{name}' needs a pattern")
    rule = NamedRule(name, **{_RULE_FIELD_BY_KEY[key]: _get_string(table, key) for key in table})
    _validate_names([rule.severity], ("error", "warning"), "severity")
    return rule


def _parse_validator(settings_table: Table, key: str) -> ValidatorSettings:
    table = _get_open_table(settings_table, key)
    _validate_names(table, (*_VALIDATOR_FIELD_BY_KEY, "data"), "validator key")
    lists = {name: _get_strings(table, key) for key, name in _VALIDATOR_FIELD_BY_KEY.items()}
    for feature in lists["features"]:
        if not re.fullmatch(r"[^=|\s]+=[^=|,\s]+", feature):
            raise ValueError(f"a validator feature must have the form Name=Value, got '{feature}'")
    directory = _get_string(table, "data")
    return ValidatorSettings(**lists, data_directory=Path(directory) if directory else None)


def _parse_tagset(settings_table: Table, scheme: Scheme | None) -> TagSet:
    """Return the tag set of `scheme`, with each column that [tagset] declares replaced."""
    table = _get_table(settings_table, "tagset")
    _validate_names(table, ("name", "relations", "upos", "xpos", "features"), "tagset key")
    tagset = TagSet.load_ud()
    if scheme in ("SUD", "mSUD"):
        tagset = TagSet.load_sud(has_morphemes=scheme == "mSUD")
    elif scheme == "own":
        tagset = replace(tagset, name="Project", relations={})
    if "relations" in table:
        tagset = replace(tagset, name="Project", relations=_get_labels(table, "relations"))
    if "upos" in table:
        tagset = replace(tagset, name="Project", upos=_get_labels(table, "upos"))
    if "features" in table:
        features = _get_open_table(table, "features")
        values = {name: _get_strings(features, name) for name in features}
        tagset = replace(tagset, features=values, features_are_complete=bool(values))
    name = _get_string(table, "name") or tagset.name
    tagset = replace(tagset, name=name, xpos=_get_labels(table, "xpos"))
    return tagset.with_guidelines(_get_labels(settings_table, "notes"))


def _validate_names(names: Collection[str], allowed: Collection[str], kind: str) -> None:
    """Reject a name that is not in `allowed`; a misspelt key would otherwise be ignored."""
    for name in names:
        if name not in allowed:
            close_matches = difflib.get_close_matches(name.lower(), allowed, n=1)
            hint = (
                f"did you mean '{close_matches[0]}'?"
                if close_matches
                else f"use one of {', '.join(allowed)}"
            )
            raise ValueError(f"unknown {kind} '{name}'; {hint}")


def _declare_setting(key: str, parse_value: Callable[[Table, str], object], default: Any) -> Any:
    """Declare a field that is stored under `key`. A missing or empty value gives `default`."""
    return field(default=default, metadata={"key": key, "parse_value": parse_value})


@dataclass(frozen=True)
class ProjectSettings:
    """What a project declares. `project.conventions` infers the values that are None."""

    file: Path | None = None
    tagset: TagSet = field(default_factory=TagSet.load_ud)
    language: str | None = _declare_setting("language", _parse_language, None)
    scheme: Scheme | None = _declare_setting("scheme", _parse_scheme, None)  # noqa: RUF009
    model: str | None = _declare_setting("model", _get_string, None)
    annotated: tuple[str, ...] | None = _declare_setting("annotated", _parse_columns, None)
    misc_keys: tuple[str, ...] | None = _declare_setting("misc_keys", _parse_misc_keys, None)
    rows: tuple[str, ...] | None = _declare_setting("rows", _get_strings, None)
    word_characters: str = _declare_setting("word_characters", _get_string, "")
    reserved: frozenset[str] = _declare_setting("reserved", _parse_id_set, frozenset())
    blind_rounds: bool = _declare_setting("blind_rounds", _get_boolean, False)
    review_levels: tuple[str, ...] = _declare_setting("review_levels", _get_strings, ())
    rules: tuple[NamedRule, ...] = _declare_setting("rules", _parse_rules, ())
    validator: ValidatorSettings = _declare_setting("validator", _parse_validator, _NO_ADDITIONS)  # noqa: RUF009
    import_options: ImportOptions = _declare_setting(  # noqa: RUF009
        "import",
        _parse_import_options,
        ImportOptions(),
    )


def _list_top_level_keys() -> list[str]:
    declared = [each.metadata["key"] for each in fields(ProjectSettings) if each.metadata]
    return ["version", *declared, "tagset", "notes"]


def read_settings_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("settings must be saved as UTF-8", str(file)) from None
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}", str(file)) from error


def parse_settings(text: str, file: Path) -> ProjectSettings:
    """Parse `text`, the content of `file`. Raise `InputError` for any invalid key or value."""
    try:
        return _parse_table(tomllib.loads(text), file)
    except ValueError as error:
        if location := _ERROR_LOCATION.search(str(error)):
            raise InputError(str(error)[: location.start()], str(file), int(location[1])) from None
        raise InputError(str(error), str(file)) from None


def _parse_table(table: Table, file: Path) -> ProjectSettings:
    version = table.get("version", SETTINGS_VERSION)
    if str(version).strip().removesuffix(".0") != str(SETTINGS_VERSION):
        raise ValueError(
            f"'version' is {version!r}, but this program reads version {SETTINGS_VERSION}; "
            "update the program"
        )
    _validate_names(table, _list_top_level_keys(), "setting")
    values: dict[str, Any] = {
        each.name: each.metadata["parse_value"](table, each.metadata["key"]) or each.default
        for each in fields(ProjectSettings)
        if each.metadata and each.metadata["key"] in table
    }
    return ProjectSettings(file, _parse_tagset(table, values.get("scheme")), **values)


def update_settings_text(text: str, changes: Mapping[str, object]) -> str:
    """Return `text` with the stored keys in `changes` set, or removed where the value is None.

    Comments and other keys are preserved.
    """
    table = tomlkit.parse(text)
    for key, value in changes.items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = _to_toml_value(key, value)
    return tomlkit.dumps(table)


def add_label_to_text(text: str, tagset: TagSet, column: str, label: str) -> str:
    """Return `text` with `label` added to `column` of `tagset`, keeping its other labels."""
    table: Any = tomlkit.parse(text)
    if column == "deprel" and tagset.relations and tagset.is_declared(column, label):
        # A note declares a subtype without replacing UD's relations.
        table.setdefault("notes", {}).setdefault(label, "")
    elif column == "feats":
        current = {name: list(values) for name, values in tagset.features.items()}
        features = table.setdefault("tagset", {}).setdefault("features", current)
        for feature in label.split("|"):
            name, _, values = feature.partition("=")
            declared = features.setdefault(name, [])
            declared.extend([value for value in values.split(",") if value not in declared])
    else:
        current_labels = dict(tagset.get_labels(column))
        key = _TAGSET_KEY_BY_COLUMN[column]
        labels = table.setdefault("tagset", {}).setdefault(key, current_labels)
        if isinstance(labels, dict):
            labels.setdefault(label, "")
        elif label not in labels:
            labels.append(label)
    return tomlkit.dumps(table)


def _to_toml_value(key: str, value: Any) -> Any:
    if key == "rules":
        return {
            rule.name: {
                rule_key: getattr(rule, name)
                for rule_key, name in _RULE_FIELD_BY_KEY.items()
                if getattr(rule, name)
            }
            for rule in value
        }
    if isinstance(value, set | frozenset):
        return sorted(value)
    return list(value) if isinstance(value, tuple) else value
