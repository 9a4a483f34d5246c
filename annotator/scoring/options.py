"""Options that select which words and label parts are scored."""

import unicodedata
from dataclasses import dataclass
from functools import cache

from annotator.treebank.enhanced import get_base_relation
from annotator.treebank.tagset import TagSet


@dataclass(frozen=True)
class ScoringOptions:
    """The defaults follow CoNLL 2018: punctuation is scored, subtypes are ignored."""

    punctuation: bool = True
    subtypes: bool = False
    misc_keys: tuple[str, ...] = ("Gloss", "MGloss", "MSeg")
    """The MISC keys whose agreement is measured."""

    def normalize_label(self, deprel: str) -> str:
        """Return the part of `deprel` that is compared."""
        return deprel if self.subtypes else get_base_relation(deprel)

    def is_scored(self, form: str, upos: str) -> bool:
        """Return whether a word with this `form` and `upos` is scored."""
        return self.punctuation or not is_punctuation(form, upos)

    def __str__(self) -> str:
        punctuation = "punctuation counts" if self.punctuation else "punctuation left out"
        subtypes = "subtypes must match" if self.subtypes else "subtypes ignored"
        official = " (official, CoNLL 2018)" if self.punctuation and not self.subtypes else ""
        return f"{punctuation}, {subtypes}{official}"


OFFICIAL_OPTIONS = ScoringOptions()


def is_punctuation(form: str, upos: str) -> bool:
    """Test `upos` if it is a UD tag; otherwise test the characters of `form`, as CoNLL-X does."""
    if upos in _get_universal_tags():
        return upos == "PUNCT"
    return all(unicodedata.category(character)[0] == "P" for character in form)


@cache
def _get_universal_tags() -> frozenset[str]:
    return frozenset(TagSet.load_ud().upos)
