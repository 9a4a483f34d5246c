"""Sentence alignment between two annotations.

Inputs may overlap partially, differ in order or sentence boundaries, and have missing or duplicate
ids. Sentences are matched by text; ids only disambiguate equal texts. Sentences with similar texts
are matched last, by id or by position, so that a retyped word does not unalign its sentence.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from annotator.scoring.annotation import SentenceIdentity
from annotator.treebank.matching import Matching

_PREFIX_LENGTH = 12  # Characters used as the lookup key for a resegmented run.
_MAX_CANDIDATES = 20
_MAX_SHORT_TEXT_LENGTH = 40  # One edit can remove most trigrams of a text up to this length.
_MAX_GAP_SENTENCES = 4

type _Matching = Matching[SentenceIdentity]


class AlignedSegment(NamedTuple):
    """A range of sentence indices on each side that cover the same text; usually 1:1."""

    left: range
    right: range
    has_equal_text: bool = True
    """False if the texts are only similar."""


class SentenceAlignment(NamedTuple):
    segments: list[AlignedSegment]
    mismatches: list[tuple[int, int]]
    """Pairs of sentences that correspond by id or position, and whose texts differ."""


def align_sentences(
    left: Sequence[SentenceIdentity], right: Sequence[SentenceIdentity]
) -> SentenceAlignment:
    left_texts, right_texts = ([identity.text for identity in side] for side in (left, right))
    if all(left_texts) and all(right_texts) and "".join(left_texts) == "".join(right_texts):
        return SentenceAlignment(_split_at_common_boundaries(left_texts, right_texts), [])
    matching = Matching(left, right)
    by_id = matching.match_by_key(lambda identity: identity if all(identity) else None)
    by_text = matching.match_by_key(lambda identity: identity.text)
    if len(by_id) >= len(by_text):
        _unmatch_duplicate_texts(matching, by_text)
    segments = [create_single_segment(*pair) for pair in matching.right_of.items()]
    segments += _find_resegmented(matching)
    variants = list(_find_variants_by_position(matching))
    by_id = matching.match_by_key(lambda identity: identity.text and identity.sent_id)
    mismatches = [(index, matching.right_of[index]) for index in by_id]
    variants += [
        create_single_segment(left_index, right_index, has_equal_text=False)
        for left_index, right_index in mismatches
        if _is_similar(left_texts[left_index], right_texts[right_index])
    ]
    mismatches = sorted({*mismatches, *((s.left.start, s.right.start) for s in variants)})
    segments = sorted(segments + variants, key=lambda segment: segment.left.start)
    return SentenceAlignment(segments, mismatches)


def create_segment(
    left: Sequence[SentenceIdentity],
    left_indices: range,
    right: Sequence[SentenceIdentity],
    right_indices: range,
) -> AlignedSegment:
    has_equal_text = _join_texts(left, left_indices) == _join_texts(right, right_indices)
    return AlignedSegment(left_indices, right_indices, has_equal_text)


def create_single_segment(left: int, right: int, has_equal_text: bool = True) -> AlignedSegment:
    return AlignedSegment(range(left, left + 1), range(right, right + 1), has_equal_text)


def _join_texts(identities: Sequence[SentenceIdentity], indices: range) -> str:
    return "".join([identities[index].text for index in indices])


def _split_at_common_boundaries(left: list[str], right: list[str]) -> list[AlignedSegment]:
    right_counts = {end: count for count, end in enumerate(accumulate(map(len, right), initial=0))}
    boundaries = [
        (count, right_counts[end])
        for count, end in enumerate(accumulate(map(len, left), initial=0))
        if end in right_counts
    ]
    return [
        AlignedSegment(range(start[0], stop[0]), range(start[1], stop[1]))
        for start, stop in pairwise(boundaries)
    ]


def _unmatch_duplicate_texts(matching: _Matching, matched_by_text: list[int]) -> None:
    """Unmatch equal texts whose ids differ, given that the two sides share their ids.

    A match is kept if the neighbors match too, or if either id belongs to another sentence on the
    other side, which indicates renumbering.
    """
    left_ids = {identity.sent_id for identity in matching.left}
    right_ids = {identity.sent_id for identity in matching.right}
    for index in matched_by_text:
        right_index = matching.right_of[index]
        left_id, right_id = matching.left[index].sent_id, matching.right[right_index].sent_id
        has_same_neighbors = all(
            matching.get_expected_index(index, step) == right_index for step in (1, -1)
        )
        has_unshared_ids = left_id not in right_ids and right_id not in left_ids
        if left_id and right_id and has_unshared_ids and not has_same_neighbors:
            matching.remove_pair(index)


def _find_resegmented(matching: _Matching) -> Iterator[AlignedSegment]:
    """Yield runs of unmatched sentences whose concatenated texts are equal on both sides."""
    unmatched = matching.get_unmatched_left()
    by_prefix = defaultdict(list)
    for right_index in matching.get_unmatched_right() if unmatched else ():
        by_prefix[matching.right[right_index].text[:_PREFIX_LENGTH]].append(right_index)
    for index in unmatched:
        following = matching.left[index : index + 2]
        prefix = "".join(identity.text for identity in following)[:_PREFIX_LENGTH]
        candidates = [matching.get_expected_index(index)]
        for length in range(len(prefix), 0, -1):
            candidates += by_prefix.get(prefix[:length], [])[:_MAX_CANDIDATES]
        for candidate in candidates:
            if segment := _extend_segment(matching, index, candidate):
                yield _add_segment(matching, segment)
                break


def _add_segment(matching: _Matching, segment: AlignedSegment) -> AlignedSegment:
    for index in segment.left:
        matching.add_pair(index, segment.right[-1])
    matching.left_of.update(dict.fromkeys(segment.right, segment.left.start))
    return segment


def _extend_segment(matching: _Matching, left: int, right: int) -> AlignedSegment | None:
    """Extend the shorter side from (`left`, `right`) until the texts are equal, or diverge."""
    sides = (matching.left, matching.right_of), (matching.right, matching.left_of)
    stops, surplus, side = [left, right], "", 0
    while True:
        identities, matched = sides[side]
        index = stops[side]
        if not 0 <= index < len(identities) or index in matched:
            return None
        if not (text := identities[index].text):
            return None
        stops[side] += 1
        if text == surplus:
            segment = AlignedSegment(range(left, stops[0]), range(right, stops[1]))
            # An equal 1:1 pair can only be left over because its ids differ.
            return segment if len(segment.left) + len(segment.right) > 2 else None
        if surplus.startswith(text):
            surplus = surplus[len(text) :]
        elif text.startswith(surplus):
            surplus, side = text[len(surplus) :], 1 - side
        else:
            return None


def _find_variants_by_position(matching: _Matching) -> Iterator[AlignedSegment]:
    """Yield similar texts from short unmatched runs that lie between the same neighbors.

    Differing ids rule a pair out, since elicited sentences often differ in one word only.
    """
    unmatched = enumerate(matching.get_unmatched_left())
    for _, run in groupby(unmatched, key=lambda pair: pair[1] - pair[0]):
        indices = [index for _, index in run]
        left = range(indices[0], indices[-1] + 1)
        start = stop = matching.get_expected_index(left.start)
        while 0 <= stop < len(matching.right) and stop not in matching.left_of:
            stop += 1
            if stop - start > _MAX_GAP_SENTENCES:
                break
        right = range(start, stop)
        if not right or max(len(left), len(right)) > _MAX_GAP_SENTENCES:
            continue
        if len(left) == len(right):
            segments = [
                create_single_segment(*pair, False) for pair in zip(left, right, strict=True)
            ]
        else:
            segments = [AlignedSegment(left, right, has_equal_text=False)]
        if all(_is_variant(matching, segment) for segment in segments):
            yield from (_add_segment(matching, segment) for segment in segments)


def _is_variant(matching: _Matching, segment: AlignedSegment) -> bool:
    sides = (matching.left, segment.left), (matching.right, segment.right)
    ids = [side[indices.start].sent_id for side, indices in sides]
    min_length = min(len(side[index].text) for side, indices in sides for index in indices)
    left_text, right_text = (_join_texts(*side) for side in sides)
    # A length difference of half a sentence indicates an insertion or a deletion instead.
    has_similar_length = 2 * abs(len(left_text) - len(right_text)) < min_length
    has_compatible_ids = ids[0] == ids[1] or not all(ids)
    return has_similar_length and has_compatible_ids and _is_similar(left_text, right_text)


def _is_similar(left: str, right: str) -> bool:
    """Return whether two different texts are plausibly variants of one sentence."""
    if left == right or not left or not right:
        return False
    if max(len(left), len(right)) <= _MAX_SHORT_TEXT_LENGTH:
        return SequenceMatcher(None, left, right, autojunk=False).ratio() >= 2 / 3
    trigrams = [{text[index : index + 3] for index in range(len(text))} for text in (left, right)]
    return 2 * len(trigrams[0] & trigrams[1]) >= max(map(len, trigrams))
