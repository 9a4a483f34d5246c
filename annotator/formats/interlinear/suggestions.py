"""Suggest UPOS for a source's tags and FEATS for its Leipzig glosses.

The built-in table is `resources/tagsets/glossing.toml`; a project overrides single entries.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache

from annotator.formats.options import ImportOptions
from annotator.formats.report import ImportReport
from annotator.runtime.paths import RESOURCES
from annotator.treebank import fields

_GLOSS_ITEM = re.compile(r"[^\W_]+")
_PERSON_PREFIX = re.compile(r"([123])(\D+)")
_POSSESSOR_FEATURES = ("Person", "Number", "Gender", "Clusivity")


@cache
def _load_tables() -> tuple[dict[str, str], dict[str, str]]:
    path = RESOURCES / "tagsets" / "glossing.toml"
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    tags = {name: upos for upos, names in tables["tags"].items() for name in names.split(", ")}
    return tags, tables["glosses"]


class SuggestionTable:
    """Look up tags and abbreviations, and record each in the report for the user to edit."""

    def __init__(self, options: ImportOptions, report: ImportReport) -> None:
        tags, glosses = _load_tables()
        self._tags = tags | {tag.casefold(): upos for tag, upos in options.tags.items()}
        self._glosses = glosses | {name.upper(): feats for name, feats in options.glosses.items()}
        self._report = report

    def suggest_upos(self, tag: str) -> str:
        """Return the UPOS for `tag` or for its main part, as `v` in `v1.tr`; "" if unknown."""
        if tag not in self._report.tags:
            name = tag.casefold()
            derived = name.rpartition(">")[2]  # FLEx writes a derivation as `v>n`.
            main_part = re.split(r"[\W_]", derived)[0]
            last_word = derived.rpartition(" ")[2]
            candidates = (name, derived, last_word, main_part, main_part.rstrip("0123456789"))
            matches = (self._tags[each] for each in candidates if each in self._tags)
            self._report.tags[tag] = next(matches, "")
        return self._report.tags[tag]

    def suggest_features(self, glosses: Iterable[tuple[str, bool]]) -> str:
        """Return the FEATS for a word's `glosses`, each paired with whether it is an affix's.

        A feature that two glosses disagree on, such as the persons of subject and object, is
        left out.
        """
        values: dict[str, set[str]] = {}
        for gloss, is_affix in glosses:
            items = _GLOSS_ITEM.findall(gloss)
            # Lower case is a lexical gloss (`past`, `in`), except on an affix.
            names = [item.upper() for item in items if is_affix or item == item.upper()]
            features: dict[str, str] = {}
            for name in names:
                features |= fields.parse_features(self._get_features(name, name in items))
            if is_affix and features.pop("Poss", ""):
                features = {
                    f"{name}[psor]" if name in _POSSESSOR_FEATURES else name: value
                    for name, value in features.items()
                }
            for name, value in features.items():
                values.setdefault(name, set()).add(value)
        agreed = (f"{name}={min(options)}" for name, options in values.items() if len(options) == 1)
        return fields.sort_features(fields.join_items(agreed))

    def _get_features(self, name: str, is_upper_case: bool) -> str:
        features = self._glosses.get(name)
        if features is None and (match := _PERSON_PREFIX.fullmatch(name)):
            rest = {"S": "SG", "P": "PL", "D": "DU"}.get(match[2], match[2])
            parts = [self._glosses.get(match[1], ""), self._glosses.get(rest, "")]
            features = "|".join(filter(None, parts))
        if features or (is_upper_case and name.isupper() and len(name) > 1):
            self._report.glosses[name] = features or ""
        return features or ""
