"""The diagram: text overlaps, keystrokes per label, 60-word sentences and frame times.

python -m benchmarks.diagram [overlaps] [keys] [long] [speed]
"""

import gc
import os
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import cache, partial

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QFontMetricsF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from annotator.drawing.layout import compute_layout
from annotator.drawing.model_builder import build_diagram_model
from annotator.drawing.options import EXPORT_OPTIONS, SCREEN_OPTIONS, LayoutStyle
from annotator.drawing.overlay import EMPTY_OVERLAY
from annotator.drawing.shapes import Rect, Text
from annotator.drawing.styling import draw_diagram
from annotator.drawing.text import WORD_FONT, estimate_width
from annotator.drawing.theme import LIGHT
from annotator.editor.document.document import Document
from annotator.formats.conllu.reader import read_file
from annotator.gui.app import build_window
from annotator.gui.diagram.choices import QUICK_KEYS
from annotator.gui.diagram.picker_requests import RequestFactory
from annotator.gui.diagram.plugin import get_diagram_editor
from annotator.gui.diagram.sentence_text import SentenceText
from annotator.rendering.painting import get_qt_font, measure_text
from benchmarks.common import (
    DATA,
    compute_percentile,
    describe_hardware,
    get_treebank_path,
    print_table,
)

# A maximized window on a 1366x768 screen, without the title bar and the task bar.
WINDOW_SIZE = (1366, 706)
LEFT = Qt.MouseButton.LeftButton
OVERLAP_SAMPLE_SIZE = 200


@cache
def get_glyph_box(text, font):
    box = QFontMetricsF(get_qt_font(font)).tightBoundingRect(text)
    half = measure_text(text, font) / 2
    return min(box.left() - half, -half), box.top(), half, box.bottom()


def get_glyph_rect(text: Text) -> Rect:
    """Return the bounds of the glyphs from the font, independent of the layout's boxes."""
    left, top, right, bottom = get_glyph_box(text.text, text.font)
    return Rect(text.x + left, text.baseline + top, text.x + right, text.baseline + bottom)


def count_overlaps(rects) -> int:
    found, open_rects = 0, []
    for rect in sorted(rects):
        open_rects = [other for other in open_rects if other.right > rect.left]
        found += sum(rect.overlaps(other) for other in open_rects)
        open_rects.append(rect)
    return found


def benchmark_overlaps() -> None:
    screen_options = replace(SCREEN_OPTIONS, rows=(*SCREEN_OPTIONS.rows, "lemma", "xpos", "feats"))
    variants = {
        style.value: (replace(screen_options, layout=style), measure_text) for style in LayoutStyle
    }
    variants["SVG"] = (EXPORT_OPTIONS, estimate_width)
    rows = []
    for path in sorted(
        [*(DATA / "ud").glob("*.conllu"), *(DATA / "unseen").glob("*_*r*-test.conllu")]
    ):
        sentences, counts = read_file(path).sentences[:OVERLAP_SAMPLE_SIZE], Counter()
        for sentence in sentences:
            for name, (options, measure) in variants.items():
                model = build_diagram_model(sentence, EMPTY_OVERLAY, options)
                shapes = draw_diagram(compute_layout(model, measure, options.layout), LIGHT)
                texts = [shape for shape in shapes if isinstance(shape, Text)]
                counts[name] += count_overlaps(map(get_glyph_rect, texts))
        rows.append((path.stem, len(sentences), *(counts[name] for name in variants)))
    print_table(("overlaps", "sentences", *variants), rows)


def open_window(sentences):
    window = build_window()
    gc.freeze()  # As the application does once it has started.
    window.state.set_document(Document.create_untitled(sentences, is_modified=False))
    window.resize(*WINDOW_SIZE)
    window.show()
    QTest.qWait(3000)  # The window counts the treebank's labels in the background.
    return window


def benchmark_keys() -> None:
    """Count the labels that need 3 keys without a parser: L, one letter and a quick key."""
    rows = []
    for name in ("en_ewt-ud-test", "wo_wtb-ud-test", "la_perseus-ud-test"):
        sentences = read_file(get_treebank_path(name)).sentences
        window = open_window(sentences)
        request = RequestFactory(
            window.state, get_diagram_editor(window).cell_values
        ).create_label_request("1")
        labels = Counter(word.deprel for sentence in sentences for word in sentence.words)
        missed = [
            label
            for label in labels
            if label not in [c.value for c in request.get_choices(label[0])[: len(QUICK_KEYS)]]
        ]
        percentage = 100 - 100 * sum(labels[label] for label in missed) / labels.total()
        rows.append(
            (name, len(labels) - len(missed), len(labels), f"{percentage:.2f}%", ", ".join(missed))
        )
        window.closed.emit()
        window.hide()
    print_table(("file", "labels within 3 keys", "labels", "of the words", "need 4"), rows)


def measure_frames(steps) -> list[float]:
    """Return the CPU milliseconds of each step, including the painting that it causes."""
    times = []
    for step in steps:
        start = time.thread_time()
        step()
        QApplication.processEvents()
        times.append(1000 * (time.thread_time() - start))
    return times


