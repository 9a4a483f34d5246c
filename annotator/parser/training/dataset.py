"""Selects the training sentences and the held-out ones."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from annotator.parser.example import Example
from annotator.parser.options import MAX_WORDS, TrainingOptions, TrainingReport
from annotator.treebank import provenance, tree
from annotator.treebank.sentence import Sentence


class TrainingSentence(NamedTuple):
    sentence: Sentence
    example: Example

    @property
    def is_complete(self) -> bool:
        cells = self.example.cells
        return all("head" in word and "deprel" in word for word in cells)


def select_training_data(
    sentences: Iterable[Sentence], options: TrainingOptions, report: TrainingReport
) -> list[TrainingSentence]:
    """Return the usable manual annotation, and list the other sentences in `report`."""
    usable = []
    for number, sentence in enumerate(sentences, 1):
        name = sentence.sent_id or f"sentence {number}"
        cells = provenance.get_gold_cells(sentence, options.columns)
        if reason := _get_skip_reason(sentence, cells):
            report.skipped.setdefault(reason, []).append(name)
            continue
        example = Example.from_sentence(sentence, cells)
        for cycle in tree.find_cycles(example.heads):
            for word in cycle:
                del cells[word - 1]["head"]
        for word_cells in cells:
            # These two are never truly empty: `_` means that nobody has filled them.
            for column in ("upos", "lemma"):
                if word_cells.get(column) == "_":
                    del word_cells[column]
        if not tree.is_tree(example.heads):
            report.partial.append(name)
        usable.append(TrainingSentence(sentence, example))
    return usable


def _get_skip_reason(sentence: Sentence, cells: Sequence[dict[str, str]]) -> str | None:
    if sentence.fault:
        return "unreadable"
    if len(cells) > MAX_WORDS:
        return f"over {MAX_WORDS} words long"
    if any(cells):
        return None
    return (
        "a parser's output that nobody accepted"
        if provenance.is_predicted(sentence)
        else "unannotated"
    )


def split_held_out(
    dataset: Sequence[TrainingSentence],
) -> tuple[list[TrainingSentence], list[TrainingSentence]]:
    """Return training and held-out sentences, split by their forms so duplicates stay together."""
    hashes = sorted({_compute_split_hash(item) for item in dataset if item.is_complete})
    # A tenth of a small treebank; of a large item, no more than the scores need.
    held_out_hashes = set(hashes[: round(min(len(hashes) / 10, 1.5 * len(hashes) ** 0.5))])
    training: list[TrainingSentence] = []
    held_out: list[TrainingSentence] = []
    for item in dataset:
        (
            held_out
            if item.is_complete and _compute_split_hash(item) in held_out_hashes
            else training
        ).append(item)
    return training, held_out


def _compute_split_hash(item: TrainingSentence) -> int:
    return zlib.crc32(" ".join(item.example.forms).encode())
