"""Dictionary features for scripts in which spaces do not delimit words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.parser.tokenizer.characters import fold_character
from annotator.parser.tokenizer.linear import MIXER, Arrays, Hashes

type Offsets = NDArray[np.int64]

MAX_WORD_LENGTH = 16
_BASE = 0x100000001B3
_COST_SCALE = 8  # A cost is this multiple of a word's negative log-probability.
_UNKNOWN_CHARACTER_COST = 14 * _COST_SCALE


class SubstringHasher:
    """Hashes many substrings of a text at once, from the prefix sums of a polynomial hash."""

    def __init__(self, codes: Hashes) -> None:
        def compute_powers(base: int) -> Hashes:
            return np.full(len(codes), base, dtype=np.uint64).cumprod(dtype=np.uint64)

        self._sums = np.cumsum(codes * compute_powers(_BASE))
        self._inverses = compute_powers(pow(_BASE, -1, 1 << 64))

    def __call__(self, start: Offsets, stop: Offsets) -> Hashes:
        """Hash each `codes[start:stop]`. `start` must be at least 1."""
        hashes: Hashes = (self._sums[stop - 1] - self._sums[start - 1]) * self._inverses[start]
        return hashes


@dataclass(frozen=True)
class WordDictionary:
    """A unigram model: the sorted hashes of folded words, and the cost of each."""

    keys: NDArray[np.uint32]
    costs: NDArray[np.uint8]

    @classmethod
    def from_counts(cls, counts: Mapping[str, float]) -> WordDictionary:
        words = [word for word in counts if 0 < len(word) <= MAX_WORD_LENGTH]
        codes = np.array([0, *(ord(fold_character(c)) for w in words for c in w)], dtype=np.uint64)
        bounds = np.cumsum([1, *map(len, words)])
        hashes = _shorten_hashes(SubstringHasher(codes)(bounds[:-1], bounds[1:]))
        keys, inverse = np.unique(hashes, return_inverse=True)
        totals = np.bincount(inverse, [counts[word] for word in words])
        costs = np.rint(np.log(totals.sum() / totals)) * _COST_SCALE
        return cls(keys, np.clip(costs, 1, 255).astype(np.uint8))

    def merge_words(self, other: WordDictionary) -> WordDictionary:
        """Return this dictionary with the words that only `other` has."""
        keys, first = np.unique(np.concatenate([self.keys, other.keys]), return_index=True)
        return WordDictionary(keys, np.concatenate([self.costs, other.costs])[first])

    def to_arrays(self, name: str) -> Arrays:
        deltas = np.diff(self.keys, prepend=np.uint32(0))
        return {f"{name}.deltas": deltas, f"{name}.costs": self.costs}

    @classmethod
    def from_arrays(cls, name: str, arrays: Arrays) -> WordDictionary:
        keys = np.cumsum(arrays[f"{name}.deltas"].astype(np.uint32), dtype=np.uint32)
        return cls(keys, arrays[f"{name}.costs"].astype(np.uint8).reshape(keys.shape))

    def match_words(self, hasher: SubstringHasher, size: int) -> DictionaryMatches:
        """Find this dictionary's words in the hashed text of `size` characters."""
        ending, starting, crossing = np.zeros((3, size + 1), dtype=np.uint64)
        arcs: list[list[tuple[int, int]]] = [[] for _ in range(size + 1)]
        for length in range(1, min(MAX_WORD_LENGTH + 1, size) if len(self.keys) else 0):
            starts = np.arange(1, size - length + 1)
            hashes = _shorten_hashes(hasher(starts, starts + length))
            indices = np.searchsorted(self.keys, hashes) % len(self.keys)
            is_word = self.keys[indices] == hashes
            starts = starts[is_word]
            starting[starts] = ending[starts + length] = length
            for offset in range(1, length):
                crossing[starts + offset] = length
            costs = self.costs[indices[is_word]].tolist()
            for start, cost in zip(starts.tolist(), costs, strict=True):
                arcs[start + length].append((start, cost))
        return DictionaryMatches(ending, starting, crossing, *_find_best_path(arcs))


@dataclass(frozen=True)
class DictionaryMatches:
    """For each gap, the lengths of the longest words that end at, start at and cross it.

    `before` and `after` are the distances to the adjacent boundaries of the most probable
    segmentation, and `is_boundary` is 1 at those boundaries.
    """

    ending: Hashes
    starting: Hashes
    crossing: Hashes
    is_boundary: Hashes
    before: Hashes
    after: Hashes


def _find_best_path(arcs: list[list[tuple[int, int]]]) -> tuple[Hashes, Hashes, Hashes]:
    """Viterbi search. `arcs[stop]` holds the start and the cost of each word that ends there."""
    totals, previous = [0] * len(arcs), [0] * len(arcs)
    for stop in range(1, len(arcs)):
        best, best_start = totals[stop - 1] + _UNKNOWN_CHARACTER_COST, stop - 1
        for start, cost in arcs[stop]:
            if totals[start] + cost < best:
                best, best_start = totals[start] + cost, start
        totals[stop], previous[stop] = best, best_start
    path = [len(arcs) - 1]
    while path[-1]:
        path.append(previous[path[-1]])
    boundaries, gaps = np.array([-1, *reversed(path), len(arcs)]), np.arange(len(arcs))
    before = gaps - boundaries[np.searchsorted(boundaries, gaps) - 1]
    after = boundaries[np.searchsorted(boundaries, gaps, side="right")] - gaps
    is_boundary = np.isin(gaps, boundaries)
    return is_boundary.astype(np.uint64), before.astype(np.uint64), after.astype(np.uint64)


def _shorten_hashes(hashes: Hashes) -> NDArray[np.uint32]:
    return (((hashes ^ (hashes >> np.uint64(31))) * MIXER) >> np.uint64(35)).astype(np.uint32)
