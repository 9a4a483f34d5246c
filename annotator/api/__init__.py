"""The Python API, which `annotator` re-exports. Each function calls one operation."""

from annotator.treebank.sentence import Sentence
lazy from annotator.drawing.model_builder import get_drawing_error
lazy from annotator.drawing.svg import render_svg

__all__ = ["Sentence"]


def _render_notebook_svg(sentence: Sentence) -> str | None:
    """Return the tree as SVG, or None, which makes Jupyter show text, if it cannot be drawn."""
    return None if get_drawing_error(sentence) else render_svg(sentence)


# Jupyter calls this method. It is set here because `treebank` must not import `drawing`.
Sentence._repr_svg_ = _render_notebook_svg  # type: ignore[attr-defined]
