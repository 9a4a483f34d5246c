"""Corrections per 100 words with and without re-parsing, and the calibration of the confidence.

    python -m benchmarks.corrections GOLD.conllu [MODEL]

A simulated annotator fixes head and label of the leftmost wrong word, the parser re-parses the
sentence around the pins, and so on until the tree is gold. Subtypes are ignored. Both the static
parse and the re-parsed ones use the window's beam.
"""

import sys
from collections.abc import Sequence

import numpy as np

from annotator.formats.conllu.reader import read_file
from annotator.parser.model.parser import Parser
from annotator.parser.vocabulary import get_base_relation
from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence
from benchmarks.common import print_table


def find_wrong_words(gold: Sentence, cells: Sequence[dict[str, str]]) -> list[int]:
    """The words, from 1, whose head or relation in `cells` is not gold's."""
    return [
        number
        for number, (word, ours) in enumerate(zip(gold.words, cells, strict=True), 1)
        if ours["head"] != word.head
        or get_base_relation(ours["deprel"]) != get_base_relation(word.deprel)
    ]


def simulate_corrections(parser: Parser, gold: Sequence[Sentence]) -> tuple[int, int]:
    """The corrections that the static parse needs, and those needed with re-parsing."""
    # In a sentence without a status, the cells that are filled are the pins.
    unfinished = [(sentence, provenance.clear_annotation(sentence)) for sentence in gold]
    static, corrections = None, 0
    while unfinished:
        analyses = parser.analyze_sentences([pinned for _, pinned in unfinished])
        wrong = [
            find_wrong_words(g, a.cells) for (g, _), a in zip(unfinished, analyses, strict=True)
        ]
        static = sum(map(len, wrong)) if static is None else static
        unfinished = [
            (true, _correct_word(pinned, true, words[0]))
            for (true, pinned), words in zip(unfinished, wrong, strict=True)
            if words
        ]
        corrections += len(unfinished)
    return static or 0, corrections


def _correct_word(sentence: Sentence, gold: Sentence, word: int) -> Sentence:
    words, true = list(sentence.words), gold.words[word - 1]
    words[word - 1] = words[word - 1].with_cells(head=true.head, deprel=true.deprel)
    return sentence.with_words(words)


def measure_confidence(parser: Parser, gold: Sequence[Sentence]) -> tuple[float, float]:
    """Return the percentage of errors in the least confident 20% of arcs, and the ECE."""
    confidence, is_correct = [], []
    for true, found in zip(
        gold, parser.analyze_sentences(map(provenance.clear_annotation, gold)), strict=True
    ):
        wrong = find_wrong_words(true, found.cells)
        confidence += found.confidence
        is_correct += [word not in wrong for word in range(1, len(found.cells) + 1)]
    confidence, is_correct = np.array(confidence), np.array(is_correct)
    least_confident = np.argsort(confidence)[: len(confidence) // 5]
    errors = ~is_correct
    gaps = np.bincount((confidence * 15).astype(int).clip(max=14), confidence - is_correct)
    return 100 * errors[least_confident].sum() / errors.sum(), 100 * abs(gaps).sum() / len(errors)


def print_report(parser: Parser, gold: Sequence[Sentence]) -> None:
    words = sum(len(sentence.words) for sentence in gold)
    static, reparsed = simulate_corrections(parser, gold)
    metrics = (
        100 * static / words,
        100 * reparsed / words,
        100 * (1 - reparsed / static),
        *measure_confidence(parser, gold),
    )
    headings = ("static", "re-parsing", "fewer, %", "errors in least sure 20%", "calibration, %")
    print_table(headings, [[f"{value:.2f}" for value in metrics]])


if __name__ == "__main__":
    print_report(Parser.load(*sys.argv[2:]), read_file(sys.argv[1]).sentences)
