"""Comparison of aligned segments in batches, so that memory use is independent of file size."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from annotator.scoring.annotation import Annotation
from annotator.scoring.comparison import Comparison
from annotator.scoring.diagnostics import Diagnostics
from annotator.scoring.options import ScoringOptions
from annotator.scoring.sentence_alignment import AlignedSegment
from annotator.scoring.word_table import MISSING, WordTable

BATCH_SIZE = 400  # Segments.
TREE_COLUMNS = frozenset({"head", "deprel"})


class Batch(NamedTuple):
    segment_indices: list[int]
    sentence_indices: list[int]
    """The index in the first annotation of each sentence in `comparison.gold`."""
    comparison: Comparison
    unverified_columns: frozenset[str]
    """Columns that hold unchecked parser output in this batch, and must not be scored."""


def compare_in_batches(
    left: Annotation,
    right: Annotation,
    segments: Sequence[AlignedSegment],
    options: ScoringOptions,
    diagnostics: Diagnostics | None = None,
    symmetric: bool = False,
) -> Iterator[Batch]:
    """Yield comparisons that cover `segments`, and add warnings to `diagnostics`.

    With `symmetric`, both sides are annotators. Otherwise `left` is gold and `right` a system.
    """
    groups: dict[tuple[frozenset[str], bool], list[int]] = defaultdict(list)
    for index, segment in enumerate(segments):
        unverified = left.get_unverified_columns(segment.left)
        if symmetric:
            unverified |= right.get_unverified_columns(segment.right)
        groups[unverified, segment.has_equal_text].append(index)
    for (unverified, has_equal_text), indices in groups.items():
        # Character offsets diverge after a text difference, so such segments are compared singly.
        for batch in batched(indices, BATCH_SIZE if has_equal_text else 1, strict=False):
            left_indices = [index for number in batch for index in segments[number].left]
            right_indices = [index for number in batch for index in segments[number].right]
            comparison = Comparison(
                left.get_sentences(left_indices),
                right.get_sentences(right_indices),
                options,
                symmetric,
                [(len(segments[number].left), len(segments[number].right)) for number in batch],
            )
            if diagnostics is not None:
                _add_mismatch_warnings(
                    comparison,
                    _Side(left, left_indices, comparison.gold),
                    _Side(right, right_indices, comparison.system),
                    diagnostics,
                )
            yield Batch(list(batch), left_indices, comparison, unverified)


class _Side(NamedTuple):
    annotation: Annotation
    sentence_indices: list[int]
    words: WordTable

    def format_location(self, word: int) -> str:
        index = self.sentence_indices[self.words.sentence_indices[word]]
        return self.annotation.format_location(index, self.words.get_word_id(word))


def _add_mismatch_warnings(
    comparison: Comparison, left: _Side, right: _Side, diagnostics: Diagnostics
) -> None:
    """Warn about differences that indicate a data error rather than an annotation decision."""
    gold_labels, system_labels = comparison.labels
    differing = ~comparison.same_label
    for gold_index, system_index in zip(
        comparison.gold_indices[differing].tolist(),
        comparison.system_indices[differing].tolist(),
        strict=True,
    ):
        gold_label, system_label = gold_labels[gold_index], system_labels[system_index]
        if gold_label.casefold() == system_label.casefold():
            diagnostics.add_warning(
                "case",
                "Labels that differ only in case count as different: "
                f"{left.format_location(gold_index)} has “{gold_label}”, "
                f"but {right.format_location(system_index)} has “{system_label}”",
            )
            break
    unattached = np.flatnonzero(comparison.system.heads == MISSING)
    if (
        len(unattached)
        and not comparison.is_symmetric
        and "head" in left.annotation.required_columns
    ):
        location = right.format_location(int(unattached[0]))
        diagnostics.add_warning(
            "heads", f"Words without a head count as wrong; first at {location}"
        )
    unaligned = comparison.gold_scored.copy()
    unaligned[comparison.gold_indices] = False
    if unaligned.any():
        diagnostics.add_warning(
            "tokens",
            "The tokenization differs, so words are aligned by their characters; "
            f"first at {left.format_location(int(unaligned.argmax()))}",
        )
