"""The parser's input for one sentence."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotator.treebank import fields, provenance
from annotator.treebank.sentence import Sentence


class Example(NamedTuple):
    """Forms with their known cells: gold values in training, pins in parsing."""

    forms: Sequence[str]
    cells: Sequence[Mapping[str, str]]
    glosses: Sequence[str] = ()
    """One per word, "" where a word has none; empty for a sentence without glosses."""

    @classmethod
    def from_forms(cls, forms: Sequence[str]) -> Example:
        return cls(forms, [{}] * len(forms))

    @classmethod
    def from_sentence(cls, sentence: Sentence, cells: Sequence[Mapping[str, str]]) -> Example:
        """Read the forms, and from MISC each word's manual `MGloss`, else its `Gloss`."""
        if "Gloss=" not in sentence.source:
            return cls(sentence.forms, cells)
        glosses = tuple(
            fields.get_value(word.misc, "MGloss") or fields.get_value(word.misc, "Gloss") or ""
            for word in map(provenance.remove_predicted_items, sentence.words)
        )
        return cls(sentence.forms, cells, glosses if any(glosses) else ())

    @property
    def heads(self) -> list[int | None]:
        return [int(cells["head"]) if "head" in cells else None for cells in self.cells]

    def get_gloss(self, index: int) -> str:
        return self.glosses[index] if self.glosses else ""

    def clear_cells(self) -> Example:
        return self._replace(cells=[{}] * len(self.forms))
