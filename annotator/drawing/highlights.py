"""Transient shapes for hovering, selection and dragging."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from annotator.drawing.geometry import Geometry, PlacedEdge, PlacedNode
from annotator.drawing.hit_testing import HANDLE_DEPTH
from annotator.drawing.layout.nodes import WORD_HEIGHT
from annotator.drawing.model import Edge, State
from annotator.drawing.shapes import Box, Line, Point, Rect, Shape, center_text, unite_rects
from annotator.drawing.styling import CORNER_RADIUS, draw_edge_line
from annotator.drawing.text import LABEL_FONT, TAG_FONT, Font, TextMeasurer
from annotator.drawing.theme import Theme, blend_colors

MIN_HEAD_PROBABILITY = 0.02
"""Less probable heads are not highlighted."""


def draw_edge_highlight(
    geometry: Geometry, placed: PlacedEdge, color: str, theme: Theme
) -> Iterator[Shape]:
    """Yield a band behind the edge. For a stub, also mark the head and the way to it."""
    band_color = blend_colors(theme.background, color, 0.24)
    if placed.head_reference:
        head = geometry.nodes[placed.edge.head]
        x, y = placed.head_reference[1].center
        yield draw_word_highlight(head, blend_colors(theme.background, theme.warning, 0.14))
        yield Line((head.get_port(below=y > head.box.top), (x, y)), band_color, 2.5)
    yield Line(placed.points, band_color, 7, CORNER_RADIUS)


def draw_edge_mask(placed: PlacedEdge, theme: Theme) -> list[Shape]:
    """Return shapes that cover an edge that is being replaced, and leave a dotted outline."""
    x, tip = placed.points[-1]
    arrowhead = Rect.from_center(x, tip + (4 if placed.edge.below else -4), 8.5, 9)
    shapes: list[Shape] = [
        Line(placed.points, theme.background, 5, CORNER_RADIUS),
        Box(arrowhead, 0, theme.background),
        Line(placed.points, theme.faint, 1, CORNER_RADIUS, (1.0, 4.0)),
        Box(placed.label.add_margins(1, 1), 6, theme.background),
        center_text(placed.label, placed.edge.text, LABEL_FONT, theme.faint),
    ]
    if placed.head_reference:
        shapes.append(Box(placed.head_reference[1], 0, theme.background))
    return shapes


def draw_word_highlight(placed: PlacedNode, fill: str, outline: str | None = None) -> Shape:
    """Return a box behind a word and its rows."""
    box = placed.box.add_margins(max(5, 13 - placed.box.width / 2), 0)
    return Box(box._replace(top=box.top + 1), 8, fill, outline)


def draw_span_highlights(
    geometry: Geometry, nodes: Iterable[str], color: str, theme: Theme
) -> Iterator[Shape]:
    """Yield one band behind each contiguous run of `nodes`, so that a discontinuity is visible."""
    node_ids, fill = set(nodes), blend_colors(theme.background, color, 0.11)
    for line in geometry.lines if node_ids else ():
        words = (p for p in line.nodes if State.EMPTY_NODE not in p.node.state)
        for is_inside, run in groupby(words, lambda placed: placed.node.id in node_ids):
            boxes = [placed.box for placed in run] if is_inside else []
            for box in boxes if geometry.is_top_down or not boxes else [unite_rects(boxes)]:
                band = Rect(box.left - 6, box.top + 1, box.right + 6, box.top + WORD_HEIGHT)
                yield Box(band, 8, fill)


def draw_enhanced_handle(placed: PlacedNode, theme: Theme) -> list[Shape]:
    """Return the plus sign under a word from which an enhanced edge is dragged."""
    x, y = placed.x, placed.rows_bottom + HANDLE_DEPTH / 2
    return [
        Box(Rect.from_center(x, y, 12, 12), 6, theme.background, theme.enhanced),
        Line(((x - 3, y), (x + 3, y)), theme.enhanced),
        Line(((x, y - 3), (x, y + 3)), theme.enhanced),
    ]


def draw_arc_preview(
    geometry: Geometry, head: str, dependent: str, state: State, theme: Theme
) -> list[Shape]:
    """Return the arc that a drop would create."""
    below = State.ENHANCED in state
    color = theme.enhanced if below else theme.accent
    if State.NON_PROJECTIVE in state:
        color = theme.error
    points = _route_preview(geometry, head, geometry.nodes[dependent], below)
    edge = Edge(head, dependent, "", state | State.PINNED_HEAD)
    return draw_edge_line(points, edge, color, theme)


def _route_preview(
    geometry: Geometry, head_id: str, dependent: PlacedNode, below: bool
) -> tuple[Point, ...]:
    """Within a line, route between two levels, where no arc is hidden. Otherwise go straight."""
    end_x, base_y = end = dependent.get_port(below)
    direction, spacing = 1 if below else -1, geometry.spacing
    head = geometry.nodes.get(head_id)
    if head is None:
        return (end_x, base_y + direction * spacing.get_level_height(2)), end
    if head.line_index != dependent.line_index:
        start = head.get_port(below=head.line_index < dependent.line_index)
        return start, (end_x, base_y + direction * spacing.first_level_height), end
    left, right = sorted((head.x, end_x))
    inner_levels = (
        placed.level
        for placed in geometry.edges
        if len(placed.points) == 4
        and placed.points[0][1] == base_y
        and placed.edge.dependent != dependent.node.id
        and left <= geometry.nodes[placed.edge.head].x <= right
        and left <= geometry.nodes[placed.edge.dependent].x <= right
    )
    height = spacing.get_level_height(max(inner_levels, default=1)) + spacing.level_height / 2
    y = base_y + direction * height
    return (head.x, base_y), (head.x, y), (end_x, y), end


def draw_drag_line(placed: PlacedNode, pointer: Point, below: bool, theme: Theme) -> Shape:
    """Return a dotted line from a word to `pointer`, for a drag that has no target."""
    color = theme.enhanced if below else theme.accent
    return Line((placed.get_port(below), pointer), color, 1.5, dashes=(1, 5))


def get_probability_color(probability: float, theme: Theme) -> str:
    return blend_colors(theme.background, theme.predicted, 0.08 + 0.25 * probability)


def draw_head_highlights(
    geometry: Geometry, probabilities: Mapping[str, float], theme: Theme
) -> Iterator[Shape]:
    """Yield a box behind each probable head, more opaque for a higher probability."""
    for node, probability in probabilities.items():
        if probability >= MIN_HEAD_PROBABILITY and node in geometry.nodes:
            yield draw_word_highlight(
                geometry.nodes[node], get_probability_color(probability, theme)
            )


def draw_probability_labels(
    geometry: Geometry, probabilities: Mapping[str, float], theme: Theme
) -> Iterator[Shape]:
    for node, probability in probabilities.items():
        if probability >= MIN_HEAD_PROBABILITY and node in geometry.nodes:
            x, y = geometry.nodes[node].get_port(below=True)
            box = Rect.from_center(x, y + 7, 34, 16)
            yield Box(box, 8, theme.predicted)
            yield center_text(box, f"{probability:.0%}", TAG_FONT, theme.background)


def draw_key_hint(
    x: float,
    y: float,
    keys: str,
    is_likely: bool,
    theme: Theme,
    measure: TextMeasurer,
    height: int = 20,
) -> list[Shape]:
    """Return `keys` in a key-shaped box centered on (`x`, `y`)."""
    font = Font(min(14, height - 1))
    box = Rect.from_center(x, y, max(height, measure(keys, font) + height / 2 - 2), height)
    if is_likely:
        return [Box(box, 4, theme.predicted), center_text(box, keys, font, theme.background)]
    return [Box(box, 4, theme.highlight, theme.warning), center_text(box, keys, font, theme.word)]
