"""Three-way merge of two versions of a treebank with a common base."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import eq
from typing import NamedTuple

from annotator.treebank.matching import Matching, get_characters
from annotator.treebank.merge.conflicts import DELETED_IN_OURS, DELETED_IN_THEIRS, SentenceConflict
from annotator.treebank.merge.sentence import has_manual_changes, merge_sentence
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class Conflict:
    """A `SentenceConflict` and the index of the merged sentence that contains it."""

    index: int
    ours: Sentence | None
    theirs: Sentence | None
    reasons: tuple[str, ...]


class MergeResult(NamedTuple):
    sentences: list[Sentence]
    """Always CoNLL-U: a conflict is written as comments that keep both versions."""
    conflicts: list[Conflict]


class _VersionIndices(NamedTuple):
    """One sentence's index in each version; None where it is absent."""

    base: int | None
    ours: int | None
    theirs: int | None


def merge_treebanks(
    base: Sequence[Sentence], ours: Sequence[Sentence], theirs: Sequence[Sentence]
) -> MergeResult:
    result = MergeResult([], [])
    for indices in _align_versions(base, ours, theirs):
        old, our_version, their_version = (
            None if index is None else sentences[index]
            for index, sentences in zip(indices, (base, ours, theirs), strict=True)
        )
        outcome = _merge_versions(old, our_version, their_version)
        if isinstance(outcome, SentenceConflict):
            result.conflicts.append(Conflict(len(result.sentences), *outcome))
            result.sentences.append(outcome.to_sentence())
        elif outcome:
            result.sentences.append(outcome)
    return result


def _merge_versions(
    base: Sentence | None, ours: Sentence | None, theirs: Sentence | None
) -> Sentence | SentenceConflict | None:
    if ours and theirs:
        return merge_sentence(base, ours, theirs)
    kept = ours or theirs
    if not base or not kept:
        return kept
    if kept == base or not has_manual_changes(base, kept):
        return None
    return SentenceConflict(ours, theirs, (DELETED_IN_THEIRS if ours else DELETED_IN_OURS,))


def _align_versions(
    base: Sequence[Sentence], ours: Sequence[Sentence], theirs: Sequence[Sentence]
) -> Iterator[_VersionIndices]:
    """Yield every sentence of either side, in our order unless only theirs was reordered."""
    our_matching, their_matching = _match_with_base(base, ours), _match_with_base(base, theirs)
    cross_matching = Matching(ours, theirs)
    for index in our_matching.right_of.keys() & their_matching.right_of.keys():
        cross_matching.add_pair(our_matching.right_of[index], their_matching.right_of[index])
    _match_additions(cross_matching, our_matching, their_matching)
    from_ours = [
        _VersionIndices(our_matching.left_of.get(index), index, cross_matching.right_of.get(index))
        for index in range(len(ours))
    ]
    from_theirs = [
        _VersionIndices(their_matching.left_of.get(index), cross_matching.left_of.get(index), index)
        for index in range(len(theirs))
    ]
    inherited = [each.base for each in from_ours if each.base is not None]
    main = from_theirs if inherited == sorted(inherited) else from_ours
    # A sentence of only one side keeps its preceding shared sentence.
    following: dict[_VersionIndices | None, list[_VersionIndices]] = defaultdict(list)
    shared = []
    for side in (from_ours, from_theirs):
        last = None
        for each in side:
            if each.ours is None or each.theirs is None:
                following[last].append(each)
            else:
                last = each
                if side is main:
                    shared.append(each)
    yield from following[None]
    for each in shared:
        yield each
        yield from following.get(each, ())


def _match_with_base(base: Sequence[Sentence], side: Sequence[Sentence]) -> Matching[Sentence]:
    """Match the sentences of `base` to `side`. IDs may be missing, repeated or renumbered."""
    matching = Matching(base, side)
    if len(base) == len(side):  # Only the index identifies one of several equal sentences.
        for index in compress(range(len(base)), map(eq, base, side, strict=False)):
            matching.add_pair(index, index)
    matching.match_by_key(lambda sentence: sentence.source)
    matching.match_by_key(
        lambda sentence: sentence.sent_id and (sentence.sent_id, get_characters(sentence))
    )
    matching.match_by_key(get_characters)
    matching.match_by_key(lambda sentence: sentence.sent_id)
    matching.match_by_position(_has_shared_words)
    return matching


def _has_shared_words(one: Sentence, other: Sentence) -> bool:
    if one.fault or other.fault:
        return True
    forms, other_forms = set(one.forms), set(other.forms)
    return 2 * len(forms & other_forms) >= min(len(forms), len(other_forms))


def _match_additions(
    cross_matching: Matching[Sentence],
    our_matching: Matching[Sentence],
    their_matching: Matching[Sentence],
) -> None:
    """Match the sentences that both sides added identically."""
    ours, theirs = our_matching.get_unmatched_right(), their_matching.get_unmatched_right()
    added = Matching(
        [cross_matching.left[index] for index in ours],
        [cross_matching.right[index] for index in theirs],
    )
    added.match_by_key(
        lambda sentence: (sentence.sent_id, get_characters(sentence) or sentence.source)
    )
    for left, right in added.right_of.items():
        cross_matching.add_pair(ours[left], theirs[right])
