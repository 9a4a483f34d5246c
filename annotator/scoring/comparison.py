"""Word-by-word comparison of two annotations, as arrays from which all metrics are counted."""

from collections.abc import Sequence
from functools import cached_property
from operator import eq
from typing import NamedTuple

import numpy as np

from annotator.scoring.alignment import align_words
from annotator.scoring.options import OFFICIAL_OPTIONS, ScoringOptions
from annotator.scoring.word_table import MISSING, ROOT, Indices, Mask, WordTable
from annotator.treebank.sentence import Sentence


class AttachmentCounts(NamedTuple):
    """The counts from which UAS, LAS and label accuracy are computed."""

    words: int = 0  # Summed over both annotations, so that each score is a symmetric F1.
    heads: int = 0
    arcs: int = 0
    labels: int = 0

    @property
    def uas(self) -> float:
        return compute_percentage(2 * self.heads, self.words)

    @property
    def las(self) -> float:
        return compute_percentage(2 * self.arcs, self.words)

    @property
    def label_accuracy(self) -> float:
        return compute_percentage(2 * self.labels, self.words)


def compute_percentage(part: float, whole: float) -> float:
    # Divide first, as the official scorer does; the order can change the last printed digit.
    return 100 * (part / whole) if whole else 0.0


class Comparison:
    """Aligned word tables. Each `same_*` mask has one item per scored pair of aligned words.

    `gold_indices` and `system_indices` identify those words. With `symmetric`, a word counts as
    punctuation if either annotation tags it so. `segment_sizes` has the gold and system sentence
    count of each segment; by default all sentences form one segment.
    """

    def __init__(
        self,
        gold: Sequence[Sentence],
        system: Sequence[Sentence],
        options: ScoringOptions = OFFICIAL_OPTIONS,
        symmetric: bool = False,
        segment_sizes: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.options, self.is_symmetric = options, symmetric
        self.segment_sizes = segment_sizes or [(len(gold), len(system))]
        self.gold, self.system = WordTable(gold), WordTable(system)
        self.gold_indices, self.system_indices = align_words(self.gold, self.system)
        # Two extra items, so that the negative constants ROOT and MISSING are valid indices.
        self.system_to_gold: Indices = np.full(len(self.system) + 2, MISSING)
        self.system_to_gold[self.system_indices] = self.gold_indices
        self.system_to_gold[ROOT] = ROOT
        self.gold_scored: Mask = np.ones(len(self.gold), dtype=np.bool_)
        self.system_scored: Mask = np.ones(len(self.system), dtype=np.bool_)
        if not options.punctuation:
            self._exclude_punctuation()

    def _exclude_punctuation(self) -> None:
        self.gold_scored, self.system_scored = ~self.gold.punctuation, ~self.system.punctuation
        kept = self.gold_scored[self.gold_indices]
        if self.is_symmetric:
            kept &= self.system_scored[self.system_indices]
        self.gold_scored[self.gold_indices] = self.system_scored[self.system_indices] = kept
        self.gold_indices, self.system_indices = self.gold_indices[kept], self.system_indices[kept]

    def select_aligned[T](
        self, gold: Sequence[T], system: Sequence[T]
    ) -> tuple[Sequence[T], Sequence[T]]:
        """Select the values of the aligned words from two per-word sequences."""
        return _select_values(gold, self.gold_indices), _select_values(system, self.system_indices)

    def get_aligned_column(self, column: str) -> tuple[Sequence[str], Sequence[str]]:
        return self.select_aligned(self.gold.get_column(column), self.system.get_column(column))

    def compare_values[T](self, gold: Sequence[T], system: Sequence[T]) -> Mask:
        gold, system = self.select_aligned(gold, system)
        if gold == system:
            return np.ones(len(gold), dtype=np.bool_)
        return np.fromiter(map(eq, gold, system, strict=True), np.bool_, len(gold))

    def compare_column(self, column: str) -> Mask:
        return self.compare_values(self.gold.get_column(column), self.system.get_column(column))

    @cached_property
    def labels(self) -> tuple[list[str], list[str]]:
        """The normalized relation of each word, in the gold and in the system annotation."""
        normalize = self.options.normalize_label
        return self.gold.map_column("deprel", normalize), self.system.map_column(
            "deprel", normalize
        )

    @cached_property
    def same_head(self) -> Mask:
        gold_heads = self.gold.heads[self.gold_indices]
        system_heads = self.system_to_gold[self.system.heads[self.system_indices]]
        same: Mask = (gold_heads == system_heads) & (gold_heads != MISSING)
        return same

    @cached_property
    def same_label(self) -> Mask:
        return self.compare_values(*self.labels)

    @cached_property
    def same_arc(self) -> Mask:
        return self.same_head & self.same_label

    @cached_property
    def _word_segments(self) -> tuple[Indices, Indices]:
        """The segment index of each gold word and of each system word."""
        gold_sizes, system_sizes = zip(*self.segment_sizes, strict=True)
        segments = np.arange(len(gold_sizes))
        return (
            np.repeat(segments, gold_sizes)[self.gold.sentence_indices],
            np.repeat(segments, system_sizes)[self.system.sentence_indices],
        )

    @cached_property
    def aligned_segments(self) -> Indices:
        """The segment index of each pair of aligned words."""
        return self._word_segments[0][self.gold_indices]

    def count_per_segment(self, mask: Mask) -> Indices:
        """Count the aligned words that `mask` selects in each segment."""
        return np.bincount(self.aligned_segments[mask], minlength=len(self.segment_sizes))

    def count_attachments_per_segment(self) -> Indices:
        """Return a row of AttachmentCounts fields per segment."""
        gold, system = self._word_segments
        scored = np.concatenate((gold[self.gold_scored], system[self.system_scored]))
        word_counts = np.bincount(scored, minlength=len(self.segment_sizes))
        masks = self.same_head, self.same_arc, self.same_label
        return np.stack([word_counts, *map(self.count_per_segment, masks)], axis=1)

    def count_attachments(self) -> AttachmentCounts:
        return AttachmentCounts(*self.count_attachments_per_segment().sum(axis=0).tolist())


def _select_values[T](values: Sequence[T], indices: Indices) -> Sequence[T]:
    return values if len(values) == len(indices) else [values[index] for index in indices.tolist()]
