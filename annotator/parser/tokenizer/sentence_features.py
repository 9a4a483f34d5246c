"""Features for classifying each token as sentence-final or not."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from annotator.parser.tokenizer.characters import classify_character, fold_character, get_word_shape
from annotator.parser.tokenizer.linear import Examples, Hashes, hash_templates, hash_text
from annotator.parser.tokenizer.rules import mark_sentence_ends_by_rule

Flags = NDArray[np.bool_]

_PRIOR = 3.0
_DISTANCES = np.array([1, 2, 3, 4, 5, 7, 10, 15, 25, 40, 80])
_WINDOW_RADIUS = 4


@lru_cache(maxsize=1 << 16)
def _hash_token_features(form: str) -> tuple[int, ...]:
    folded = "".join(map(fold_character, form[:40]))
    first = classify_character(form[0])
    views = folded, first + folded, get_word_shape(form), first, first + folded[-2:], folded[-1]
    return tuple(map(hash_text, views))


def build_sentence_examples(forms: Sequence[str], spaced: Flags, closing: Flags) -> Examples:
    """`spaced` marks the tokens before white space, and `closing` the last of each paragraph."""
    count = len(forms)
    position = np.arange(count)
    from_start, to_end = _compute_distances(closing)
    rule_ends = mark_sentence_ends_by_rule(forms, spaced)
    from_stop, to_stop = _compute_distances(rule_ends | closing)

    def get_window(column: Hashes) -> dict[int, Hashes]:
        """Return `column` at each offset from the token, with 0 outside the paragraph."""
        padded = np.pad(column, _WINDOW_RADIUS)
        return {
            k: padded[_WINDOW_RADIUS + k : _WINDOW_RADIUS + k + count]
            * ((-k <= from_start) & (k <= to_end))
            for k in range(-_WINDOW_RADIUS + 1, _WINDOW_RADIUS)
        }

    views = np.array([_hash_token_features(form) for form in forms], dtype=np.uint64).reshape(
        count, 6
    )
    word, cased, form, first, ending, last = (get_window(column) for column in views.T)
    space = get_window(spaced.astype(np.uint64) + np.uint64(1))
    by_rule = rule_ends.astype(np.uint64)
    since, until, opened, remaining = (
        np.searchsorted(_DISTANCES, distance, side="right").astype(np.uint64)
        for distance in (from_stop, to_stop, from_start, to_end)
    )
    opener = cased[0][position - from_stop]
    closer = word[0][position + to_stop]
    # Whether a bracket or a quotation is open, counted from the last rule-based sentence end.
    depth = np.cumsum([(f in "([") - (f in ")]") for f in forms], dtype=np.int64)
    bracketed = (depth > np.append(0, depth)[position - from_stop]).astype(np.uint64)

    templates = [
        [by_rule],
        [by_rule, space[0], bracketed],
        [by_rule, since, first[1]],
        [by_rule, until, first[1]],
        [word[0], space[0]],
        [cased[0]],
        [word[1]],
        [cased[1]],
        [word[-1]],
        [cased[2]],
        [word[-1], word[0]],
        [word[0], cased[1]],
        [cased[1], word[2]],
        [cased[1], form[2]],
        [word[0], first[1], space[0]],
        [word[0], form[1], form[2]],
        [form[0], cased[1]],
        [form[-1], word[0], first[1]],
        [word[-1], word[0], first[1]],
        [last[0], space[0], first[1], space[1]],
        [ending[0], first[1]],
        [ending[0], cased[1]],
        [first[0], ending[1]],
        [first[0], first[1], ending[2]],
        [first[0], first[1], word[2]],
        [word[-1], first[0], first[1]],
        [form[0], form[1], space[0]],
        [form[-1], form[0], form[1]],
        [form[0], form[1], form[2]],
        [first[-1], first[0], first[1], first[2], space[-1], space[0], space[1]],
        [first[-3], first[-2], first[-1], first[0], first[1]],
        [first[0], first[1], first[2], first[3]],
        [since, form[0], first[1]],
        [since, word[0], first[1]],
        [until, first[0], form[1], closer],
        [opened, first[0], first[1]],
        [remaining, first[0], first[1]],
        [opener, since, first[1]],
        [opener, word[0], first[1]],
        [bracketed, word[0], first[1]],
    ]
    return Examples(
        hash_templates(templates), np.where(rule_ends, _PRIOR, -_PRIOR).astype(np.float32)
    )


def _compute_distances(ends: Flags) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each token's distances to the start and the end of its segment."""
    position = np.arange(len(ends))
    stops = np.concatenate([[-1], np.flatnonzero(ends), [len(ends) - 1]])
    segment = np.searchsorted(stops, position)
    return position - stops[segment - 1] - 1, stops[segment] - position
