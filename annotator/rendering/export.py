"""PNG and PDF output. Neither requires a display."""

import math
import sys
from functools import cache

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QSizeF
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPageSize, QPainter, QPdfWriter

from annotator.drawing.options import EXPORT_OPTIONS, DrawingOptions
from annotator.drawing.overlay import EMPTY_OVERLAY
from annotator.drawing.scene import Scene, build_scene
from annotator.drawing.shapes import Box
from annotator.drawing.theme import LIGHT, Theme
from annotator.rendering.painting import measure_text, paint_shapes
from annotator.treebank.sentence import Sentence

# Windows always has a desktop, and Qt's offscreen platform finds no fonts there.
_PLATFORM = "windows" if sys.platform == "win32" else "offscreen"
_SCREEN_DPI = 96
_IMAGE_SCALE = 3.0  # 288 dots an inch, enough for print.
_MAX_PIXELS = 50_000_000
_MAX_IMAGE_SIDE = 32_000  # Qt paints no further than 32,767 pixels.
_MAX_PAGE_SIDE = 14_400  # In points. PDF viewers reject larger pages.


def render_image(
    sentence: Sentence, options: DrawingOptions = EXPORT_OPTIONS, theme: Theme = LIGHT
) -> QImage:
    """Return `sentence` at 288 dpi, or less if that exceeds the image size limits."""
    scene = _build_scene(sentence, options, theme)
    width, height = scene.bounds.width, scene.bounds.height
    scale = min(
        _IMAGE_SCALE,
        _MAX_IMAGE_SIDE / max(width, height),
        math.sqrt(_MAX_PIXELS / (width * height)),
    )
    # An alpha channel disables subpixel antialiasing, which is specific to one screen.
    pixel_format = QImage.Format.Format_ARGB32_Premultiplied
    image = QImage(math.ceil(width * scale), math.ceil(height * scale), pixel_format)
    image.fill(QColor(scene.background))
    with QPainter(image) as painter:
        _paint_scene(painter, scene, scale)
    dots_per_metre = round(_SCREEN_DPI * scale / 0.0254)
    image.setDotsPerMeterX(dots_per_metre)
    image.setDotsPerMeterY(dots_per_metre)
    return image


def render_png(
    sentence: Sentence, options: DrawingOptions = EXPORT_OPTIONS, theme: Theme = LIGHT
) -> bytes:
    image, buffer = render_image(sentence, options, theme), QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stubs ask for bytes.
    return bytes(buffer.data().data())


def render_pdf(
    sentence: Sentence, options: DrawingOptions = EXPORT_OPTIONS, theme: Theme = LIGHT
) -> bytes:
    """Return a one-page PDF of the diagram's size, with embedded fonts and selectable text."""
    scene = _build_scene(sentence, options, theme)
    width, height = scene.bounds.width, scene.bounds.height
    scale = min(72 / _SCREEN_DPI, _MAX_PAGE_SIDE / max(width, height))
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(sentence.text)
    writer.setResolution(72)
    size = QSizeF(width * scale, height * scale)
    match_policy = QPageSize.SizeMatchPolicy.ExactMatch
    writer.setPageSize(QPageSize(size, QPageSize.Unit.Point, "", match_policy))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        _paint_scene(painter, scene, scale)
    return bytes(buffer.data().data())


def _build_scene(sentence: Sentence, options: DrawingOptions, theme: Theme) -> Scene:
    _create_application()
    return build_scene(sentence, EMPTY_OVERLAY, options, theme, measure_text)


@cache
def _create_application() -> object:
    """Return the application object that Qt fonts require. The cache keeps it alive."""
    return QGuiApplication.instance() or QGuiApplication(["annotator", "-platform", _PLATFORM])


def _paint_scene(painter: QPainter, scene: Scene, scale: float) -> None:
    painter.scale(scale, scale)
    painter.translate(-scene.bounds.left, -scene.bounds.top)
    paint_shapes(painter, [Box(scene.bounds.add_margins(2, 2), 0, scene.background), *scene.shapes])
