"""The sources of annotation that the open treebank can be compared with."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path


class SourceKind(Enum):
    ANNOTATOR = auto()
    GOLD = auto()
    PARSER = auto()
    INITIAL_PARSES = auto()
    """The parses that the user was shown before correcting them."""
    COMMIT = auto()


@dataclass(frozen=True)
class Source:
    kind: SourceKind
    paths: tuple[Path, ...] = ()
    member: str | None = None
    """The annotator's name, if the path holds the work of several."""


INITIAL_PARSES = Source(SourceKind.INITIAL_PARSES)
INITIAL_PARSES_NAME = "parser, as first seen"
