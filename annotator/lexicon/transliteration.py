"""Learn a character-by-character transliteration from examples."""

from collections import Counter
from itertools import islice

from annotator.lexicon.counts import GroupedCounts

_MAX_EXAMPLE_COUNT = 400
_MAX_REPLACEMENT_LENGTH = 4
_LEARNING_PASS_COUNT = 3
# Below this accuracy on its own examples, the script needs more than a character table.
_MIN_ACCURACY = 0.6


class Transliterator:
    """A character table, derived on demand from the (text, transliteration) examples."""

    def __init__(self) -> None:
        self._examples: Counter[tuple[str, str]] = Counter()
        self._table: dict[str, str] | None = None

    def count_example(self, text: str, transliteration: str, sign: int) -> None:
        example = text.lower(), transliteration.lower()
        self._examples[example] += sign
        if self._examples[example] <= 0:
            del self._examples[example]
        if sign < 0 or len(self._examples) <= _MAX_EXAMPLE_COUNT:
            self._table = None

    def transliterate_text(self, text: str) -> str | None:
        """Return the transliteration of `text`, or None if one of its characters is unknown."""
        if self._table is None:
            self._table = _learn_table(list(islice(self._examples, _MAX_EXAMPLE_COUNT)))
        result = _apply_table(self._table, text.lower())
        return result.capitalize() if result and text[0].isupper() else result


def _apply_table(table: dict[str, str], text: str) -> str | None:
    return "".join(map(table.__getitem__, text)) if set(text) <= table.keys() else None


def _learn_table(examples: list[tuple[str, str]]) -> dict[str, str]:
    """Align examples of equal length, then solve those with one unknown character."""
    votes: GroupedCounts[str, str] = GroupedCounts()
    for text, transliteration in examples:
        if len(text) == len(transliteration):
            for character, replacement in zip(text, transliteration, strict=True):
                votes.add_count(character, replacement, 1)
    table: dict[str, str] = {}
    for _ in range(_LEARNING_PASS_COUNT):
        table = {character: votes.get_most_common(character) or "" for character in votes}
        for text, transliteration in examples:
            if _apply_table(table, text) != transliteration:
                for character, replacement in _solve_example(table, text, transliteration):
                    votes.add_count(character, replacement, 1)
    correct_count = sum(_apply_table(table, text) == expected for text, expected in examples)
    return table if correct_count >= _MIN_ACCURACY * len(examples) else {}


def _solve_example(table: dict[str, str], text: str, expected: str) -> list[tuple[str, str]]:
    """Return the single table entries that would each make `text` give `expected`."""
    solutions = []
    for index, character in enumerate(text):
        before, after = _apply_table(table, text[:index]), _apply_table(table, text[index + 1 :])
        if before is None or after is None:
            continue
        length = len(expected) - len(before) - len(after)
        is_framed = expected.startswith(before) and expected.endswith(after)
        if is_framed and 0 <= length <= _MAX_REPLACEMENT_LENGTH:
            solutions.append((character, expected[len(before) : len(before) + length]))
    return solutions