def get_text_point(window, word: int) -> QPoint:
    """Return the center of `word` in the sentence text, relative to the diagram's viewport."""
    text = window.services.require(SentenceText)
    point = QPointF(*text.get_word_rects(word)[0].center).toPoint()
    return get_diagram_editor(window).viewport().mapFromGlobal(text.viewport().mapToGlobal(point))


def benchmark_long() -> None:
    """Check the EWT sentences of 55 to 65 words: what is visible, and what one drag can reach."""
    sentences = read_file(get_treebank_path("en_ewt-ud-train")).sentences
    sentences = [sentence for sentence in sentences if 55 <= len(sentence.words) <= 65]
    window = open_window(sentences)
    editor, text = get_diagram_editor(window), window.services.require(SentenceText)
    rows = []
    for name in ("default", "Fit Whole Sentence"):
        reachable_count, complete_count, zooms = 0, 0, []
        for index, sentence in enumerate(sentences):
            window.state.go_to(index)
            QTest.qWait(30)
            words = range(1, len(sentence.words) + 1)
            points = (QPointF(get_text_point(window, word)) for word in words)
            is_hit = list(map(editor.find_text_word, points)) == list(map(str, words))
            reachable_count += is_hit and not text.verticalScrollBar().maximum()
            complete_count += all(editor.is_node_visible(str(word)) for word in words)
            zooms.append(editor.zoom)
        sizes = (
            f"{WORD_FONT.size * compute_percentile(zooms, percent):.1f}" for percent in (50, 0)
        )
        rows.append((name, len(sentences), reachable_count, complete_count, *sizes))
        editor.toggle_fit()
    headings = ("all words in the text", "all words in the diagram", "median px", "smallest px")
    print_table(("view", "sentences", *headings), rows)
    window.closed.emit()
    window.hide()


def measure_drag(editor, points, before_move=lambda: None) -> list[float]:
    """Return the frame times of a drag from the third word through `points`."""
    viewport, start = editor.viewport(), editor.get_word_point(3)
    QTest.mousePress(viewport, LEFT, pos=start)
    QTest.mouseMove(viewport, start + QPoint(30, 0))
    assert editor.drag is not None

    def move_to(point):
        before_move()
        QTest.mouseMove(viewport, point)

    times = measure_frames(partial(move_to, point) for point in points)
    QTest.keyClick(editor, Qt.Key.Key_Escape)
    QTest.mouseRelease(viewport, LEFT, pos=start)
    return times


def get_visible_points(editor) -> list[QPoint]:
    """Return 200 points, each on another word, because a move within a word repaints nothing."""
    area = editor.viewport().rect().adjusted(50, 50, -50, -50)
    points = list(filter(area.contains, map(editor.get_word_point, editor.diagram.nodes)))
    return (points * 200)[:200]


def benchmark_speed() -> None:
    sentences = read_file(get_treebank_path("en_ewt-ud-train")).sentences
    longest = max(sentences, key=lambda sentence: len(sentence.words))
    window = open_window([longest, *sentences[:100]])
    editor, results = get_diagram_editor(window), {}
    for style in reversed(LayoutStyle):
        window.trigger_action(f"diagram.layout_{style}")
        window.state.select_words(3)
        QTest.qWait(100)
        results[f"{style}: drag"] = measure_drag(editor, get_visible_points(editor))
        points = [get_text_point(window, word) for word in range(1, len(longest.words) + 1)]
        results[f"{style}: drag over the text"] = measure_drag(editor, points)
        is_horizontal = style is LayoutStyle.ONE_LINE
        bar = editor.horizontalScrollBar() if is_horizontal else editor.verticalScrollBar()
        results[f"{style}: drag while scrolling"] = measure_drag(
            editor,
            [editor.viewport().rect().center()] * min(200, bar.maximum() // 20),
            lambda bar=bar: bar.setValue(bar.value() + 20),
        )
        editor.toggle_fit()
        QTest.qWait(100)
        results[f"{style}: drag with all words in view"] = measure_drag(
            editor, get_visible_points(editor)
        )
        editor.toggle_fit()
    results["next sentence (whole window)"] = measure_frames(
        partial(window.state.go_to, index) for index in range(1, 101)
    )
    print(f"{len(longest.words)} words, {window.width()}x{window.height()}, {describe_hardware()}")
    print_table(
        ("ms a frame", "median", "95th percentile", "worst"),
        [
            (name, *(f"{compute_percentile(t, p):.1f}" for p in (50, 95, 100)))
            for name, t in results.items()
        ],
    )
    window.closed.emit()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["ANNOTATOR_HOME"] = home
        application = QApplication([])
        application.setStyle("Fusion")
        for benchmark in (benchmark_overlaps, benchmark_keys, benchmark_long, benchmark_speed):
            if benchmark.__name__.removeprefix("benchmark_") in sys.argv or len(sys.argv) == 1:
                benchmark()
