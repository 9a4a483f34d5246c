"""Per-word display data from other plugins: confidence, highlights, problems, comparisons."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from annotator.treebank.sentence import Sentence

CONFIDENCE_THRESHOLD = 0.8
"""Predicted arcs with a lower confidence are drawn as uncertain."""


@dataclass(frozen=True)
class Overlay:
    """Display data that the sentence does not store. Word numbers start at 1."""

    confidence: Mapping[int, float] = field(default_factory=dict)
    changed: Mapping[int, Collection[str]] = field(default_factory=dict)
    """The columns of each word that the last re-parse changed."""
    highlighted: Collection[int] = frozenset()
    faded: Collection[int] = frozenset()
    problems: Mapping[int, str] = field(default_factory=dict)
    captions: Mapping[int, str] = field(default_factory=dict)
    compared: tuple[tuple[str, Sentence], ...] = ()
    """Other annotations of the same words, by name. Only their differences are highlighted."""
    name: str = ""
    """The legend's name for the sentence's own annotation when `compared` is not empty."""


EMPTY_OVERLAY = Overlay()


def merge_overlays(overlays: Iterable[Overlay]) -> Overlay:
    """Return the union of `overlays`. Problem messages of the same word are concatenated."""
    merged = EMPTY_OVERLAY
    for overlay in overlays:
        problems = dict(merged.problems)
        for word, message in overlay.problems.items():
            problems[word] = f"{problems[word]}\n{message}" if word in problems else message
        merged = Overlay(
            confidence={**merged.confidence, **overlay.confidence},
            changed={**merged.changed, **overlay.changed},
            highlighted={*merged.highlighted, *overlay.highlighted},
            faded={*merged.faded, *overlay.faded},
            problems=problems,
            captions={**merged.captions, **overlay.captions},
            compared=merged.compared + overlay.compared,
            name=overlay.name or merged.name,
        )
    return merged
