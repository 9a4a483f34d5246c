"""Options that select what a diagram shows and how it is laid out."""

from dataclasses import dataclass
from enum import StrEnum

from annotator.drawing.rows import INTERLINEAR_KEYS
from annotator.treebank.tagset import TagSet


class LayoutStyle(StrEnum):
    """The values are stored in the user's preferences."""

    WRAPPED = "wrapped"
    ONE_LINE = "line"
    TOP_DOWN = "tree"


@dataclass(frozen=True)
class DrawingOptions:
    rows: tuple[str, ...] = (*INTERLINEAR_KEYS, "upos")
    """Rows under the words. A row without any value in the sentence is omitted."""
    open_rows: tuple[str, ...] = ()
    """Rows that are drawn even when empty, so that they can be edited."""
    enhanced: bool = True
    repeated_edges: bool = False
    """Whether to draw the enhanced edges that duplicate a basic arc."""
    states: bool = True
    """Whether to mark provenance, errors and notes."""
    tagset: TagSet | None = None
    """Labels that are not in this tag set are marked."""
    layout: LayoutStyle = LayoutStyle.ONE_LINE
    size: tuple[float, float] = (880, 520)
    """The width and height in pixels for which an exported diagram is wrapped."""
    folded: frozenset[int] = frozenset()
    """The words whose descendants are hidden."""


SCREEN_OPTIONS = DrawingOptions()
EXPORT_OPTIONS = DrawingOptions(states=False)
