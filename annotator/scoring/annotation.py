"""One side of a comparison: the sentences of an annotator or a parser."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from annotator.treebank import provenance
from annotator.treebank.columns import COLUMNS
from annotator.treebank.completion import get_unfinished_reason
from annotator.treebank.matching import get_characters, get_flat_cells
from annotator.treebank.sentence import Sentence

type Locator = Callable[[int, int | None], tuple[str, int | None]]


class SentenceIdentity(NamedTuple):
    """The fields by which a sentence is matched with a sentence of another annotation."""

    text: str
    sent_id: str | None


def get_identity(sentence: Sentence) -> SentenceIdentity:
    return SentenceIdentity(get_characters(sentence), sentence.sent_id)


def is_preannotated(sentence: Sentence) -> bool:
    return sentence.meta("parser") is not None


def has_column_values(sentence: Sentence, column: str) -> bool:
    """Return whether any row of `sentence` has a value in the standard `column`."""
    cells = get_flat_cells(sentence)[COLUMNS.index(column) :: len(COLUMNS)]
    return cells.count("_") < len(cells)


@dataclass
class Annotation:
    name: str
    sentences: Sequence[Sentence]
    annotated_columns: tuple[str, ...] | None = None
    """The columns that the project declares as manually annotated; None means all."""
    initial_parses: Mapping[int, Sentence] = field(default_factory=dict)
    """By sentence index, the parse that the annotator was shown before correcting it."""
    locator: Locator | None = None
    """Maps a sentence index and a word ID to a file name and a line number."""

    @cached_property
    def required_columns(self) -> tuple[str, ...]:
        """The columns that a sentence must fill to be scored.

        That is HEAD, so that unlabelled trees count. If there is no tree, or the project does not
        annotate trees, it is the first tag column in use; and none if there are only glosses.
        """
        for column in ("head", "upos", "xpos", "lemma"):
            if column in (self.annotated_columns or COLUMNS) and any(
                has_column_values(sentence, column) for sentence in self.sentences
            ):
                return (column,)
        has_glosses = any("Gloss=" in sentence.source for sentence in self.sentences)
        return () if has_glosses else ("head",)

    @cached_property
    def _identities_and_reasons(self) -> list[tuple[SentenceIdentity, str | None]]:
        # A single pass, because both functions use the same cached cells of a sentence.
        columns = self.required_columns
        return [
            (get_identity(sentence), get_unfinished_reason(sentence, columns))
            for sentence in self.sentences
        ]

    @cached_property
    def identities(self) -> list[SentenceIdentity]:
        return [identity for identity, _ in self._identities_and_reasons]

    @cached_property
    def exclusion_reasons(self) -> list[str | None]:
        """For each sentence, why it is not finished manual annotation, or None if it is."""
        return [reason for _, reason in self._identities_and_reasons]

    @cached_property
    def has_features(self) -> bool:
        return any(has_column_values(sentence, "feats") for sentence in self.sentences)

    def get_unverified_columns(self, indices: Iterable[int]) -> frozenset[str]:
        """Return the columns that may hold unchecked parser output in any of these sentences."""
        columns: set[str] = set()
        for sentence in self.get_sentences(indices):
            columns.update(provenance.get_unverified_columns(sentence))
            if self.annotated_columns is not None and is_preannotated(sentence):
                columns.update(set(provenance.PINNABLE) - set(self.annotated_columns))
        return frozenset(columns)

    def format_location(self, index: int, word: int | None = None) -> str:
        """Format the location of sentence `index`, or of its `word`, for a message."""
        file_name, line = self.locator(index, word) if self.locator else (self.name, None)
        sent_id = self.sentences[index].sent_id
        if line is None:
            suffix = f", word {word}" if word else ""
            return f"{self.name}, sentence {sent_id or index + 1}{suffix}"
        return f"{file_name}:{line}" + (f" ({sent_id})" if sent_id else "")

    def get_sentences(self, indices: Iterable[int]) -> list[Sentence]:
        return [self.sentences[index] for index in indices]
