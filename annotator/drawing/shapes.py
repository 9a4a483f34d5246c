"""The drawing primitives. The SVG and Qt back ends implement only these."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from annotator.drawing.text import Font

BASELINE_OFFSET = 0.33
"""The distance from the optical center of a line of text to its baseline, in ems."""

type Point = tuple[float, float]


class Rect(NamedTuple):
    """An axis-aligned rectangle. The y axis points down."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def from_center(cls, x: float, y: float, width: float, height: float) -> Rect:
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def center(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def add_margins(self, x: float, y: float) -> Rect:
        return Rect(self.left - x, self.top - y, self.right + x, self.bottom + y)

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def get_distance(self, x: float, y: float) -> float:
        """Return the distance from (`x`, `y`) to the nearest point of the rectangle."""
        return math.hypot(
            max(self.left - x, x - self.right, 0), max(self.top - y, y - self.bottom, 0)
        )

    def move_inside(self, area: Rect) -> Rect:
        """Return this rectangle, moved by the minimum distance that puts it inside `area`."""
        left = max(area.left, min(self.left, area.right - self.width))
        top = max(area.top, min(self.top, area.bottom - self.height))
        return Rect(left, top, left + self.width, top + self.height)

    def overlaps(self, other: Rect) -> bool:
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )


class Line(NamedTuple):
    """A polyline whose corners are rounded by up to `radius`."""

    points: tuple[Point, ...]
    color: str
    width: float = 1.0
    radius: float = 0.0
    dashes: tuple[float, ...] = ()
    filled: bool = False


class Box(NamedTuple):
    """A rounded rectangle, or a circle if `radius` is half its size."""

    rect: Rect
    radius: float
    fill: str | None = None
    outline: str | None = None


class Text(NamedTuple):
    """One line of plain text, centered on `x`, with its baseline at y = `baseline`."""

    x: float
    baseline: float
    text: str
    font: Font
    color: str


Shape = Line | Box | Text


def unite_rects(rects: Sequence[Rect]) -> Rect:
    """Return the bounding rectangle of `rects`; an empty one at the origin if there are none."""
    lefts, tops, rights, bottoms = zip(*(rects or [Rect(0, 0, 0, 0)]), strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


def center_text(rect: Rect, text: str, font: Font, color: str) -> Text:
    """Return `text` optically centered in `rect`."""
    x, y = rect.center
    return Text(x, y + font.size * BASELINE_OFFSET, text, font, color)


def iter_path_segments(line: Line) -> Iterator[tuple[Point | None, Point]]:
    """Yield (quadratic control point or None, end point) for each segment of `line`."""
    points = line.points
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        radius = min(line.radius, math.dist(before, corner) / 2, math.dist(corner, after) / 2)
        if radius:
            yield None, _move_towards(corner, before, radius)
            yield corner, _move_towards(corner, after, radius)
        else:
            yield None, corner
    yield None, points[-1]


def _move_towards(start: Point, end: Point, distance: float) -> Point:
    fraction = distance / math.dist(start, end)
    return start[0] + (end[0] - start[0]) * fraction, start[1] + (end[1] - start[1]) * fraction
