"""What an import read, how it interpreted the tiers, and what had no counterpart in CoNLL-U."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.runtime.text import format_count

_MAX_LISTED_NAMES = 8


class Tier(NamedTuple):
    """A tier, marker or column of the source, and the role that it was read in."""

    name: str
    role: str
    is_certain: bool
    """False if the role is a guess that the user should review."""
    sample: str


@dataclass
class ImportReport:
    format_title: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    """Keyed by singular noun: sentence, word, morpheme, gloss ..."""
    tiers: list[Tier] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)
    """Each source tag with the UPOS suggested for it, or ""."""
    glosses: dict[str, str] = field(default_factory=dict)
    """Each gloss abbreviation with the FEATS suggested for it, or ""."""
    kept: dict[str, str] = field(default_factory=dict)
    """Each source field without a standard counterpart, with the comment or MISC key it got."""
    omitted: Counter[str] = field(default_factory=Counter)
    """How many items of each description were not imported."""
    problems: dict[str, list[str]] = field(default_factory=dict)
    """By description, the sentences that could not be imported exactly."""

    @property
    def needs_review(self) -> bool:
        return not all(tier.is_certain for tier in self.tiers)

    def add_problem(self, description: str, location: str) -> None:
        self.problems.setdefault(description, []).append(location)

    def format_summary(self) -> str:
        counts = (_format_count(count, noun) for noun, count in self.counts.items() if count)
        return f"read as {self.format_title}: {', '.join(counts) or 'no sentences'}"

    def format_lines(self, with_tables: bool = True) -> list[str]:
        """Return the summary, then one line for each kind of thing that needs attention.

        `with_tables` adds the tags and glosses for which nothing is suggested.
        """
        lines = [self.format_summary()]
        if guesses := [f"{tier.name}={tier.role}" for tier in self.tiers if not tier.is_certain]:
            lines.append(f"guessed tier roles: {', '.join(guesses)}")
        if self.kept:
            places = (f"{name} (as {key})" for name, key in self.kept.items())
            lines.append(f"no standard counterpart, kept: {', '.join(places)}")
        if self.omitted:
            items = (f"{name} ({count:,})" for name, count in self.omitted.items())
            lines.append(f"not imported: {', '.join(items)}")
        for description, locations in self.problems.items():
            lines.append(f"{description}: {_format_names(list(dict.fromkeys(locations)))}")
        for table, description in ((self.tags, "UPOS for tags"), (self.glosses, "FEATS for")):
            if with_tables and (unmapped := [name for name in table if not table[name]]):
                lines.append(f"no suggested {description}: {_format_names(unmapped)}")
        return lines


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}es" if noun.endswith("s") and count != 1 else format_count(count, noun)


def _format_names(names: list[str]) -> str:
    hidden_count = len(names) - _MAX_LISTED_NAMES
    suffix = f" and {hidden_count:,} more" if hidden_count > 0 else ""
    return ", ".join(names[:_MAX_LISTED_NAMES]) + suffix
