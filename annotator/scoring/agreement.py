"""Agreement among two or more annotators, and between each of them and a parser."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np

from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.scoring.alpha import Alpha, TreeEncoder, compute_tree_alpha
from annotator.scoring.annotation import Annotation, is_preannotated
from annotator.scoring.batches import Batch, compare_in_batches
from annotator.scoring.bootstrap import FloatArray, Interval, compute_interval, resample_sums
from annotator.scoring.columns import ColumnAgreement
from annotator.scoring.comparison import AttachmentCounts
from annotator.scoring.diagnostics import Diagnostics
from annotator.scoring.evaluation import RESEGMENTED_REASON, align_with_gold
from annotator.scoring.multi_alignment import AlignedItem, align_annotations
from annotator.scoring.options import OFFICIAL_OPTIONS, ScoringOptions
from annotator.scoring.pairwise import ORIGINS, RESAMPLED_METRICS, PairAgreement, compare_pair
from annotator.scoring.sentence_alignment import (
    AlignedSegment,
    create_segment,
    create_single_segment,
)
from annotator.treebank.matching import get_characters

type _Members = dict[int, range]


class AgreementByOrigin(NamedTuple):
    """Attachment counts for one of ORIGINS, summed over the pairs of annotators."""

    name: str
    sentence_count: int
    counts: AttachmentCounts


class CorrectionRate(NamedTuple):
    """How much of a parse one annotator changed. A low rate can indicate anchoring."""

    annotator: str
    reference_name: str
    sentence_count: int
    counts: AttachmentCounts

    @property
    def rate(self) -> float:
        """The percentage of words whose head or label was changed."""
        return 100 - self.counts.las


@dataclass
class Agreement:
    """Metrics are percentages, averaged over the pairs, or None if no pair annotates the column."""

    annotations: Sequence[Annotation]
    parser: Annotation | None
    convention: ScoringOptions
    notes: Diagnostics
    sentences: int
    pairs: list[PairAgreement]
    parser_pairs: list[PairAgreement]
    tree_alpha: Alpha
    correction_rates: list[CorrectionRate]
    intervals: dict[str, Interval] = field(default_factory=dict)

    def get_mean(self, metric: str) -> float | None:
        """Return the mean over the pairs of one of RESAMPLED_METRICS."""
        return compute_mean(getattr(pair, metric) for pair in self.pairs)

    @property
    def uas(self) -> float | None:
        return self.get_mean("uas")

    @property
    def las(self) -> float | None:
        return self.get_mean("las")

    @property
    def alpha(self) -> float | None:
        return self.tree_alpha.value

    @property
    def columns(self) -> dict[str, ColumnAgreement]:
        """Keyed by `lemma`, `upos`, `xpos`, `feats` and MISC keys such as `Gloss`."""
        return _average_columns([pair.columns for pair in self.pairs])

    @property
    def features(self) -> dict[str, ColumnAgreement]:
        return dict(sorted(_average_columns([pair.features for pair in self.pairs]).items()))

    @property
    def by_origin(self) -> list[AgreementByOrigin]:
        """Blind and pre-annotated sentences separately; a shared parse inflates agreement."""
        counts = np.concatenate([pair.attachment_counts for pair in self.pairs])
        origins = np.concatenate([pair.origins for pair in self.pairs])
        return [
            AgreementByOrigin(name, len(rows), AttachmentCounts(*rows.sum(axis=0).tolist()))
            for index, name in enumerate(ORIGINS)
            if len(rows := counts[(origins == index) & (counts[:, 0] > 0)])
        ]


class _TreeCollector:
    """Encodes the trees for alpha from the word tables that the pairs are compared with."""

    def __init__(self, item_count: int, options: ScoringOptions) -> None:
        self._encoder = TreeEncoder(options)
        self.by_item: list[dict[int, bytes]] = [{} for _ in range(item_count)]

    def add_batch(self, annotators: tuple[int, int], item_indices: list[int], batch: Batch) -> None:
        comparison = batch.comparison
        items = [self.by_item[item_indices[index]] for index in batch.segment_indices]
        sizes = zip(*comparison.segment_sizes, strict=True)
        tables = comparison.gold, comparison.system
        for annotator, words, sentence_counts in zip(annotators, tables, sizes, strict=True):
            if not all(annotator in item for item in items):
                trees = self._encoder.encode_trees(words, sentence_counts)
                for item, tree in zip(items, trees, strict=True):
                    item[annotator] = tree


def compute_agreement(
    annotations: Sequence[Annotation],
    parser: Annotation | None = None,
    options: ScoringOptions = OFFICIAL_OPTIONS,
    task: TaskContext = NULL_TASK,
) -> Agreement:
    """Compare the sentences that two or more annotators finished. Raises InputError if none."""
    diagnostics = Diagnostics()
    items = _find_shared_items(annotations, diagnostics)
    trees = _TreeCollector(len(items), options)
    pairs, item_indices_by_pair = _compare_pairs(
        annotations, items, options, diagnostics, task, trees
    )
    alpha = _compute_alpha(trees, diagnostics)
    parser_pairs, rates = [], []
    for annotation in annotations:
        segments = _align_with_parser(annotation, parser, diagnostics) if parser else []
        if parser and segments:
            parser_pairs.append(
                compare_pair(annotation, parser, segments, options, diagnostics, symmetric=False)
            )
        rates += _compute_correction_rates(annotation, parser, segments, options)
    result = Agreement(
        annotations, parser, options, diagnostics, len(items), pairs, parser_pairs, alpha, rates
    )
    _add_intervals(result, item_indices_by_pair)
    return result


def compute_pair_agreements(
    annotations: Sequence[Annotation], options: ScoringOptions
) -> list[PairAgreement]:
    """Return the `pairs` of `compute_agreement`, without the cost of alpha and intervals."""
    items = _find_shared_items(annotations, Diagnostics())
    return _compare_pairs(annotations, items, options, Diagnostics(), NULL_TASK)[0]


def _compare_pairs(
    annotations: Sequence[Annotation],
    items: list[_Members],
    options: ScoringOptions,
    diagnostics: Diagnostics,
    task: TaskContext,
    trees: _TreeCollector | None = None,
) -> tuple[list[PairAgreement], list[list[int]]]:
    """Return each pair that shares an item, and the indices of its items."""
    pairs, item_indices_by_pair = [], []
    for first, second in task.track_items(list(combinations(range(len(annotations)), 2))):
        indices = [index for index, item in enumerate(items) if first in item and second in item]
        if indices:
            left, right = annotations[first], annotations[second]
            segments = [
                create_segment(left.identities, item[first], right.identities, item[second])
                for item in map(items.__getitem__, indices)
            ]
            add_trees = partial(trees.add_batch, (first, second), indices) if trees else None
            pairs.append(
                compare_pair(left, right, segments, options, diagnostics, on_tree_batch=add_trees)
            )
            item_indices_by_pair.append(indices)
    return pairs, item_indices_by_pair


def compute_mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None


def _average_columns(by_pair: list[Mapping[str, ColumnAgreement]]) -> dict[str, ColumnAgreement]:
    """Sum the word counts and average the percentages of each column over the pairs."""
    averages = {}
    for name in dict.fromkeys(name for columns in by_pair for name in columns):
        word_counts, agreements, kappas = zip(
            *(columns[name] for columns in by_pair if name in columns), strict=True
        )
        averages[name] = ColumnAgreement(sum(word_counts), fmean(agreements), compute_mean(kappas))
    return averages


def _find_shared_items(
    annotations: Sequence[Annotation], diagnostics: Diagnostics
) -> list[_Members]:
    items = align_annotations(annotations, diagnostics)
    shared, omitted = [], []
    for item in items:
        finished = item.get_finished_members(annotations)
        if len(finished) > 1:
            shared.append(finished)
        for annotator_index, indices in item.members.items():
            if annotator_index not in finished or len(finished) == 1:
                reason = _get_unshared_reason(item, annotator_index in finished)
                reasons = annotations[annotator_index].exclusion_reasons
                omitted += [(annotator_index, index, reasons[index] or reason) for index in indices]
    for annotator_index, index, reason in sorted(omitted):
        diagnostics.add_omission(annotations[annotator_index], index, reason)
    if not shared:
        if all(len(item.members) == 1 for item in items):
            diagnostics.add_first_sentence_mismatch(annotations[0], annotations[-1])
        raise diagnostics.create_empty_comparison_error()
    return shared


def _get_unshared_reason(item: AlignedItem, is_finished: bool) -> str:
    if not is_finished:
        return RESEGMENTED_REASON
    return "finished by nobody else" if len(item.members) > 1 else "annotated by nobody else"


def _compute_alpha(trees: _TreeCollector, diagnostics: Diagnostics) -> Alpha:
    alpha = compute_tree_alpha([list(by_annotator.values()) for by_annotator in trees.by_item])
    if alpha.sampled_pairs:
        diagnostics.add_warning(
            "sample",
            f"Alpha's expected disagreement is estimated from {alpha.sampled_pairs:,} pairs of "
            "trees, drawn with a fixed seed",
        )
    if alpha.oversized_count:
        diagnostics.add_warning(
            "size", f"Alpha leaves out trees too large to compare: {alpha.oversized_count:,}"
        )
    return alpha


def _align_with_parser(
    annotation: Annotation, parser: Annotation, diagnostics: Diagnostics
) -> list[AlignedSegment]:
    """Report only the sentences that `parser` lacks; other omissions are already reported."""
    parser_diagnostics = Diagnostics()
    segments, missing_indices = align_with_gold(annotation, parser, parser_diagnostics)
    diagnostics.warnings = parser_diagnostics.warnings | diagnostics.warnings
    for index in missing_indices:
        diagnostics.add_omission(annotation, index, f"not in {parser.name}")
    return segments


def _compute_correction_rates(
    annotation: Annotation,
    parser: Annotation | None,
    segments: list[AlignedSegment],
    options: ScoringOptions,
) -> list[CorrectionRate]:
    """Compare with the stored initial parses if there are any, else with `parser`."""
    initial_parses = {
        index: parse
        for index, parse in sorted(annotation.initial_parses.items())
        if not annotation.exclusion_reasons[index]
        and get_characters(parse) == annotation.identities[index].text
    }
    if initial_parses:
        parser = Annotation("the parse first seen", list(initial_parses.values()))
        segments = [
            create_single_segment(index, parse_index)
            for parse_index, index in enumerate(initial_parses)
        ]
    else:
        segments = [
            segment
            for segment in segments
            if any(map(is_preannotated, annotation.get_sentences(segment.left)))
        ] or segments
    if not parser or not segments or "head" not in annotation.required_columns:
        return []
    batches = compare_in_batches(annotation, parser, segments, options)
    sums = np.sum([batch.comparison.count_attachments() for batch in batches], axis=0)
    counts = AttachmentCounts(*sums.tolist())
    return [CorrectionRate(annotation.name, parser.name, len(segments), counts)]


def _add_intervals(result: Agreement, item_indices_by_pair: list[list[int]]) -> None:
    """Resample the items once, for every pair, for their mean and for alpha."""
    pairs, alpha = result.pairs, result.tree_alpha
    table = np.zeros((result.sentences, len(pairs), pairs[0].segment_counts.shape[1]))
    for index, (pair, item_indices) in enumerate(zip(pairs, item_indices_by_pair, strict=True)):
        table[item_indices, index] = pair.segment_counts
    sums = resample_sums(np.hstack((alpha.disagreements, table.reshape(len(table), -1))))
    counts = sums[:, 2:].reshape(len(sums), len(pairs), -1)
    samples = [pair.compute_resampled_metrics(counts[:, index]) for index, pair in enumerate(pairs)]
    for pair, pair_samples in zip(pairs, samples, strict=True):
        pair.intervals = _compute_intervals(pair_samples)
    result.intervals = _compute_intervals(np.ma.masked_invalid(samples).mean(axis=0).filled(np.nan))
    if alpha.value is not None:
        result.intervals["alpha"] = compute_interval(alpha.compute_from_sums(sums[:, :2]))
    for pair in result.parser_pairs:
        sums = resample_sums(pair.segment_counts.astype(np.float64))
        pair.intervals = _compute_intervals(pair.compute_resampled_metrics(sums))


def _compute_intervals(samples: FloatArray) -> dict[str, Interval]:
    """Return an interval per column of `samples`, ignoring NaN, which marks an undefined value."""
    defined = (column[~np.isnan(column)] for column in samples.T)
    return {
        name: compute_interval(values)
        for name, values in zip(RESAMPLED_METRICS, defined, strict=True)
        if len(values)
    }
