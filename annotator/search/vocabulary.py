"""String interning, so that a test runs once per distinct value instead of once per word."""

import unicodedata
from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Mask = NDArray[np.bool_]
UNDEFINED = 0


class Vocabulary(dict[str, int]):
    """Assigns an integer code to each new string. Canonically equivalent strings share a code."""

    def __init__(self) -> None:
        super().__init__()
        self.strings: list[str | None] = [None]

    def __missing__(self, text: str) -> int:
        composed = unicodedata.normalize("NFC", text)
        if composed != text:
            code = self[composed]
        else:
            code = len(self.strings)
            self.strings.append(text)
        self[text] = code
        return code

    def encode_strings(self, texts: Collection[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, texts), np.int32, len(texts))

    def get_code(self, text: str | None) -> int:
        return UNDEFINED if text is None else self[text]

    def map_codes(self, codes: Ints, transform: Callable[[str], str | None]) -> Ints:
        """Return the codes of `transform(string)`. UNDEFINED maps to UNDEFINED."""
        table = np.zeros(len(self.strings), np.int32)
        for code in self.get_distinct_codes(codes):
            text = self.strings[code]
            table[code] = self.get_code(None if text is None else transform(text))
        return table[codes]

    def get_distinct_codes(self, codes: Ints) -> list[int]:
        present = np.zeros(len(self.strings), np.bool_)
        present[codes] = True
        return [*np.flatnonzero(present).tolist()]


def encode_numbers(numbers: Ints, vocabulary: Vocabulary) -> Ints:
    """Return the codes of the decimal representations of `numbers`."""
    values, inverse = np.unique(numbers, return_inverse=True)
    return vocabulary.encode_strings([str(value) for value in values.tolist()])[inverse]
