"""Sentence alignment among any number of annotations."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from annotator.scoring.annotation import Annotation, SentenceIdentity
from annotator.scoring.diagnostics import Diagnostics
from annotator.scoring.sentence_alignment import align_sentences


@dataclass
class AlignedItem:
    """One text, usually a single sentence, and the sentences that cover it in each annotation."""

    identity: SentenceIdentity
    members: dict[int, range]
    """Sentence indices, keyed by annotator index."""

    def get_finished_members(self, annotations: Sequence[Annotation]) -> dict[int, range]:
        """Return the members whose sentences are all finished manual annotation."""
        return {
            annotator_index: indices
            for annotator_index, indices in self.members.items()
            if not any(annotations[annotator_index].exclusion_reasons[indices.start : indices.stop])
        }


def align_annotations(
    annotations: Sequence[Annotation], diagnostics: Diagnostics
) -> list[AlignedItem]:
    """Return items that cover every sentence of `annotations`, in the first one's order."""
    items: list[AlignedItem] = []
    for annotator_index in range(len(annotations)):
        items = _add_annotator(items, annotations, annotator_index, diagnostics)
    return items


def _add_annotator(
    items: list[AlignedItem],
    annotations: Sequence[Annotation],
    annotator_index: int,
    diagnostics: Diagnostics,
) -> list[AlignedItem]:
    annotation = annotations[annotator_index]
    segments, mismatches = align_sentences([item.identity for item in items], annotation.identities)
    for item_index, index in mismatches[:1]:
        other_index, indices = next(iter(items[item_index].members.items()))
        diagnostics.add_text_mismatch(annotations[other_index], indices[0], annotation, index)
    slots = [[item] for item in items]
    slot_indices: dict[int, int] = {}
    for left, right, _ in segments:
        if joined := _join_items(items[left.start : left.stop]):
            joined.members[annotator_index] = right
            slots[left.start : left.stop] = [[joined], *([] for _ in left[1:])]
            slot_indices.update(dict.fromkeys(right, left.start))
    # Unaligned sentences are inserted before the next aligned one, which restores the original
    # order of partitioned files.
    pending: list[AlignedItem] = []
    for index, identity in enumerate(annotation.identities):
        if index not in slot_indices:
            pending.append(AlignedItem(identity, {annotator_index: range(index, index + 1)}))
        elif pending:
            slots[slot_indices[index]][:0], pending = pending, []
    return [item for slot in slots for item in slot] + pending


def _join_items(items: list[AlignedItem]) -> AlignedItem | None:
    """Join `items` if they are consecutive in the same annotations; else return None."""
    if len(items) == 1:
        return items[0]
    for previous, following in pairwise(items):
        stops = {key: indices.stop for key, indices in previous.members.items()}
        if stops != {key: indices.start for key, indices in following.members.items()}:
            return None
    members = {
        key: range(items[0].members[key].start, indices.stop)
        for key, indices in items[-1].members.items()
    }
    text = "".join(item.identity.text for item in items)
    return AlignedItem(SentenceIdentity(text, items[0].identity.sent_id), members)
