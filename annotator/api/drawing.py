"""`annotator.draw`: a sentence as an image."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotator.drawing.options import EXPORT_OPTIONS
from annotator.operations.draw import DrawOptions, draw_sentence
from annotator.project.corpus import Corpus
from annotator.runtime.paths import StrPath
from annotator.treebank.sentence import Sentence


def draw(
    sentence: Sentence,
    path: StrPath | None = None,
    *,
    rows: Sequence[str] | None = None,
    enhanced: bool = True,
    dark: bool = False,
    force: bool = False,
) -> str:
    """Return `sentence` as SVG. With a `path`, also save it as .svg, .png, .pdf or .tex.

    `rows` are shown under the words, such as ("lemma", "upos", "gloss"). `force` replaces a file
    at `path` that this program did not write.
    """
    rows = EXPORT_OPTIONS.rows if rows is None else tuple(rows)
    drawing = replace(EXPORT_OPTIONS, rows=rows, enhanced=enhanced)
    corpus, options = Corpus.from_sentences([sentence]), DrawOptions(drawing=drawing, is_dark=dark)
    if path is not None:
        draw_sentence(corpus, replace(options, output=Path(path), force=force))
    return draw_sentence(corpus, options).decode()
