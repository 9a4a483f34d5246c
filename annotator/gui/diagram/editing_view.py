"""The diagram with its editing feedback: selection, drag preview, key hints and captions."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Signal
from PySide6.QtWidgets import QWidget

from annotator.drawing import highlights
from annotator.drawing.geometry import PlacedNode
from annotator.drawing.highlights import MIN_HEAD_PROBABILITY
from annotator.drawing.hit_testing import Hit, NodeHit, find_drop_target
from annotator.drawing.legend import LEGEND_HEIGHT
from annotator.drawing.model import ROOT, State
from annotator.drawing.shapes import Box, Point, Rect, Shape, center_text
from annotator.drawing.text import Font
from annotator.drawing.theme import blend_colors
from annotator.gui.diagram.arc_drag import ArcDrag, predict_heads
from annotator.gui.diagram.captions import format_drag_caption, format_path_caption
from annotator.gui.diagram.tree_view import TreeView
from annotator.rendering.painting import measure_text
from annotator.treebank import tree
from annotator.treebank.errors import EditRefused

_CAPTION_FONT = Font(13)
_LEFT_TO_RIGHT_MARK = "\u200e"


class EditingView(TreeView):
    """Only displays. `MouseHandler` and `HintHandler` create drags, and the editor applies them."""

    feedback_changed = Signal()
    """The sentence, the selection, the drag or the key hints changed."""

    top_inset = 26

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.drag: ArcDrag | None = None
        self.head_probabilities: Mapping[str, float] = {}
        """The probability of each node as the head in the current drag."""
        self.hints: Mapping[str, str] = {}
        """The keys that remain to be typed for each node."""
        self.banner = ""
        """If not empty, the diagram is a read-only preview with this title."""
        self.find_text_word: Callable[[QPointF], str | None] = lambda _: None
        """Returns the word of the sentence text at a viewport position: an ID, an empty string
        between words, or None outside the text."""
        self._drag_state = State.PLAIN
        self._drag_caption = ""

    def update_feedback(self) -> None:
        self.viewport().update()
        self.feedback_changed.emit()

    def show_drag(self, drag: ArcDrag | None) -> None:
        """Show `drag` with the result that a drop would have."""
        before, self.drag = self.drag, drag
        if drag and (not before or replace(before, pointer=drag.pointer) != drag):
            self._preview_drag(drag)
            self.update_feedback()
        elif drag is None:
            self.update_feedback()
        elif drag.target is None:  # Only the line to the pointer moved.
            self.viewport().update()

    def snap_drag(self, drag: ArcDrag, position: QPointF) -> ArcDrag:
        """Return `drag` with its free end at the viewport `position`, snapped to a near target."""
        if (word := self.find_text_word(position)) is not None:
            target = word if word and drag.accepts_target(word) else None
            return replace(drag, target=target, pointer=self.to_diagram(position))
        # Beyond the sides the view scrolls, and the arc stays on the last visible word.
        position = QPointF(min(max(position.x(), 0), self.viewport().width()), position.y())
        point = self.to_diagram(position)
        root_labels = (p.label for p in self.diagram.edges if p.edge.head == ROOT)
        if drag.accepts_target(ROOT) and (
            self._get_root_marker_rect().add_margins(12, 2).contains(position.x(), position.y())
            or any(label.add_margins(4, 4).contains(*point) for label in root_labels)
        ):
            return replace(drag, target=ROOT, pointer=point)
        placed = find_drop_target(self.diagram, point, self.zoom)
        target = placed.node.id if placed and drag.accepts_target(placed.node.id) else None
        return replace(drag, target=target, pointer=point)

    def find_hit_at(self, position: QPointF) -> Hit | None:
        if (word := self.find_text_word(position)) is None:
            return super().find_hit_at(position)
        return NodeHit(self.diagram.nodes[word], "id") if word in self.diagram.nodes else None

    def get_displayed_node(self, node: str) -> PlacedNode | None:
        """Return `node`, or the folded word that hides it."""
        nodes = self.diagram.nodes
        if node in nodes or node == ROOT or not node.isdecimal() or self.sentence is None:
            return nodes.get(node)
        ancestors = map(str, tree.get_ancestors(self.sentence.heads, int(node)))
        return next((nodes[ancestor] for ancestor in ancestors if ancestor in nodes), None)

    def get_root_point(self) -> QPoint:
        """Return the center of the root marker, which is shown during a drag."""
        return QPointF(*self._get_root_marker_rect().center).toPoint()

    def map_to_window(self, rect: Rect) -> QRect:
        """Map `rect` from diagram coordinates to window coordinates."""
        in_viewport = QRectF(self.to_view(rect[:2]), self.to_view(rect[2:])).toRect()
        return in_viewport.translated(self.viewport().mapTo(self.window(), QPoint()))

    @property
    def path(self) -> list[int] | None:
        """The dependency path between the selected words, if there are exactly two."""
        if len(self.selected) != 2 or self.sentence is None:
            return None
        return tree.find_path(self.sentence.heads, *map(int, self.selected))

    @property
    def caption(self) -> str:
        if self.drag:
            return self._drag_caption
        path = self.path
        return "" if path is None or not self.sentence else format_path_caption(self.sentence, path)

    def draw_background(self) -> list[Shape]:
        theme, diagram = self.theme, self.diagram
        if self.drag:
            shapes = list(highlights.draw_head_highlights(diagram, self.head_probabilities, theme))
            outlined = [self.drag.anchor, self.drag.target or ROOT]
        else:
            shapes = [*super().draw_background(), *self._draw_selected_arcs()]
            outlined = list(self.selected)
        fill = blend_colors(theme.background, theme.accent, 0.13)
        shapes += (
            highlights.draw_word_highlight(placed, fill, theme.accent)
            for placed in filter(None, map(self.get_displayed_node, outlined))
        )
        return shapes

    def draw_foreground(self) -> list[Shape]:
        theme, hovered = self.theme, self.hovered
        if self.drag is None:
            if isinstance(hovered, NodeHit) and self._shows_handle(hovered):
                return highlights.draw_enhanced_handle(hovered.placed, theme)
            return []
        shapes = [*self._draw_drag(self.drag)]
        shapes += highlights.draw_probability_labels(self.diagram, self.head_probabilities, theme)
        height = round(min(20, self.diagram.spacing.first_level_height - 5))
        for node, keys in self.hints.items():
            if self.is_node_visible(node):
                x, y = self.diagram.nodes[node].get_port(below=False)
                is_likely = self.head_probabilities.get(node, 0) >= MIN_HEAD_PROBABILITY
                shapes += highlights.draw_key_hint(
                    x, y + 4 - height / 2, keys, is_likely, theme, measure_text, height
                )
        return shapes

    def get_magnified_point(self) -> Point | None:
        nodes = self.diagram.nodes
        if self.drag:
            placed = nodes.get(self.drag.target or "") or nodes.get(self.drag.anchor)
            return placed.get_port(below=False) if placed else None
        if self.selected and not isinstance(self.hovered, NodeHit):
            return nodes[self.selected[-1]].get_port(below=False)
        return super().get_magnified_point()

    def draw_fixed_shapes(self) -> list[Shape]:
        shapes = super().draw_fixed_shapes()
        if self.banner:
            bar = Rect(0, 0, self.viewport().width(), LEGEND_HEIGHT + 2)
            color = blend_colors(self.theme.background, self.theme.predicted, 0.16)
            shapes += self._draw_text_bar(bar, self.banner, color)
        if self.drag and self.drag.accepts_target(ROOT):
            shapes += self._draw_root_marker(self.drag.target == ROOT)
        return shapes

    def draw_footer(self) -> list[Shape]:
        if not (caption := self.caption):
            return super().draw_footer()
        width, height = self.viewport().width(), self.viewport().height()
        color = blend_colors(self.theme.background, self.theme.accent, 0.08)
        bar = Rect(0, height - LEGEND_HEIGHT, width, height)
        return list(self._draw_text_bar(bar, caption, color))

    def _preview_drag(self, drag: ArcDrag) -> None:
        assert self.sentence is not None
        heads = self.sentence.heads
        causes: tuple[int, ...] = ()
        if drag.target is not None and not drag.enhanced:
            with suppress(EditRefused):  # The drop reports the error.
                heads = predict_heads(self.sentence, drag)
                causes = tree.find_non_projective(heads).get(int(drag.ends[1]), ())
        self._drag_state = State.NON_PROJECTIVE if causes else State.PLAIN
        if drag.enhanced:
            self._drag_state = State.ENHANCED
        self._drag_caption = format_drag_caption(self.sentence, drag, heads, causes)

    def _shows_handle(self, hit: NodeHit) -> bool:
        """Without enhanced edges, the handle is shown only while the pointer is on it."""
        if self.banner or not self.options.enhanced or self.diagram.model.annotators:
            return False
        return hit.part == "handle" or any(edge.below for edge in self.diagram.model.edges)

    def _draw_selected_arcs(self) -> Iterator[Shape]:
        path, dependents, diagram, theme = self.path, self.selected, self.diagram, self.theme
        if path is not None and self.sentence is not None:
            heads = self.sentence.heads
            dependents = tuple(str(a if heads[a - 1] == b else b) for a, b in pairwise(path))
            yield from highlights.draw_span_highlights(diagram, map(str, path), theme.accent, theme)
        for arc in filter(None, map(diagram.get_arc, dependents)):
            yield from highlights.draw_span_highlights(diagram, arc.edge.causes, theme.error, theme)
            yield from highlights.draw_edge_highlight(diagram, arc, theme.accent, theme)

    def _draw_drag(self, drag: ArcDrag) -> Iterator[Shape]:
        anchor, theme = self.diagram.nodes.get(drag.anchor), self.theme
        if drag.target is None and (
            drag.pointer is None
            or (anchor and anchor.box.add_margins(9, 14).contains(*drag.pointer))
        ):
            return
        replaced = None
        if drag.target is not None and not drag.enhanced:
            replaced = self.diagram.get_arc(drag.ends[1])
        for placed in self.diagram.edges:
            if placed is replaced or (drag.moved_edge and placed.edge == drag.moved_edge):
                yield from highlights.draw_edge_mask(placed, theme)
        if drag.target is not None:
            head, dependent = map(self.get_displayed_node, drag.ends)
            if dependent is not None and head is not dependent:
                head_id = head.node.id if head else ROOT
                yield from highlights.draw_arc_preview(
                    self.diagram, head_id, dependent.node.id, self._drag_state, theme
                )
        elif drag.pointer and anchor:
            yield highlights.draw_drag_line(anchor, drag.pointer, drag.enhanced, theme)

    def _get_root_marker_rect(self) -> Rect:
        return Rect.from_center(self.viewport().width() / 2, 14, 132, 24)

    def _draw_root_marker(self, is_target: bool) -> Iterator[Shape]:
        theme, box = self.theme, self._get_root_marker_rect()
        probability = self.head_probabilities.get(ROOT, 0)
        is_likely = probability >= MIN_HEAD_PROBABILITY
        fill = blend_colors(theme.background, theme.accent, 0.08 + 0.25 * probability)
        yield Box(box, 12, theme.accent if is_target else fill, theme.accent)
        text = f"root  {probability:.0%}" if is_likely else "root"
        yield center_text(box, text, _CAPTION_FONT, theme.background if is_target else theme.accent)
        if keys := self.hints.get(ROOT):
            x, y = box.left + 20, box.center[1]
            yield from highlights.draw_key_hint(x, y, keys, is_likely, theme, measure_text)

    def _draw_text_bar(self, rect: Rect, text: str, color: str) -> Iterator[Shape]:
        text = _LEFT_TO_RIGHT_MARK + text
        text_rect = rect._replace(left=16, right=16 + measure_text(text, _CAPTION_FONT))
        yield Box(rect, 0, color)
        yield center_text(text_rect, text, _CAPTION_FONT, self.theme.word)
