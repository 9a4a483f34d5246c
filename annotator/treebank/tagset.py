"""The labels that a project declares, each with a help text."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from annotator.runtime.paths import RESOURCES

UD_NAME = "Universal Dependencies"


@dataclass(frozen=True)
class TagSet:
    """The labels used for completion and warnings. Undeclared labels are never rejected.

    A column without declared labels accepts every value.
    """

    name: str = ""
    relations: Mapping[str, str] = field(default_factory=dict)
    upos: Mapping[str, str] = field(default_factory=dict)
    xpos: Mapping[str, str] = field(default_factory=dict)
    features: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # UD's features are only the common ones, and languages add their own.
    features_are_complete: bool = False

    @staticmethod
    @cache
    def load_ud() -> TagSet:
        """Load the 37 relations, 17 tags and common features of Universal Dependencies."""
        table = tomllib.loads((RESOURCES / "tagsets" / "ud.toml").read_text(encoding="utf-8"))
        features = {name: tuple(values) for name, values in table["features"].items()}
        return TagSet(UD_NAME, table["relations"], table["upos"], {}, features)

    @staticmethod
    @cache
    def load_sud(has_morphemes: bool = False) -> TagSet:
        """Load SUD; if `has_morphemes`, mSUD, which marks relations inside a word with `/m`."""
        text = (RESOURCES / "tagsets" / "sud.toml").read_text(encoding="utf-8")
        relations = tomllib.loads(text)["relations"]
        if has_morphemes:
            relations |= {f"{name}/m": f"{name}, between two morphemes" for name in relations}
        return replace(
            TagSet.load_ud(), name="mSUD" if has_morphemes else "SUD", relations=relations
        )

    @property
    def is_ud(self) -> bool:
        """Whether UD's guidelines, and so its validator's higher levels, apply."""
        return self.name == UD_NAME

    def get_labels(self, column: str) -> Mapping[str, str]:
        """Map each declared value of `column` to its help; features have the form `Name=Value`."""
        if column == "feats":
            pairs = self.features.items()
            return {f"{name}={value}": "" for name, values in pairs for value in values}
        return {"deprel": self.relations, "upos": self.upos, "xpos": self.xpos}.get(column, {})

    def get_help(self, column: str, label: str) -> str:
        """Return the help of `label`, or of its base relation for a subtype like `nsubj:pass`."""
        labels = self.get_labels(column)
        return next(
            (labels[name] for name in _get_label_variants(column, label) if labels.get(name)), ""
        )

    def is_declared(self, column: str, value: str) -> bool:
        """Return whether `value` is acceptable in `column` without a warning."""
        if value == "_":
            return True
        if column == "feats":
            return not self.features_are_complete or all(map(self._has_feature, value.split("|")))
        labels = self.get_labels(column)
        return not labels or any(name in labels for name in _get_label_variants(column, value))

    def with_guidelines(self, guidelines: Mapping[str, str]) -> TagSet:
        """Return this tag set with the project's `guidelines` in place of the default help.

        A guideline for a subtype (`nsubj:pass`) also adds it to the declared relations.
        """

        def apply_guidelines(column: str) -> dict[str, str]:
            labels = self.get_labels(column)
            own = {
                key: text
                for key, text in guidelines.items()
                if labels and self.is_declared(column, key)
            }
            return {**labels, **own}

        return replace(
            self,
            relations=apply_guidelines("deprel"),
            upos=apply_guidelines("upos"),
            xpos=apply_guidelines("xpos"),
        )

    def _has_feature(self, feature: str) -> bool:
        name, _, values = feature.partition("=")
        return set(values.split(",")) <= set(self.features.get(name, ()))


def _get_label_variants(column: str, label: str) -> tuple[str, ...]:
    """Return `label`, and for DEPREL also its forms without SUD's `@feature` and `:subtype`."""
    if column != "deprel":
        return (label,)
    plain = label.partition("@")[0]
    return label, plain, plain.partition(":")[0]
