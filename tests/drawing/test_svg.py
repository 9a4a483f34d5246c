import re
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

from annotator.drawing.overlay import EMPTY_OVERLAY, Overlay
from annotator.drawing.svg import render_svg
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from tests.drawing.trees import HEBREW, MARKED_UP, MARKUP, NON_PROJECTIVE, WHALES, mark_as_predicted


def get_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall("{*}text")]


def test_markup_stays_text_in_words_tags_and_labels():
    found = get_texts(render_svg(MARKED_UP))
    assert all(found.count(text) == 3 for text in MARKUP)


def test_characters_that_xml_forbids_are_replaced():
    sentence = Sentence("1\ta\x01b\u2028c\t_\t_\t_\t_\t0\troot\t_\t_\n")
    assert "a\ufffdb\ufffdc" in get_texts(render_svg(sentence))


def test_a_bracket_in_hebrew_is_set_right_to_left():
    assert "\u200f(\u200f" in get_texts(render_svg(HEBREW))


def test_a_comparison_has_a_legend():
    overlay = Overlay(compared=(("<Ben>", cell_edits.attach(WHALES, 5, 3)),), name="Ann")
    assert {"Ann", "<Ben>"} <= set(get_texts(render_svg(WHALES, overlay)))


def test_states_differ_without_colour():
    def get_last_arc_style(sentence, overlay=EMPTY_OVERLAY):
        paths = re.findall(r'<path d="[^"]*Q[^"]*"([^>]*)>', render_svg(sentence, overlay))
        return re.sub("#[0-9a-f]{6}", "", "".join(paths[3:]))

    parsed = mark_as_predicted(WHALES)
    styles = [
        get_last_arc_style(WHALES),
        get_last_arc_style(parsed),
        get_last_arc_style(parsed, Overlay(confidence={5: 0.2})),
        get_last_arc_style(provenance.pin(parsed, 5)),
        get_last_arc_style(NON_PROJECTIVE),
    ]
    assert all(one and other and one != other for one, other in combinations(styles, 2))


def test_svg_and_tikz_load_no_qt():
    code = "import sys, annotator.cli.draw; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
