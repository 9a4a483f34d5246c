"""Order-preserving alignment of two versions of a list of sentences (patience diff).

It works on fingerprints, and the old version may be known only in part, as in a journal.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from annotator.treebank.sentence import Sentence

type _Pair = tuple[int, int]


class Fingerprint(NamedTuple):
    """Checksums of a sentence's identifying parts, strongest evidence first; 0 if it is absent."""

    source: int
    text: int
    sent_id: int


def compute_fingerprint(sentence: Sentence) -> Fingerprint:
    parts = sentence.source, sentence.text, sentence.sent_id or ""
    return Fingerprint(*(crc32(part.encode(errors="surrogatepass")) for part in parts))


def align_sentences(old: Sequence[Sentence], new: Sequence[Sentence]) -> dict[int, int]:
    """Return the index in `new` of each sentence of `old` that has a counterpart."""
    return align_fingerprints(
        dict(enumerate(map(compute_fingerprint, old))), list(map(compute_fingerprint, new))
    )


def align_fingerprints(
    old: Mapping[int, Fingerprint], new: Sequence[Fingerprint]
) -> dict[int, int]:
    """Map indices of `old` to indices of `new`, in ascending order.

    Sentences that are unique on both sides are anchors. They split both lists into gaps, in which
    duplicates become unique, so that a duplicate is identified by its neighbors.
    """
    old_indices = sorted(old)
    pairs: list[_Pair] = []
    # Each gap lies between two pairs of (position in old_indices, index in new), exclusive.
    gaps = [((-1, -1), (len(old_indices), len(new)))]
    while gaps:
        left, right = gaps.pop()
        old_range, new_range = range(left[0] + 1, right[0]), range(left[1] + 1, right[1])
        if not old_range or not new_range:
            continue
        candidates = [
            _group_indices(
                {position: old[old_indices[position]][field] for position in old_range},
                {index: new[index][field] for index in new_range},
            )
            for field in range(len(Fingerprint._fields))
        ]
        anchors = next(filter(None, map(_find_anchors, candidates)), None)
        if anchors:
            pairs += anchors
            gaps += pairwise([left, *anchors, right])
            continue
        # Only duplicates remain: take the candidate nearest to the last match's offset.
        offset = left[1] - (old_indices[left[0]] if left[0] >= 0 else -1)
        minimum = new_range.start
        for position in old_range:
            expected = old_indices[position] + offset
            for checksum, groups in zip(old[old_indices[position]], candidates, strict=True):
                indices = groups[checksum][1] if checksum else []
                at = bisect_left(indices, max(expected, minimum))
                if nearby := [i for i in indices[max(at - 1, 0) : at + 1] if i >= minimum]:
                    index = min(nearby, key=lambda i: abs(i - expected))
                    pairs.append((position, index))
                    offset, minimum = index - old_indices[position], index + 1
                    break
    return {old_indices[position]: index for position, index in sorted(pairs)}


def _group_indices(
    old: Mapping[int, int], new: Mapping[int, int]
) -> dict[int, tuple[list[int], list[int]]]:
    """Return the indices on each side for every non-zero checksum."""
    groups: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, checksums in enumerate((old, new)):
        for index, checksum in checksums.items():
            if checksum:
                groups[checksum][side].append(index)
    return groups


def _find_anchors(groups: Mapping[int, tuple[list[int], list[int]]]) -> list[_Pair]:
    """Return the longest increasing subsequence of the pairs that are unique on both sides."""
    unique = [(old[0], new[0]) for old, new in groups.values() if len(old) == len(new) == 1]
    tails: list[_Pair] = []
    predecessors: dict[_Pair, _Pair | None] = {}
    for pair in unique:
        length = bisect_left(tails, pair[1], key=lambda tail: tail[1])
        predecessors[pair] = tails[length - 1] if length else None
        tails[length : length + 1] = [pair]
    anchors = []
    last = tails[-1] if tails else None
    while last is not None:
        anchors.append(last)
        last = predecessors[last]
    return anchors[::-1]
