"""Serialize sentences as CoNLL-U."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from annotator.runtime.atomic import open_atomic
from annotator.treebank.columns import Layout
from annotator.treebank.provenance import generator
from annotator.treebank.sentence import Sentence


def serialize(sentences: Iterable[Sentence]) -> str:
    """Return the text of a file that contains `sentences`."""
    return "".join(iter_serialized(unify_layout(sentences)))


def unify_layout(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Return `sentences` in one layout, as a file requires: the union of their columns."""
    sentences = list(sentences)
    layouts = dict.fromkeys(sentence.layout for sentence in sentences)
    if len(layouts) < 2 or all(layout.is_plain for layout in layouts):
        return sentences
    declared = [layout for layout in layouts if layout.header]
    common_layout = declared[0].with_columns(name for layout in declared for name in layout.names)
    for sentence in sentences:
        if not sentence.layout.header:
            common_layout = common_layout.widen_for_rows(sentence.rows)
    return [sentence.with_layout(common_layout) for sentence in sentences]


def iter_serialized(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Yield the text of each of `sentences`, in bounded memory unless they have a generator."""
    current: Layout | None = None
    remaining = iter(sentences)
    sentences = first = list(islice(remaining, 1))
    if first and generator.has_consumed_header(first[0]):
        sentences = generator.omit_implied_marks([*first, *remaining])
    for sentence in chain(sentences, remaining):
        if current is not None and current.header:
            sentence = sentence.with_layout(current)
        layout = sentence.layout
        repeated = current is not None and layout.header == current.header
        yield sentence.source[len(layout.header) :] if repeated else sentence.source
        # Further down a plain file, a header of the ten usual columns is a mere comment.
        current = layout if current is None or current.header or not layout.is_plain else current


def write_file(path: str | os.PathLike[str], sentences: Iterable[Sentence]) -> None:
    with open_atomic(path) as stream:
        stream.writelines(chunk.encode() for chunk in iter_serialized(unify_layout(sentences)))
