"""Review levels: who signed a sentence off at each level that the project names, and when.

A level is stored as `# review_LEVEL = NAME, DATE, CHECKSUM`. The checksum covers the annotation,
so a later change to it, in any tool, invalidates the review.
"""

import hashlib
import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from annotator.treebank import fields
from annotator.treebank.matching import get_flat_cells
from annotator.treebank.sentence import Sentence

DEFAULT_LEVELS = ("reviewed",)
_KEY_PREFIX = "review_"


class Review(NamedTuple):
    level: str
    reviewer: str
    date: str
    is_current: bool
    """False if the annotation changed after the review."""


def is_review_key(key: str) -> bool:
    return key.startswith(_KEY_PREFIX)


def set_review(sentence: Sentence, level: str, reviewer: str, day: date) -> Sentence:
    name = fields.normalize_line(reviewer) or "unknown"
    value = f"{name}, {day.isoformat()}, {_compute_checksum(sentence)}"
    return sentence.with_meta(_format_key(level), value)


def remove_review(sentence: Sentence, level: str) -> Sentence:
    return sentence.with_meta(_format_key(level), None)


def list_reviews(sentence: Sentence, levels: Sequence[str]) -> list[Review]:
    """Return the reviews that `sentence` has among `levels`, in that order."""
    reviews = []
    for level in levels if _KEY_PREFIX in sentence.source else ():
        match (sentence.meta(_format_key(level)) or "").rsplit(", ", 2):
            case [reviewer, day, checksum]:
                reviews.append(
                    Review(level, reviewer, day, checksum == _compute_checksum(sentence))
                )
    return reviews


def get_review_level(sentence: Sentence, levels: Sequence[str]) -> str | None:
    """Return the last of `levels` at which `sentence` has a current review."""
    current = [review.level for review in list_reviews(sentence, levels) if review.is_current]
    return current[-1] if current else None


def _format_key(level: str) -> str:
    return _KEY_PREFIX + re.sub(r"\W+", "_", level.strip())


def _compute_checksum(sentence: Sentence) -> str:
    cells = list(get_flat_cells(sentence))
    del cells[9::10]  # MISC holds pins, which change without a change of annotation.
    return hashlib.sha256("\t".join(cells).encode()).hexdigest()[:8]
