"""The choices that determine how a file in another format is imported."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from annotator.runtime.errors import InputError

type TokenUnit = Literal["words", "morphemes"]
TOKEN_UNITS: tuple[TokenUnit, ...] = ("words", "morphemes")

ANY_FORMAT = "*"
"""The key in `ImportOptions.tiers` for roles that apply whatever the format is."""

TIER_ROLES = {
    "id": "Sentence id",
    "text": "Sentence text",
    "word": "Words",
    "morpheme": "Morphemes",
    "gloss": "Glosses",
    "pos": "Parts of speech",
    "lemma": "Lemmas",
    "translation": "Translation",
    "speaker": "Speaker",
    "begin": "Start time",
    "end": "End time",
    "media": "Media file",
    "document": "Text title",
    "keep": "Keep under its own name",
    "ignore": "Leave out",
}
"""The roles of an interlinear tier, with their display names. `translation:fr` adds a language."""
COLUMN_ROLES = {
    "number": "Word number (ID)",
    "morpheme-gloss": "Morpheme glosses",
    "upos": "UPOS",
    "feats": "FEATS",
    "head": "HEAD",
    "deprel": "DEPREL",
    "deps": "DEPS",
    "misc": "MISC",
}
"""The further roles of a spreadsheet column."""

_FEATURES = re.compile(r"(?:[^\s=|]+=[^\s=|]+(?:\|(?=.)|$))*")


@dataclass(frozen=True)
class ImportOptions:
    format_name: str | None = None
    """The format to read, in place of the detected one."""
    tokens: TokenUnit | None = None
    """None means words."""
    tiers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By format name, the role of each tier, marker or column that is not left to inference."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """The UPOS of a source tag, overriding the built-in table. "" suggests nothing."""
    glosses: Mapping[str, str] = field(default_factory=dict)
    """The FEATS of a gloss abbreviation, overriding the built-in table. "" suggests nothing."""

    def __post_init__(self) -> None:
        roles = TIER_ROLES | COLUMN_ROLES
        if self.tokens not in (None, *TOKEN_UNITS):
            raise InputError(f"tokens must be 'words' or 'morphemes', got {self.tokens!r}")
        for name, role in (pair for table in self.tiers.values() for pair in table.items()):
            if role not in roles and not re.fullmatch(r"translation:[\w-]+", str(role)):
                raise InputError(
                    f"tier {name!r} has the unknown role {role!r}; use one of {', '.join(roles)}"
                )
        for tag, upos in self.tags.items():
            if not isinstance(upos, str) or re.search(r"\s", upos):
                raise InputError(f"the UPOS for the tag {tag!r} must be one word, got {upos!r}")
        for gloss, feats in self.glosses.items():
            if not isinstance(feats, str) or not _FEATURES.fullmatch(feats):
                raise InputError(f"the FEATS for {gloss!r} must be like Tense=Past, got {feats!r}")

    def __hash__(self) -> int:
        return hash((self.format_name, self.tokens))  # The tables are not hashable.

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> ImportOptions:
        """Parse the `[import]` table of a project's settings."""
        for key in table.keys() - {"tokens", "tiers", "tags", "glosses"}:
            raise InputError(f"unknown key {key!r} in [import]; use tokens, tiers, tags or glosses")
        tiers, tags, glosses = (table.get(key, {}) for key in ("tiers", "tags", "glosses"))
        nested = tiers.values() if isinstance(tiers, dict) else ()
        if not all(isinstance(each, dict) for each in (tiers, tags, glosses, *nested)):
            raise InputError("[import.tags], [import.glosses] and [import.tiers.FORMAT] are tables")
        return cls(None, table.get("tokens"), tiers, tags, glosses)

    def to_table(self) -> dict[str, Any]:
        """Invert `from_table`. `format_name` applies to one file and is not stored."""
        tiers = {name: dict(roles) for name, roles in self.tiers.items() if roles}
        table = {
            "tokens": self.tokens,
            "tiers": tiers,
            "tags": dict(self.tags),
            "glosses": dict(self.glosses),
        }
        return {key: value for key, value in table.items() if value}

    def merge(self, overrides: ImportOptions) -> ImportOptions:
        """Return these options with each choice of `overrides` applied."""
        return ImportOptions(
            overrides.format_name or self.format_name,
            overrides.tokens or self.tokens,
            {
                name: {**self.tiers.get(name, {}), **overrides.tiers.get(name, {})}
                for name in (*self.tiers, *overrides.tiers)
            },
            {**self.tags, **overrides.tags},
            {**self.glosses, **overrides.glosses},
        )

    def get_tier_roles(self, format_name: str) -> dict[str, str]:
        """Return the chosen roles for `format_name`. A Toolbox marker may have its backslash."""
        roles = {**self.tiers.get(format_name, {}), **self.tiers.get(ANY_FORMAT, {})}
        return {name.removeprefix("\\"): role for name, role in roles.items()}

    def bind_tiers(self, format_name: str) -> ImportOptions:
        """Return these options with only the tier roles of `format_name`."""
        return replace(self, tiers={format_name: self.get_tier_roles(format_name)})
