"""Agreement between two annotations."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from annotator.scoring.annotation import Annotation, is_preannotated
from annotator.scoring.batches import TREE_COLUMNS, Batch, compare_in_batches
from annotator.scoring.bootstrap import FloatArray, Interval
from annotator.scoring.breakdown import Breakdown, WordLocation
from annotator.scoring.columns import (
    TAG_COLUMNS,
    ColumnAgreement,
    ValuePairs,
    compare_column_values,
    compute_column_agreement,
    compute_feature_agreement,
    compute_kappa,
)
from annotator.scoring.comparison import AttachmentCounts
from annotator.scoring.diagnostics import Diagnostics
from annotator.scoring.options import ScoringOptions
from annotator.scoring.sentence_alignment import AlignedSegment
from annotator.scoring.word_table import Indices, Mask

# Indexed by the number of annotators in a pair who started from a parser's output.
ORIGINS = ("blind", "one blind, one pre-annotated", "pre-annotated")
MEASURES = ("uas", "las", "label_accuracy")  # In the order of the AttachmentCounts fields.
RESAMPLED_METRICS = (*MEASURES, "label_kappa", "upos_kappa")

# The columns of `PairAgreement.segment_counts`: the AttachmentCounts fields, then for labels and
# for UPOS the number of compared words and of differing words.
_ATTACHMENTS = slice(0, 4)
_LABELS, _UPOS, _COUNT_WIDTH = 4, 6, 8


@dataclass
class PairAgreement:
    """With `is_symmetric` both sides are annotators; otherwise `first` is gold."""

    first: Annotation
    second: Annotation
    segments: list[AlignedSegment]
    options: ScoringOptions
    is_symmetric: bool
    segment_counts: Indices
    cell_difference_counts: Indices
    """For each segment, the number of differing cells outside HEAD and DEPREL."""
    label_pairs: ValuePairs = field(default_factory=Counter)
    value_pairs: dict[str, ValuePairs] = field(default_factory=lambda: defaultdict(Counter))
    """Keyed by standard column or MISC key."""
    cell_differences: dict[tuple[str, str, str], list[WordLocation]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """The differing words, keyed by column and the two values."""
    intervals: dict[str, Interval] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.first.name} / {self.second.name}"

    @property
    def attachment_counts(self) -> Indices:
        return self.segment_counts[:, _ATTACHMENTS]

    @property
    def counts(self) -> AttachmentCounts:
        return AttachmentCounts(*self.attachment_counts.sum(axis=0).tolist())

    def get_measure(self, measure: str) -> float | None:
        """Return one of MEASURES, or None if the pair has no trees in common."""
        counts = self.counts
        return getattr(counts, measure) if counts.words else None

    @property
    def uas(self) -> float | None:
        return self.get_measure("uas")

    @property
    def las(self) -> float | None:
        return self.get_measure("las")

    @property
    def label_accuracy(self) -> float | None:
        return self.get_measure("label_accuracy")

    @cached_property
    def label_kappa(self) -> float | None:
        return compute_kappa(self.label_pairs)

    @property
    def upos_kappa(self) -> float | None:
        return self.columns["upos"].kappa if "upos" in self.columns else None

    @cached_property
    def columns(self) -> dict[str, ColumnAgreement]:
        """Agreement on each column and MISC key that both sides annotate."""
        return {
            column: compute_column_agreement(pairs)
            for column in (*TAG_COLUMNS, *self.options.misc_keys)
            if (pairs := self.value_pairs.get(column))
        }

    @cached_property
    def features(self) -> dict[str, ColumnAgreement]:
        return compute_feature_agreement(self.value_pairs.get("feats", Counter()))

    @cached_property
    def origins(self) -> Indices:
        """For each segment, an index into ORIGINS."""
        first, second = (
            list(map(is_preannotated, side.sentences)) for side in (self.first, self.second)
        )
        origins = [
            any(first[left.start : left.stop]) + any(second[right.start : right.stop])
            for left, right, _ in self.segments
        ]
        return np.array(origins, dtype=np.int64)

    @cached_property
    def breakdown(self) -> Breakdown:
        """Computed on first use, because it takes longer than all other metrics together."""
        breakdown = Breakdown()
        segments = [self.segments[index] for index in np.flatnonzero(self.attachment_counts[:, 0])]
        for batch in compare_in_batches(
            self.first, self.second, segments, self.options, symmetric=self.is_symmetric
        ):
            breakdown.add_comparison(batch.comparison, batch.sentence_indices)
        return breakdown

    @property
    def identical_count(self) -> int:
        """The number of segments without a difference in any compared column."""
        return len(self.segments) - len(self.find_differing_segments())

    def find_differing_segments(self, worst_first: bool = False) -> list[int]:
        """Return the indices of the segments with a difference in any compared column."""
        counts = self.attachment_counts
        errors = counts[:, 0] - 2 * counts[:, 2] + self.cell_difference_counts
        order = np.argsort(-errors, kind="stable") if worst_first else np.arange(len(errors))
        indices: list[int] = order[errors[order] > 0].tolist()
        return indices

    def compute_resampled_metrics(self, sums: FloatArray) -> FloatArray:
        """Return RESAMPLED_METRICS for each resampled sum of `segment_counts`; NaN if undefined.

        Chance agreement is held fixed, so kappa scales with the observed disagreement alone.
        """
        totals = self.segment_counts.sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = [200 * sums[:, index] / sums[:, 0] for index in (1, 2, 3)]
            for kappa, index in ((self.label_kappa, _LABELS), (self.upos_kappa, _UPOS)):
                rate = sums[:, index + 1] / sums[:, index]
                ratio = rate * totals[index] / max(totals[index + 1], 1)
                columns.append(100 - (np.nan if kappa is None else 100 - kappa) * ratio)
        return np.stack(columns, axis=1)


def compare_pair(
    first: Annotation,
    second: Annotation,
    segments: list[AlignedSegment],
    options: ScoringOptions,
    diagnostics: Diagnostics,
    symmetric: bool = True,
    on_tree_batch: Callable[[Batch], object] | None = None,
) -> PairAgreement:
    """Compare the columns that both sides annotate; without `symmetric`, those of `first`.

    `on_tree_batch` receives each batch whose trees are compared, to reuse its word tables.
    """
    pair = PairAgreement(
        first,
        second,
        segments,
        options,
        symmetric,
        np.zeros((len(segments), _COUNT_WIDTH), dtype=np.int64),
        np.zeros(len(segments), dtype=np.int64),
    )
    manual_sides = (first, second) if symmetric else (first,)
    has_trees = all("head" in side.required_columns for side in manual_sides)
    columns = [*TAG_COLUMNS, *options.misc_keys]
    if not (first.has_features and second.has_features):
        columns.remove("feats")
    for batch in compare_in_batches(first, second, segments, options, diagnostics, symmetric):
        diagnostics.add_unverified_columns(batch.unverified_columns - {"deps"})
        if has_trees and not batch.unverified_columns & TREE_COLUMNS:
            _count_arcs(pair, batch)
            if on_tree_batch:
                on_tree_batch(batch)
        tables = batch.comparison.gold, batch.comparison.system
        for column in columns:
            is_present = all(table.may_have_column(column) for table in tables)
            if is_present and column not in batch.unverified_columns:
                _count_column(pair, batch, column)
    return pair


def _count_arcs(pair: PairAgreement, batch: Batch) -> None:
    comparison = batch.comparison
    counts = comparison.count_attachments_per_segment()
    pair.segment_counts[batch.segment_indices, _ATTACHMENTS] = counts
    pair.label_pairs.update(zip(*comparison.select_aligned(*comparison.labels), strict=True))
    differing = ~comparison.same_label
    _set_kappa_counts(pair, batch, _LABELS, np.ones_like(differing), differing)


def _count_column(pair: PairAgreement, batch: Batch, column: str) -> None:
    comparison = batch.comparison
    value_pairs, compared, differing = compare_column_values(comparison, column)
    pair.value_pairs[column].update(value_pairs)
    pair.cell_difference_counts[batch.segment_indices] += comparison.count_per_segment(differing)
    if column == "upos":
        _set_kappa_counts(pair, batch, _UPOS, compared, differing)
    gold, system = comparison.gold, comparison.system
    for word, other_word in zip(
        comparison.gold_indices[differing].tolist(),
        comparison.system_indices[differing].tolist(),
        strict=True,
    ):
        key = column, gold.get_column(column)[word], system.get_column(column)[other_word]
        sentence_index = batch.sentence_indices[gold.sentence_indices[word]]
        pair.cell_differences[key].append(WordLocation(sentence_index, gold.get_word_id(word)))


def _set_kappa_counts(
    pair: PairAgreement, batch: Batch, offset: int, compared: Mask, differing: Mask
) -> None:
    for index, mask in enumerate((compared, differing), offset):
        pair.segment_counts[batch.segment_indices, index] = batch.comparison.count_per_segment(mask)
