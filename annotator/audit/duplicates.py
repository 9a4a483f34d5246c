"""Finds duplicate and near-duplicate sentences, and the words that they annotate differently."""

import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from annotator.runtime.tasks import NULL_TASK, TaskContext
from annotator.treebank.sentence import Sentence

MIN_DUPLICATE_LENGTH = 6
"""A shorter sentence recurs naturally, so it is reported only if its annotation differs."""
MIN_SIMILARITY = 0.8
_HASH_COUNT = 4
_MAX_COMPARISONS_PER_BUCKET = 3

type _Forms = tuple[str, ...]


class Duplicate(NamedTuple):
    """Sentence `index` repeats the earlier sentence `original`."""

    index: int  # type: ignore[assignment]
    original: int
    is_exact: bool
    differences: tuple[tuple[int, int], ...]
    """The numbers, in `index` and in `original`, of words whose head, relation or UPOS differ."""


def find_duplicates(
    sentences: Sequence[Sentence], indices: Sequence[int], task: TaskContext = NULL_TASK
) -> list[Duplicate]:
    """Compare the sentences at `indices`, ignoring case. MinHash selects the near-duplicates."""
    first_indices: dict[_Forms, int] = {}
    buckets: dict[tuple[int, int], list[_Forms]] = defaultdict(list)
    duplicates = []
    for index in indices:
        task.check_cancelled()
        forms = _normalize_forms(sentences[index])
        is_exact = first_indices.setdefault(forms, index) != index
        original_forms = forms if is_exact else _find_similar_forms(forms, buckets)
        if original_forms:
            original = first_indices[original_forms]
            differences = find_differences(sentences[index], sentences[original])
            if differences or len(forms) >= MIN_DUPLICATE_LENGTH:
                duplicates.append(Duplicate(index, original, is_exact, differences))
    return duplicates


def align_words(first: Sentence, second: Sentence) -> dict[int, int]:
    """Map the word numbers of `first` to those of the same words in `second`, and 0 to 0."""
    matcher = SequenceMatcher(None, _normalize_forms(first), _normalize_forms(second), False)
    return {0: 0} | {
        start + offset: other_start + offset
        for start, other_start, size in matcher.get_matching_blocks()
        for offset in range(1, size + 1)
    }


def find_differences(first: Sentence, second: Sentence) -> tuple[tuple[int, int], ...]:
    """An arc is compared only if both of its heads are words that the sentences share."""
    alignment = align_words(first, second)
    shared = set(alignment.values())
    differences = []
    for word, other in list(alignment.items())[1:]:
        row, other_row = first.words[word - 1], second.words[other - 1]
        head, other_head = first.heads[word - 1], second.heads[other - 1]
        is_comparable = head in alignment and other_head in shared
        has_other_arc = (alignment.get(head or 0), row.deprel) != (other_head, other_row.deprel)
        if row.upos != other_row.upos or (is_comparable and has_other_arc):
            differences.append((word, other))
    return tuple(differences)


def _normalize_forms(sentence: Sentence) -> _Forms:
    return tuple(unicodedata.normalize("NFC", "\t".join(sentence.forms)).casefold().split("\t"))


def _find_similar_forms(
    forms: _Forms, buckets: dict[tuple[int, int], list[_Forms]]
) -> _Forms | None:
    """Return an earlier, similar sentence, or else add `forms` to `buckets`."""
    if len(forms) < MIN_DUPLICATE_LENGTH:
        return None
    hashes = [zlib.crc32(f"{a}\t{b}".encode(errors="replace")) for a, b in pairwise(forms)]
    keys = [
        (seed, min(value * (2_654_435_761 + 40_504 * seed) & 0xFFFFFFFF for value in hashes))
        for seed in range(_HASH_COUNT)
    ]
    vocabulary = set(forms)
    for key in keys:
        for other in buckets[key][-_MAX_COMPARISONS_PER_BUCKET:]:
            if (
                2 * len(vocabulary.intersection(other)) > len(vocabulary)
                and SequenceMatcher(None, forms, other, False).ratio() >= MIN_SIMILARITY
            ):
                return other
    for key in keys:
        buckets[key].append(forms)
    return None
