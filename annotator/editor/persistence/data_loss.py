"""Detect a change on disk that removes annotation: an emptied, truncated or outdated file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from annotator.editor.document.alignment import align_sentences
from annotator.editor.document.patches import apply_patches, compute_patches
from annotator.treebank import provenance
from annotator.treebank.matching import get_flat_cells
from annotator.treebank.sentence import Sentence

_DERIVED_ITEMS = frozenset(("# sent_id", "# text", "SpaceAfter"))


class DataLoss(NamedTuple):
    sentence_count: int
    """The number of sentences that were removed or lost manual annotation."""
    restored: list[Sentence]
    """The new version with those sentences as they were; its other changes are kept."""


def detect_data_loss(
    old: Sequence[Sentence], new: Sequence[Sentence], is_outdated: bool = False
) -> DataLoss:
    """Compare two versions of a file. Moving, splitting or joining sentences is no loss.

    Replacing a manual value is a loss only if `is_outdated`: `new` is known to predate `old`.
    """
    patches = compute_patches(old, new)
    moved = {s for patch in patches for s in patch.old} & {s for p in patches for s in p.new}
    sentence_count, restored = 0, list(old)
    for patch in patches:
        kept: list[Sentence] = []
        for old_group, new_group in _group_counterparts(patch.old, patch.new):
            removed = [sentence for sentence in old_group if sentence not in moved]
            added = [sentence for sentence in new_group if sentence not in moved]
            if removed and (
                not added or _count_values(removed, is_outdated) - _count_values(added, is_outdated)
            ):
                sentence_count += len(removed)
                kept += [*removed, *(sentence for sentence in new_group if sentence in moved)]
            else:
                kept += new_group
        apply_patches(restored, [patch._replace(new=tuple(kept))])
    return DataLoss(sentence_count, restored)


def _group_counterparts(
    old: Sequence[Sentence], new: Sequence[Sentence]
) -> list[tuple[Sequence[Sentence], Sequence[Sentence]]]:
    """Split both runs into corresponding groups: aligned pairs, and the gaps between them."""
    groups: list[tuple[Sequence[Sentence], Sequence[Sentence]]] = []
    pairs = align_sentences(old, new).items() if old and new else ()
    for left, right in pairwise([(-1, -1), *pairs, (len(old), len(new))]):
        old_start, new_start = left[0] + 1, left[1] + 1
        if left[0] >= 0 and old[left[0]].text != new[left[1]].text:
            # After a split or join, the first part has the id and the others are in this gap.
            groups.pop()
            old_start, new_start = left
        groups.append((old[old_start : right[0]], new[new_start : right[1]]))
        groups.append((old[right[0] : right[0] + 1], new[right[1] : right[1] + 1]))
    return groups


def _count_values(sentences: Iterable[Sentence], by_value: bool) -> Counter[object]:
    """Count the manual cells, MISC items and comments by column or key, and if `by_value` by value.

    A whole file may have changed, so this avoids parsing the sentences.
    """
    counts: Counter[object] = Counter()
    for sentence in sentences:
        manual = provenance.strip_marks(provenance.remove_predicted_cells(sentence))
        if not (cells := get_flat_cells(manual)):
            continue
        for item in (*manual.comments, *filter("_".__ne__, "|".join(cells[9::10]).split("|"))):
            key, _, value = item.partition("=")
            if key.strip() not in _DERIVED_ITEMS:
                counts[(key.strip(), value.strip()) if by_value else key.strip()] += 1
        for column in range(1, 9):
            values = cells[column::10]
            if by_value:
                counts.update((column, *cell) for cell in enumerate(values) if cell[1] != "_")
            else:
                counts[column] += len(values) - values.count("_")
    return counts
