"""Word alignment between two tokenizations of one text, by the CoNLL 2018 rules.

Words align when their character spans are equal. Words in multiword tokens have no span of their
own, and align by the longest common subsequence of their forms. The rules do not cover differing
texts; those are aligned by a diff of the forms.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np

from annotator.scoring.word_table import Indices, WordTable
from annotator.treebank.matching import SPACES


def align_words(gold: WordTable, system: WordTable) -> tuple[Indices, Indices]:
    """Return the indices of the aligned words in `gold` and in `system`, in ascending order."""
    if gold.has_same_tokens(system):
        return np.arange(len(gold)), np.arange(len(gold))
    if gold.characters == system.characters:
        pairs = _align_by_offsets(_Cursor(gold), _Cursor(system))
    else:
        pairs = _align_by_forms(gold.get_column("form"), system.get_column("form"))
    table = np.array(list(pairs), dtype=np.int64).reshape(-1, 2)
    return table[:, 0], table[:, 1]


def _align_by_forms(gold: list[str], system: list[str]) -> Iterator[tuple[int, int]]:
    """Align equal runs of forms, and replaced runs of equal length, which are retyped words."""
    opcodes = SequenceMatcher(None, gold, system, autojunk=False).get_opcodes()
    for _, gold_start, gold_stop, system_start, system_stop in opcodes:
        if gold_stop - gold_start == system_stop - system_start:
            yield from zip(
                range(gold_start, gold_stop), range(system_start, system_stop), strict=True
            )


class _Cursor:
    """An index into a word table. Uses lists, because scalar access to numpy arrays is slow."""

    def __init__(self, words: WordTable) -> None:
        self.index = 0
        self.size = len(words)
        self.starts: list[int] = words.spans.starts.tolist()
        self.ends: list[int] = words.spans.ends.tolist()
        self.in_multiword: list[bool] = words.spans.in_multiword.tolist()
        self.forms = words.get_column("form")

    def is_inside_span(self, end: int) -> bool:
        """Return whether the current word is in the multiword span that ends at offset `end`."""
        index = self.index
        if index == self.size:
            return False
        return self.starts[index] < end if self.in_multiword[index] else self.ends[index] <= end

    def get_forms_since(self, start: int) -> list[str]:
        return [
            (form if self.in_multiword[index] else SPACES.sub("", form)).lower()
            for index, form in enumerate(self.forms[start : self.index], start)
        ]


def _align_by_offsets(gold: _Cursor, system: _Cursor) -> Iterator[tuple[int, int]]:
    while gold.index < gold.size and system.index < system.size:
        i, j = gold.index, system.index
        if gold.in_multiword[i] or system.in_multiword[j]:
            yield from _align_multiword_span(gold, system)
        elif gold.starts[i] > system.starts[j]:
            system.index += 1
        else:
            if (gold.starts[i], gold.ends[i]) == (system.starts[j], system.ends[j]):
                yield i, j
                system.index += 1
            gold.index += 1


def _align_multiword_span(gold: _Cursor, system: _Cursor) -> Iterator[tuple[int, int]]:
    """Consume the shortest span that cuts no multiword token, and yield its aligned words."""
    leading, other = (gold, system) if gold.in_multiword[gold.index] else (system, gold)
    start, end = leading.starts[leading.index], leading.ends[leading.index]
    if not other.in_multiword[other.index] and other.starts[other.index] < start:
        other.index += 1
    gold_start, system_start = gold.index, system.index
    while gold.is_inside_span(end) or system.is_inside_span(end):
        is_gold_next = system.index == system.size or (
            gold.index < gold.size and gold.starts[gold.index] <= system.starts[system.index]
        )
        trailing = gold if is_gold_next else system
        if trailing.in_multiword[trailing.index]:
            end = max(end, trailing.ends[trailing.index])
        trailing.index += 1
    forms = gold.get_forms_since(gold_start), system.get_forms_since(system_start)
    for i, j in _find_longest_common_subsequence(*forms):
        yield gold_start + i, system_start + j


def _find_longest_common_subsequence(
    left: list[str], right: list[str]
) -> Iterator[tuple[int, int]]:
    """Yield the index pairs of an LCS. Ties skip a `left` item, as in the official scorer."""
    lengths = [[0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for i in reversed(range(len(left))):
        for j in reversed(range(len(right))):
            if left[i] == right[j]:
                lengths[i][j] = lengths[i + 1][j + 1] + 1
            else:
                lengths[i][j] = max(lengths[i + 1][j], lengths[i][j + 1])
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] == right[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif lengths[i][j] == lengths[i + 1][j]:
            i += 1
        else:
            j += 1
