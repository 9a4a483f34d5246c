"""The state of an arc being drawn, and the edit that completes it."""

from dataclasses import dataclass

from annotator.drawing.model import ROOT, Edge
from annotator.drawing.shapes import Point
from annotator.treebank import enhanced, provenance, tree
from annotator.treebank.edits import cell_edits, graph_edits
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class ArcDrag:
    """An arc with one end fixed at `anchor`. The other end is free or snapped to `target`."""

    anchor: str
    targets_head: bool = True
    enhanced: bool = False
    moved_edge: Edge | None = None
    """The existing edge being moved, or None for a new edge."""
    target: str | None = None
    pointer: Point | None = None

    @classmethod
    def from_edge(cls, edge: Edge, by_arrow: bool) -> ArcDrag:
        """Start moving `edge`. A root edge has no head node, so its dependent always moves."""
        if by_arrow or edge.head == ROOT:
            return cls(edge.head, targets_head=False, enhanced=edge.below, moved_edge=edge)
        return cls(edge.dependent, enhanced=edge.below, moved_edge=edge)

    @property
    def moves_arrow(self) -> bool:
        return self.moved_edge is not None and not self.targets_head

    @property
    def ends(self) -> tuple[str, str]:
        """The (head, dependent) IDs. Requires `target`. `ROOT` is always the head."""
        assert self.target is not None
        if self.targets_head or self.target == ROOT:
            return self.target, self.anchor
        return self.anchor, self.target

    def accepts_target(self, node: str) -> bool:
        """Return whether `node` is a valid target. Basic arcs exclude empty nodes."""
        if node == ROOT:
            return not self.moves_arrow
        return node != self.anchor and (self.enhanced or node.isdecimal())

    def is_unchanged(self) -> bool:
        """Return whether the moved edge has its original head and dependent."""
        return self.moved_edge is not None and self.ends == (
            self.moved_edge.head,
            self.moved_edge.dependent,
        )


def to_enhanced_edge(edge: Edge) -> enhanced.Edge:
    """Convert a diagram edge to an enhanced edge of the sentence."""
    return enhanced.Edge(edge.head, edge.dependent, edge.label)


def apply_drag(sentence: Sentence, drag: ArcDrag) -> Sentence:
    """Return `sentence` with `drag` applied. A new enhanced edge needs a label and is excluded.

    Moving an arrowhead gives the edge's head and label to the target. The previous dependent keeps
    its arc, unless the target is its descendant: then it is attached to the target.
    """
    if drag.enhanced:
        assert drag.moved_edge is not None
        head_id, dependent_id = drag.ends
        moved_edge = to_enhanced_edge(drag.moved_edge)
        return graph_edits.change_edge(sentence, moved_edge, head=head_id, dependent=dependent_id)
    head, dependent = map(int, drag.ends)
    if drag.moved_edge is None or drag.targets_head or head == 0:
        return cell_edits.attach(sentence, dependent, head)
    previous_dependent, label = int(drag.moved_edge.dependent), drag.moved_edge.label
    if previous_dependent in tree.get_ancestors(sentence.heads, dependent):
        sentence = cell_edits.attach(sentence, previous_dependent, dependent)
    return cell_edits.attach(sentence, dependent, head, None if label == "_" else label)


def predict_heads(sentence: Sentence, drag: ArcDrag) -> tuple[int | None, ...]:
    """Return the heads after the basic `drag`. This is fast unless the tree needs a repair."""
    head, dependent = map(int, drag.ends)
    heads = sentence.heads
    if head == 0 or drag.moves_arrow or dependent in tree.get_ancestors(heads, head):
        return apply_drag(sentence, drag).heads
    return (*heads[: dependent - 1], head, *heads[dependent:])


def get_manual_heads(sentence: Sentence) -> dict[int, int]:
    """Return the heads that the user set or accepted, by word number."""
    pairs = enumerate(
        zip(sentence.heads, provenance.get_protected_columns(sentence), strict=True), 1
    )
    return {
        word: head
        for word, (head, protected_columns) in pairs
        if head is not None and "head" in protected_columns
    }


def changes_manual_head(sentence: Sentence, drag: ArcDrag) -> bool:
    """Return whether the basic `drag`, or the tree repair that it causes, changes a manual head."""
    heads = predict_heads(sentence, drag)
    return any(heads[word - 1] != head for word, head in get_manual_heads(sentence).items())
