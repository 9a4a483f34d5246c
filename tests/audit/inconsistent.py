"""A regular little treebank in which three words are annotated against the rest."""

import itertools

from annotator.treebank.edits import cell_edits
from tests.search.examples import make_sentence

NOUNS, VERBS = ("dog", "cat", "owl", "fox"), ("sees", "likes", "hears")
LABEL_ERROR, HEAD_ERROR, TAG_ERROR = (5, 5), (20, 4), (40, 1)
REPEATED_ERRORS = (2, 4), (15, 4), (33, 4)


def make_treebank():
    sentences = [
        make_sentence(
            f"the/DET/2/det {subject}/NOUN/3/nsubj {verb}/VERB/0/root a/DET/5/det "
            f"{thing}/NOUN/3/obj/Number=Sing ./PUNCT/3/punct",
            f"s{number}",
        )
        for number, (subject, verb, thing) in enumerate(itertools.product(NOUNS, VERBS, NOUNS))
    ]
    errors = {
        LABEL_ERROR: ("deprel", "xcomp"),
        HEAD_ERROR: ("head", "3"),
        TAG_ERROR: ("upos", "PRON"),
    }
    for (index, word), (column, value) in errors.items():
        sentences[index] = cell_edits.set_cell(sentences[index], word, column, value)
    return sentences


def make_repetitive_treebank():
    """Return `make_treebank()` with one more error, made in each of `REPEATED_ERRORS`."""
    sentences = make_treebank()
    for index, word in REPEATED_ERRORS:
        sentences[index] = cell_edits.set_cell(sentences[index], word, "deprel", "amod")
    return sentences
