"""Features for classifying each gap between two characters as a token boundary or not."""

from collections.abc import Callable, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from annotator.parser.tokenizer import rules
from annotator.parser.tokenizer.characters import MARK, classify_character, fold_character
from annotator.parser.tokenizer.dictionary import Offsets, SubstringHasher, WordDictionary
from annotator.parser.tokenizer.linear import Examples, Hashes, hash_templates

_PAD = 6
_PRIOR = 2.5
_WORD_CLASSES = [ord(c) for c in "aAo0hkt" + MARK]


class CharacterArrays:
    """A text as arrays. Offset i is the gap before character i."""

    def __init__(self, text: str, word_characters: str = "") -> None:
        padded = " " * _PAD + text + " " * _PAD
        codes = np.frombuffer(padded.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
        distinct, indices = np.unique(codes, return_inverse=True)

        def map_characters(function: Callable[[str], str]) -> Hashes:
            return np.array([ord(function(chr(c))) for c in distinct], dtype=np.uint64)[indices]

        self._codes = codes
        self._folded = map_characters(fold_character)
        self._classes = map_characters(classify_character)
        self._is_word_character = np.isin(codes, [ord(c) for c in word_characters])
        self.is_non_space: NDArray[np.bool_] = self._folded[_PAD:-_PAD] != ord(" ")
        self.rule_starts = np.zeros(len(text), dtype=np.bool_)
        self.rule_starts[rules.split_tokens_by_rule(text, word_characters)[:, 0]] = True

    def find_gaps(self, across_spaces: bool) -> Offsets:
        """Return the gaps to classify; with `across_spaces`, also those after a single space."""
        at = np.flatnonzero(self.is_non_space) + _PAD
        joinable = self._folded[at - 1] != ord(" ")
        if across_spaces:
            joinable |= (self._codes[at - 1] == ord(" ")) & (self._folded[at - 2] != ord(" "))
        is_fixed = (self._classes[at] == ord(MARK)) | (self._codes[at - 1] == 0x200D)
        is_protected = self._is_word_character[at] | self._is_word_character[at - 1]
        is_fixed |= is_protected & ~self.rule_starts[at - _PAD]
        gaps: Offsets = at[joinable & ~is_fixed] - _PAD
        return gaps

    def get_class_pairs(self, gaps: Offsets) -> Offsets:
        """Encode the character classes on the two sides of each gap as one integer."""
        at = gaps + _PAD
        return (self._classes[at - 1] << np.uint64(21) | self._classes[at]).astype(np.int64)

    def filter_ambiguous_gaps(self, gaps: Offsets, unambiguous_pairs: Set[int]) -> Offsets:
        """Drop the gaps whose class pair the rules decide correctly, such as two letters."""
        return gaps[~np.isin(self.get_class_pairs(gaps), list(unambiguous_pairs))]

    def filter_known_gaps(self, gaps: Offsets, classes: str) -> Offsets:
        """Keep the gaps that have one of `classes` on both sides."""
        is_known = np.isin(self._classes, [ord(c) for c in classes])
        return gaps[is_known[gaps + _PAD - 1] & is_known[gaps + _PAD]]

    def build_spans(self, starts: NDArray[np.bool_]) -> rules.Spans:
        """Return the token spans, given a mask of each token's first character."""
        offsets = np.flatnonzero(self.is_non_space)
        first = np.flatnonzero(starts[offsets])
        last = np.append(first[1:], len(offsets))[: len(first)] - 1
        return np.stack([offsets[first], offsets[last] + 1], axis=1)

    def build_examples(self, gaps: Offsets, dictionaries: Sequence[WordDictionary]) -> Examples:
        at = gaps + _PAD
        c = {k: self._folded[at + k] for k in range(-4, 4)}
        t = {k: self._classes[at + k] for k in range(-4, 4)}
        by_rule = self.rule_starts[gaps].astype(np.uint64)
        hasher = SubstringHasher(self._folded)

        # A chunk lies between spaces; a run is the letters and digits next to the gap's characters.
        chunk_start, chunk_stop = _find_extent(self._folded == ord(" "), at - 1, at)
        in_word = np.isin(self._classes, _WORD_CLASSES)
        run_start, run_stop = _find_extent(~in_word, at - 2, at + 1)
        chunk_left, chunk_right = hasher(chunk_start, at), hasher(at, chunk_stop)
        run_left, run_right = hasher(run_start, at), hasher(at, run_stop)
        left_size = np.minimum(at - run_start, 6).astype(np.uint64)
        right_size = np.minimum(run_stop - at, 6).astype(np.uint64)
        initial, following = self._classes[run_start], self._classes[chunk_stop + 1]
        is_last = (chunk_stop == at + 1).astype(np.uint64)
        before_run = self._classes[run_start - 1]
        address = np.cumsum(np.isin(self._folded, [ord("@"), ord("/"), ord("_")]))
        signs = np.minimum(address[chunk_stop] - address[chunk_start - 1], 3).astype(np.uint64)

        grams = [(a, b) for a in range(-3, 3) for b in range(a + 1, 4) if b - a <= 3]
        templates = [[c[k] for k in range(a, b)] for a, b in grams]
        templates += [
            [by_rule],
            [by_rule, t[-1], t[0]],
            [by_rule, signs, t[-1], t[0]],
            [t[-2], t[-1], t[0]],
            [t[-1], t[0], t[1]],
            [t[-2], t[-1], t[0], t[1]],
            [t[-3], t[-2], t[-1], t[0], t[1], t[2]],
            [t[-4], t[-3], t[-2], t[-1], t[0]],
            [t[-1], t[0], t[1], t[2], t[3]],
            [c[-2], c[-1], c[0], c[1]],
            [c[-1], t[0]],
            [t[-1], c[0]],
            [chunk_left, t[0]],
            [t[-1], chunk_right],
            [chunk_left, chunk_right],
            [run_left, t[0]],
            [run_left, t[0], is_last],
            [run_left, initial, t[0], is_last, following],
            [t[-1], run_right],
            [run_left, run_right],
            [before_run, initial, left_size, t[0], is_last],
            [initial, left_size, t[0], is_last, following],
            [before_run, left_size, t[-1], t[0], right_size, self._classes[run_stop]],
        ]
        # A word that spans a space ends one character before the gap after that space.
        left = at - (c[-1] == ord(" "))
        votes = [t[-1], t[0]]
        for dictionary in dictionaries:
            matches = dictionary.match_words(hasher, len(self._folded))
            ending, starting = matches.ending[left], matches.starting[at]
            crossing, is_boundary = matches.crossing[at], matches.is_boundary[at]
            before, after = matches.before[left].astype(int), matches.after[at].astype(int)
            left_word = hasher(np.maximum(left - before, 1), left)
            right_word = hasher(at, np.minimum(at + after, len(self._folded)))
            votes.append(is_boundary)
            templates += [
                [is_boundary, t[-1], t[0]],
                [is_boundary, matches.before[left], matches.after[at]],
                [is_boundary, left_word],
                [is_boundary, right_word],
                [is_boundary, left_word, matches.after[at]],
                [is_boundary, matches.before[left], right_word],
                [is_boundary, matches.is_boundary[at - 1], matches.is_boundary[at + 1]],
                [is_boundary, crossing],
                [ending, t[0]],
                [starting, t[-1]],
                [ending, starting, np.minimum(crossing, 1)],
                list(votes),
            ]
        prior = np.where(by_rule, _PRIOR, -_PRIOR).astype(np.float32)
        return Examples(hash_templates(templates), prior)


def _find_extent(
    is_delimiter: NDArray[np.bool_], left: Offsets, right: Offsets
) -> tuple[Offsets, Offsets]:
    """Return the offsets after the last delimiter up to `left`, and of the first from `right`."""
    delimiters = np.flatnonzero(is_delimiter)
    start = delimiters[np.searchsorted(delimiters, left, side="right") - 1] + 1
    return start, delimiters[np.searchsorted(delimiters, right)]
