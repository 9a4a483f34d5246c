"""Captions under the diagram: the effect of a drag, or the path between two words."""

from itertools import pairwise

from annotator.drawing.model import ROOT
from annotator.drawing.text import isolate_direction, replace_unprintable, truncate_text
from annotator.gui.diagram.arc_drag import ArcDrag
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence


def format_drag_caption(
    sentence: Sentence, drag: ArcDrag, heads: tuple[int | None, ...], causes: tuple[int, ...]
) -> str:
    """Describe `drag`. `heads` are those after the drop; `causes` cross the new arc."""
    if drag.target is None:
        if drag.anchor == ROOT:
            return "Choose the new root · Esc cancels"
        role = "head" if drag.targets_head else "dependent"
        kind = "an enhanced" if drag.enhanced else "the" if drag.targets_head else "a"
        return f"Choose {kind} {role} of {_quote_form(sentence, drag.anchor)} · Esc cancels"
    head, dependent = drag.ends
    parts = [_describe_attachment(sentence, dependent, head)]
    parts += (
        _describe_attachment(sentence, word, new)
        for word, (old, new) in enumerate(zip(sentence.heads, heads, strict=True), 1)
        if old != new and str(word) != dependent
    )
    if causes:
        more = " and others" if len(causes) > 1 else ""
        parts.append(f"non-projective because of {_quote_form(sentence, causes[0])}{more}")
    return " · ".join(parts)


def format_path_caption(sentence: Sentence, path: list[int]) -> str:
    """Format `path` with each arrow pointing from a head to its dependent."""
    if not path:
        return "No path joins these words"
    words = sentence.words
    text = f"Path: {_quote_form(sentence, path[0])}"
    for before, after in pairwise(path):
        if words[before - 1].head == str(after):
            text += f" ←{words[before - 1].deprel}– {_quote_form(sentence, after)}"
        else:
            text += f" –{words[after - 1].deprel}→ {_quote_form(sentence, after)}"
    return replace_unprintable(text)


def _describe_attachment(sentence: Sentence, node: int | str, head: int | str | None) -> str:
    if head is None:
        return f"{_quote_form(sentence, node)} loses its head"
    if str(head) == ROOT:
        return f"{_quote_form(sentence, node)} becomes the root"
    return f"{_quote_form(sentence, node)} goes under {_quote_form(sentence, head)}"


def _quote_form(sentence: Sentence, node: int | str) -> str:
    form = truncate_text(cell_edits.get_row(sentence, node).form, 20)
    return f"“{isolate_direction(replace_unprintable(form))}”"
