"""SVG output. It does not import Qt."""

from html import escape

from annotator.drawing.options import SCREEN_OPTIONS, DrawingOptions
from annotator.drawing.overlay import EMPTY_OVERLAY, Overlay
from annotator.drawing.scene import build_scene
from annotator.drawing.shapes import Box, Line, Shape, Text, iter_path_segments
from annotator.drawing.text import estimate_width, replace_unprintable
from annotator.drawing.theme import LIGHT, Theme
from annotator.treebank.sentence import Sentence

_FONT_FAMILIES = "'Noto Sans', 'Segoe UI', 'Helvetica Neue', Arial, sans-serif"


def render_svg(
    sentence: Sentence,
    overlay: Overlay = EMPTY_OVERLAY,
    options: DrawingOptions = SCREEN_OPTIONS,
    theme: Theme = LIGHT,
) -> str:
    """Return an `<svg>` element without ids, styles or scripts, safe to inline in HTML."""
    scene = build_scene(sentence, overlay, options, theme, estimate_width)
    bounds = scene.bounds
    view = _format_numbers(bounds.left, bounds.top, bounds.width, bounds.height)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="{view}" '
            f'width="{bounds.width:.0f}" height="{bounds.height:.0f}" '
            f'font-family="{_FONT_FAMILIES}" '
            'text-anchor="middle" stroke-linecap="round" stroke-linejoin="round">',
            f"<title>{escape(replace_unprintable(sentence.text))}</title>",
            *map(_format_element, [Box(bounds, 0, scene.background), *scene.shapes]),
            "</svg>\n",
        ]
    )


def _format_element(shape: Shape) -> str:
    match shape:
        case Line():
            steps = "".join(
                f"Q{_format_numbers(*control, *end)}" if control else f"L{_format_numbers(*end)}"
                for control, end in iter_path_segments(shape)
            )
            dashes = f' stroke-dasharray="{_format_numbers(*shape.dashes)}"' if shape.dashes else ""
            return (
                f'<path d="M{_format_numbers(*shape.points[0])}{steps}" stroke="{shape.color}" '
                f'stroke-width="{shape.width:g}" '
                f'fill="{shape.color if shape.filled else "none"}"{dashes}/>'
            )
        case Box(rect, radius, fill, outline):
            return (
                f'<rect x="{rect.left:.1f}" y="{rect.top:.1f}" width="{rect.width:.1f}" '
                f'height="{rect.height:.1f}" rx="{radius:g}" fill="{fill or "none"}" '
                f'stroke="{outline or "none"}"/>'
            )
        case Text(x, baseline, text, font, color):
            style = ' font-style="italic"' if font.italic else ""
            return (
                f'<text x="{x:.1f}" y="{baseline:.1f}" font-size="{font.size}" '
                f'fill="{color}"{style}>{escape(text)}</text>'
            )


def _format_numbers(*values: float) -> str:
    return " ".join(f"{value:.1f}".removesuffix(".0") for value in values)
