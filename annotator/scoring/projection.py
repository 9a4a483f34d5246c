"""Projection of another annotation onto our tokenization, for display and adjudication."""

from collections.abc import Sequence

from annotator.scoring.comparison import Comparison
from annotator.scoring.options import ScoringOptions
from annotator.scoring.word_table import MISSING, ROOT
from annotator.treebank import provenance
from annotator.treebank.sentence import Row, Sentence


def project_annotation(
    ours: Sequence[Sentence], theirs: Sequence[Sentence], keep_their_forms: bool = False
) -> list[Sentence]:
    """Return `ours` with the tags, arcs and MISC of `theirs`, and without comments or pins.

    An unaligned word is left empty, as is an arc whose head is unaligned or in another sentence.
    With `keep_their_forms`, a retyped word has their spelling.
    """
    comparison = Comparison(ours, theirs)
    table = comparison.gold
    is_retyped = keep_their_forms and table.characters != comparison.system.characters
    words = [Row(row.id, row.form) for sentence in ours for row in sentence.words]
    their_words = [row for sentence in theirs for row in sentence.words]
    heads = comparison.system_to_gold[comparison.system.heads].tolist()
    sentence_indices = table.sentence_indices.tolist()
    for index, their_index in zip(
        comparison.gold_indices.tolist(), comparison.system_indices.tolist(), strict=True
    ):
        row, head = provenance.remove_word_marks(their_words[their_index]), heads[their_index]
        if head == ROOT:
            arc = "0", row.deprel
        elif head != MISSING and sentence_indices[head] == sentence_indices[index]:
            arc = words[head].id, row.deprel
        else:
            arc = "_", "_"
        form = row.form if is_retyped else words[index].form
        words[index] = Row(words[index].id, form, *row[2:6], *arc, "_", row.misc)
    bounds = table.first_word.tolist()
    return [
        sentence.with_words(words[bounds[index] : bounds[index + 1]]).with_comments(())
        for index, sentence in enumerate(ours)
    ]


def mask_ignored_differences(ours: Sentence, theirs: Sentence, options: ScoringOptions) -> Sentence:
    """Return the projected `theirs` without the differences from `ours` that `options` ignore."""
    words = []
    for our_word, word in zip(ours.words, theirs.words, strict=True):
        if not options.is_scored(our_word.form, our_word.upos):
            word = our_word
        elif options.normalize_label(our_word.deprel) == options.normalize_label(word.deprel):
            word = word._replace(deprel=our_word.deprel)
        words.append(word)
    return theirs.with_words(words)
