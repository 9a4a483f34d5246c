"""Stable identifiers for the sentences of a document.

A key stays with its sentence through edits, reloads and insertions elsewhere, and returns when a
deletion is undone. Keys are numbers in document order, so a lookup is a binary search.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from annotator.editor.document.alignment import align_sentences
from annotator.editor.document.patches import Patch, compute_patches
from annotator.treebank.sentence import Sentence

type SentenceKey = int | Fraction


class KeyIndex:
    """The key of each sentence index."""

    def __init__(self) -> None:
        self.keys: list[SentenceKey] = []
        # Maps each removed key to that of the sentence which absorbed it, or else to itself.
        self._replacements: dict[SentenceKey, SentenceKey] = {}
        self._removed_keys: defaultdict[Sentence, set[SentenceKey]] = defaultdict(set)

    def get_index(self, key: SentenceKey) -> int | None:
        index = bisect_left(self.keys, key)
        return index if index < len(self.keys) and self.keys[index] == key else None

    def get_nearest_index(self, key: SentenceKey) -> int:
        while (replacement := self._replacements.get(key, key)) != key:
            key = replacement
        return max(min(bisect_left(self.keys, key), len(self.keys) - 1), 0)

    def apply_patch(self, start: int, patch: Patch) -> None:
        """Update the keys for `patch`, whose first sentence has the document index `start`."""
        if len(patch.old) == len(patch.new) == 1:
            return
        for hunk in compute_patches(patch.old, patch.new, start):
            old, new = hunk.old, hunk.new
            if len(old) == len(new) and all(
                a.text == b.text for a, b in zip(old, new, strict=True)
            ):
                continue
            pairs = align_sentences(old, new).items() if old and new else ()
            bounds = [(-1, -1), *pairs, (len(old), len(new))]
            for left, right in reversed(list(pairwise(bounds))):
                self._replace_run(
                    hunk.start + left[0] + 1,
                    old[left[0] + 1 : right[0]],
                    new[left[1] + 1 : right[1]],
                    is_joined=right[1] > 0,
                )

    def _replace_run(
        self, start: int, old: Sequence[Sentence], new: Sequence[Sentence], is_joined: bool
    ) -> None:
        """Pair `old` and `new` by position, then remove or insert the surplus.

        If `is_joined`, the preceding sentence has absorbed the removed ones.
        """
        kept_count = min(len(old), len(new))
        index = start + kept_count
        if removed := old[kept_count:]:
            for key, sentence in zip(self.keys[index : index + len(removed)], removed, strict=True):
                self._replacements[key] = self.keys[index - 1] if is_joined else key
                self._removed_keys[sentence].add(key)
            del self.keys[index : index + len(removed)]
        elif inserted := new[kept_count:]:
            self.keys[index:index] = self._allocate_keys(index, inserted)

    def _allocate_keys(self, index: int, sentences: Sequence[Sentence]) -> list[SentenceKey]:
        lower = self.keys[index - 1] if index else None
        upper = self.keys[index] if index < len(self.keys) else None
        allocated: list[SentenceKey] = []
        for position, sentence in enumerate(sentences):
            previous_keys = self._removed_keys.get(sentence, set())
            key = min((k for k in previous_keys if _is_between(lower, k, upper)), default=None)
            if key is None:
                key = self._create_key(lower, upper, len(sentences) - position)
            else:
                previous_keys.remove(key)
                del self._replacements[key]
            allocated.append(lower := key)
        return allocated

    def _create_key(
        self, lower: SentenceKey | None, upper: SentenceKey | None, remaining_count: int
    ) -> SentenceKey:
        """Return a never-used key above `lower`, leaving room for `remaining_count` keys."""
        if lower is None:
            lower = (0 if upper is None else upper) - remaining_count - 1
        step: SentenceKey = 1 if upper is None else Fraction(upper - lower, remaining_count + 1)
        while lower + step in self._replacements:
            step = Fraction(step, 2)
        return lower + step


def _is_between(lower: SentenceKey | None, key: SentenceKey, upper: SentenceKey | None) -> bool:
    return (lower is None or lower < key) and (upper is None or key < upper)
