"""Image formats by file suffix. Qt is imported only for PNG and PDF."""

from pathlib import Path

from annotator.drawing.model_builder import get_drawing_error
from annotator.drawing.options import EXPORT_OPTIONS, DrawingOptions
from annotator.drawing.svg import render_svg
from annotator.drawing.theme import LIGHT, Theme
from annotator.drawing.tikz import render_tikz
from annotator.runtime.errors import InputError
from annotator.treebank.sentence import Sentence
lazy from annotator.rendering.export import render_pdf, render_png

IMAGE_FORMATS = {
    "svg": "SVG picture",
    "pdf": "PDF",
    "png": "PNG picture",
    "tex": "LaTeX for tikz-dependency",
}


def get_image_format(path: str | Path) -> str:
    """Return the key of `IMAGE_FORMATS` that matches the suffix of `path`."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in IMAGE_FORMATS:
        raise InputError("a picture's name must end in .svg, .pdf, .png or .tex", str(path))
    return suffix


def render_sentence(
    sentence: Sentence,
    image_format: str,
    options: DrawingOptions = EXPORT_OPTIONS,
    theme: Theme = LIGHT,
) -> bytes:
    """Return the file contents for `sentence` in `image_format`, a key of `IMAGE_FORMATS`."""
    if error_message := get_drawing_error(sentence):
        raise InputError(error_message)
    if image_format == "svg":
        return render_svg(sentence, options=options, theme=theme).encode()
    if image_format == "tex":
        return render_tikz(sentence, options).encode()

    return (render_png if image_format == "png" else render_pdf)(sentence, options, theme)
