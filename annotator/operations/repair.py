"""Repairs that apply to every sentence of a treebank. Each maps a sentence to a sentence."""

from collections.abc import Callable, Iterable
from functools import partial

from annotator.lexicon.edits import fill_field
from annotator.lexicon.lexicon import Lexicon
from annotator.treebank import provenance
from annotator.treebank.edits.multiword_recovery import (
    Multiword,
    add_missing_multiwords,
    list_multiwords,
)
from annotator.treebank.errors import EditRefused
from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.sentence import Sentence

type Repair = Callable[[Sentence], Sentence]


def apply_repair(repair: Repair, sentence: Sentence) -> Sentence:
    """Return the repaired sentence, or `sentence` itself if `repair` does not apply to it."""
    try:
        repaired = repair(sentence)
    except EditRefused:
        return sentence
    return sentence if repaired == sentence or has_conflict(sentence) else repaired


def create_multiword_repair(known: Iterable[Multiword]) -> Repair:
    """`known` holds the results of `list_manual_multiwords`."""
    return partial(add_missing_multiwords, known=frozenset(known))


def list_manual_multiwords(sentence: Sentence) -> list[Multiword]:
    return [] if provenance.get_status(sentence) == provenance.PARSED else list_multiwords(sentence)


def create_fill_repair(field: str, lexicon: Lexicon) -> Repair:
    return partial(fill_field, field=field, lexicon=lexicon)
