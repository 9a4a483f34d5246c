"""The top-down layout: y is a word's depth in the tree, and x keeps the word order.

Basic arcs run in the gap between two depths, so they cross no word, and cross each other only
if they are non-projective. The other edges are stubs under their dependents.
"""

from collections import defaultdict
from collections.abc import Iterator

from annotator.drawing.geometry import DENSE_SPACING, Geometry, PlacedEdge, PlacedLine, PlacedNode
from annotator.drawing.layout.nodes import (
    HEAD_REFERENCE_HEIGHT,
    LABEL_HEIGHT,
    abbreviate_model,
    compute_row_ranges,
    format_head_reference,
    get_label_padding,
    get_rows_end,
    measure_node,
    order_visually,
    place_node,
)
from annotator.drawing.model import ROOT, DiagramModel, Edge
from annotator.drawing.shapes import Point, Rect, unite_rects
from annotator.drawing.text import LABEL_FONT, TAG_FONT, TextMeasurer

_MIN_STEP = 9
_WORD_GAP = 10
_ARROW_HEIGHT = 9
_BRANCH_HEIGHT = 20
_STUB_HEIGHT = LABEL_HEIGHT + HEAD_REFERENCE_HEIGHT + 2


def place_top_down(model: DiagramModel, measure: TextMeasurer) -> Geometry:
    model = abbreviate_model(model)
    depths = _compute_depths(model)
    indices = {node.id: index for index, node in enumerate(model.nodes)}
    sizes = {node.id: measure_node(node, measure) for node in model.nodes}
    widths = {node_id: size.width for node_id, size in sizes.items()}
    stubs: dict[str, list[Edge]] = defaultdict(list)
    head_texts: dict[Edge, str] = {}
    for edge in model.edges:
        width = measure(edge.label, LABEL_FONT)
        width += 2 * (get_label_padding(edge) + DENSE_SPACING.label_clearance)
        if edge.below:
            stubs[edge.dependent].append(edge)
        if edge.below and edge.head != ROOT:
            is_above = depths[edge.head] <= depths[edge.dependent]
            head_texts[edge] = format_head_reference(model.nodes[indices[edge.head]], is_above)
            width = max(width, measure(head_texts[edge], TAG_FONT))
        widths[edge.dependent] = max(widths[edge.dependent], width)

    ordered_nodes = order_visually(model.nodes)
    xs, x = {}, 0.0
    depth_ends: dict[int, float] = defaultdict(float)
    for node in ordered_nodes:
        depth, half_width = depths[node.id], widths[node.id] / 2
        x = max(x + _MIN_STEP, depth_ends[depth] + half_width)
        depth_ends[depth] = x + half_width + _WORD_GAP
        xs[node.id] = -x if model.right_to_left else x

    lines: list[PlacedLine] = []
    for depth in sorted(depth_ends):
        nodes = [node for node in ordered_nodes if depths[node.id] == depth]
        label_height = LABEL_HEIGHT + _ARROW_HEIGHT
        top = lines[-1].bottom + _BRANCH_HEIGHT + label_height if lines else 0.0
        ranges = compute_row_ranges(nodes, model.rows, top)
        bottom = get_rows_end(ranges)
        placed_nodes = tuple(
            place_node(node, sizes[node.id], xs[node.id], ranges, len(lines), bottom)
            for node in nodes
        )
        if stub_count := max(len(stubs.get(node.id, ())) for node in nodes):
            bottom += _ARROW_HEIGHT + stub_count * _STUB_HEIGHT
        lines.append(PlacedLine(placed_nodes, top - label_height, bottom))

    by_id = {placed.node.id: placed for line in lines for placed in line.nodes}
    edges = [_place_arc(e, by_id, lines, measure) for e in model.edges if not e.below]
    for node_id, node_stubs in stubs.items():
        edges += _place_stubs(node_stubs, by_id[node_id], head_texts, measure)
    boxes = [
        Rect(p.x - widths[p.node.id] / 2, line.top, p.x + widths[p.node.id] / 2, line.bottom)
        for line in lines
        for p in line.nodes
    ]
    return Geometry(
        model,
        {node.id: by_id[node.id] for node in model.nodes},
        tuple(lines),
        tuple(edges),
        tokens=(),
        row_titles=(),
        bounds=unite_rects(boxes).add_margins(16, 10),
        spacing=DENSE_SPACING,
        is_top_down=True,
    )


def _compute_depths(model: DiagramModel) -> dict[str, int]:
    """Return each node's depth. Roots, unattached words and one word of each cycle have 0."""
    # An empty node has no basic arc, so its first enhanced edge gives its depth.
    heads = {e.dependent: e.head for e in reversed(model.edges) if not e.dependent.isdecimal()}
    heads |= {edge.dependent: edge.head for edge in model.edges if not edge.below}
    depths = {ROOT: -1}
    for node in model.nodes:
        path: dict[str, None] = {}
        current = node.id
        while current not in depths and current not in path:
            path[current] = None
            current = heads.get(current, ROOT)
        for depth, node_id in enumerate(reversed(path), depths.get(current, -1) + 1):
            depths[node_id] = depth
    return depths


def _place_arc(
    edge: Edge, nodes: dict[str, PlacedNode], lines: list[PlacedLine], measure: TextMeasurer
) -> PlacedEdge:
    x, top = nodes[edge.dependent].get_port(below=False)
    width = measure(edge.text, LABEL_FONT) + 2 * get_label_padding(edge)
    label = Rect.from_center(x, top - _ARROW_HEIGHT - LABEL_HEIGHT / 2, width, LABEL_HEIGHT)
    points: tuple[Point, ...] = ((x, label.top), (x, top))
    if edge.head != ROOT:
        head = nodes[edge.head]
        points = ((head.x, lines[head.line_index].bottom), (x, label.top - 2), (x, top))
        if points[0][1] > head.rows_bottom:  # The depth has stubs, which the line must pass.
            points = (head.get_port(below=True), *points)
    return PlacedEdge.from_parts(edge, 1, points, label)


def _place_stubs(
    edges: list[Edge], dependent: PlacedNode, head_texts: dict[Edge, str], measure: TextMeasurer
) -> Iterator[PlacedEdge]:
    x, base_y = dependent.get_port(below=True)
    for index, edge in enumerate(edges):
        y = base_y + _ARROW_HEIGHT + index * _STUB_HEIGHT + LABEL_HEIGHT / 2
        width = measure(edge.text, LABEL_FONT) + 2 * get_label_padding(edge)
        reference = None
        if text := head_texts.get(edge):
            center_y = y + (LABEL_HEIGHT + HEAD_REFERENCE_HEIGHT) / 2
            size = measure(text, TAG_FONT), HEAD_REFERENCE_HEIGHT
            reference = text, Rect.from_center(x, center_y, *size)
        label = Rect.from_center(x, y, width, LABEL_HEIGHT)
        yield PlacedEdge.from_parts(edge, index + 1, ((x, y), (x, base_y)), label, reference)
