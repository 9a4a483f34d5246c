import re

import pytest
from PySide6.QtGui import QImage

from annotator.drawing.text import WORD_FONT
from annotator.drawing.theme import DARK
from annotator.rendering.export import render_image
from annotator.rendering.formats import render_sentence
from annotator.rendering.painting import measure_text
from annotator.runtime.errors import InputError
from annotator.treebank.sentence import Sentence
from tests.drawing.trees import WHALES

pytestmark = pytest.mark.usefixtures("qapp")


def test_a_png_has_print_resolution_and_theme_colors():
    image = QImage.fromData(render_sentence(WHALES, "png", theme=DARK))
    assert round(image.dotsPerMeterX() * 0.0254) == 288
    middle = {image.pixelColor(x, image.height() // 2).name() for x in range(image.width())}
    assert {DARK.background, DARK.arc} <= middle


def test_a_pdf_is_one_page_of_the_trees_size_with_embedded_fonts():
    pdf = render_sentence(WHALES, "pdf")
    [(width, height)] = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    image = render_image(WHALES)
    assert float(width) / float(height) == pytest.approx(image.width() / image.height(), rel=0.02)
    assert b"/FontFile" in pdf


def test_a_very_long_sentence_is_scaled_to_what_qt_can_paint():
    image = render_image(Sentence.from_forms(["internationalization"] * 200))
    assert 30_000 < image.width() < 32_767


def test_text_is_measured_as_shaped_and_never_as_markup():
    assert measure_text("<b>", WORD_FONT) > measure_text("b", WORD_FONT)
    assert measure_text("e\u0301", WORD_FONT) == pytest.approx(measure_text("é", WORD_FONT), abs=1)


def test_an_unreadable_sentence_raises_an_input_error():
    with pytest.raises(InputError, match="cannot be drawn"):
        render_sentence(Sentence("1\tbroken\n"), "svg")
