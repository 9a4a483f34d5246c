"""The parser's input for a sentence, and its confidence in that sentence's arcs."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from annotator.treebank import provenance
from annotator.treebank.enhanced import get_base_relation
from annotator.treebank.sentence import Row, Sentence
lazy from annotator.parser.analysis import Analysis

ARC_COLUMNS = frozenset(("head", "deprel"))
_GLOSS_KEYS = ("Gloss=", "MGloss=", "MSeg=")


class ExpectedErrors(NamedTuple):
    """The expected number of wrong arcs in a sentence, and their fraction of its words."""

    error_count: float
    fraction: float


def build_parser_input(sentence: Sentence) -> Sentence:
    """Return `sentence`, or only its words if the parser may not modify it."""
    is_open = provenance.can_parser_modify(sentence, is_user_initiated=True)
    return sentence if is_open else provenance.clear_annotation(sentence)


def get_input_key(parser_input: Sentence) -> Hashable:
    """Return a key that is equal for inputs with the same words, glosses and protected cells."""
    protected = tuple(tuple(c.items()) for c in provenance.get_protected_cells(parser_input))
    glosses = tuple(
        (word.id, item)
        for word in map(provenance.remove_predicted_items, parser_input.words)
        for item in word.misc.split("|")
        if item.startswith(_GLOSS_KEYS)
    )
    return parser_input.forms, protected, glosses


def is_same_arc(word: Row, cells: Mapping[str, str]) -> bool:
    """Return whether `word` has the head and the universal relation of `cells`."""
    is_same_relation = get_base_relation(word.deprel) == get_base_relation(cells["deprel"])
    return word.head == cells["head"] and is_same_relation


def compute_arc_confidence(sentence: Sentence, analysis: Analysis) -> dict[int, float]:
    """Return the probability that each unprotected arc is correct, by word.

    The arcs may come from an older model or another parser. For a word without a head, the result
    is the confidence in the arc that `analysis` proposes.
    """
    confidence = {}
    protected = provenance.get_protected_columns(sentence)
    rows = zip(sentence.words, sentence.heads, protected, analysis.cells, strict=False)
    for index, (word, head, columns, cells) in enumerate(rows):
        if columns >= ARC_COLUMNS:
            continue
        if head is None or is_same_arc(word, cells):
            probability = analysis.confidence[index]
        else:
            probability = analysis.head_probabilities[index, head]
            if word.head == cells["head"]:
                relation = get_base_relation(word.deprel)
                labels = zip(analysis.labels, analysis.label_probabilities[index], strict=True)
                probability *= sum(p for label, p in labels if get_base_relation(label) == relation)
        confidence[index + 1] = float(probability)
    return confidence


def estimate_errors(sentence: Sentence, analysis: Analysis) -> ExpectedErrors:
    confidence = compute_arc_confidence(sentence, analysis)
    error_count = len(confidence) - sum(confidence.values())
    return ExpectedErrors(error_count, error_count / len(sentence.words))
