"""Render one sentence of a corpus as an image."""

from dataclasses import dataclass
from pathlib import Path

from annotator.drawing.options import EXPORT_OPTIONS, DrawingOptions
from annotator.drawing.rows import validate_row_names
from annotator.drawing.theme import DARK, LIGHT
from annotator.project.corpus import Corpus
from annotator.project.outputs import OutputTransaction
from annotator.rendering.formats import get_image_format, render_sentence
from annotator.runtime.errors import InputError
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class DrawOptions:
    sent_id: str | None = None
    """An id, or else a sentence number from 1. None requires a corpus of one sentence."""
    output: Path | None = None
    image_format: str | None = None
    """None selects the format by the suffix of `output`, and SVG without an output."""
    drawing: DrawingOptions = EXPORT_OPTIONS
    is_dark: bool = False
    force: bool = False


def draw_sentence(corpus: Corpus, options: DrawOptions) -> bytes:
    """Return the image, and write it to `options.output` if that is set."""
    output = options.output
    image_format = options.image_format or (get_image_format(output) if output else "svg")
    sentence = _find_sentence(corpus, options.sent_id)
    validate_row_names(options.drawing.rows, sentence)
    theme = DARK if options.is_dark else LIGHT
    image = render_sentence(sentence, image_format, options.drawing, theme)
    if output:
        with OutputTransaction("draw", corpus.paths, options.force) as outputs:
            outputs.write_bytes(output, image)
    return image


def _find_sentence(corpus: Corpus, sent_id: str | None) -> Sentence:
    """Return the requested sentence. The other sentences may be unreadable."""
    sentences, path = corpus.sentences, next(iter(corpus.paths), None)
    if not sentences:
        raise InputError("there is no sentence to draw", path)
    if sent_id is None and len(sentences) > 1:
        raise InputError(f"choose one of its {len(sentences):,} sentences with --id", path)
    index = next((i for i, each in enumerate(sentences) if sent_id in (None, each.sent_id)), None)
    if index is None:
        if not (sent_id and sent_id.isdecimal() and 1 <= int(sent_id) <= len(sentences)):
            raise InputError(f"no sentence has the id {sent_id!r}", path)
        index = int(sent_id) - 1
    file, local_index = corpus.locate_sentence(index)
    if error := file.get_syntax_error(local_index):
        raise error
    return sentences[index]
