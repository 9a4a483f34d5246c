"""Write the text of each sentence on one line, with a blank line between paragraphs."""

from collections.abc import Iterator, Sequence

from annotator.treebank import fields
from annotator.treebank.sentence import Sentence

_BOUNDARY_KEYS = {"newdoc", "newdoc id", "newpar", "newpar id"}


def write_sentences(sentences: Sequence[Sentence]) -> Iterator[str]:
    for index, sentence in enumerate(sentences):
        if index and not _BOUNDARY_KEYS.isdisjoint(map(fields.get_key, sentence.comments)):
            yield "\n"
        yield sentence.text + "\n"
