"""The sentences that a comparison omitted, and warnings about its input."""

from collections.abc import Set
from dataclasses import dataclass, field

from annotator.runtime.errors import InputError
from annotator.runtime.text import format_count
from annotator.scoring.annotation import Annotation
from annotator.treebank.matching import SPACES


@dataclass
class Omission:
    annotator: str
    reason: str
    first_location: str
    sentence_count: int = 0

    def __str__(self) -> str:
        count = format_count(self.sentence_count, "sentence")
        location = self.first_location
        return f"Left out {count} of {self.annotator}: {self.reason}; first at {location}"


@dataclass
class Diagnostics:
    omissions: dict[tuple[str, str], Omission] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)
    """Keyed by kind. Each message names the first occurrence of its kind."""
    _unverified_columns: set[str] = field(default_factory=set)

    def add_omission(self, annotation: Annotation, index: int, reason: str) -> None:
        key = annotation.name, reason
        if key not in self.omissions:
            self.omissions[key] = Omission(*key, annotation.format_location(index))
        self.omissions[key].sentence_count += 1

    def add_warning(self, kind: str, message: str) -> None:
        self.warnings.setdefault(kind, message)

    def add_unverified_columns(self, columns: Set[str]) -> None:
        if not columns <= self._unverified_columns:
            self._unverified_columns |= columns
            names = ", ".join(sorted(map(str.upper, self._unverified_columns)))
            self.warnings["columns"] = (
                f"Left out {names} in the sentences where they hold unchecked parser output"
            )

    def add_text_mismatch(
        self, left: Annotation, left_index: int, right: Annotation, right_index: int
    ) -> None:
        """Warn about the first token at which the texts of two sentences differ."""
        texts = left.identities[left_index].text, right.identities[right_index].text
        if "text" in self.warnings or texts[0] == texts[1] or not all(texts):
            return
        pairs = enumerate(zip(*texts, strict=False))
        offset = next((index for index, pair in pairs if pair[0] != pair[1]), min(map(len, texts)))
        left_excerpt = _format_excerpt(left, left_index, offset)
        right_excerpt = _format_excerpt(right, right_index, offset)
        self.add_warning("text", f"The text differs: {left_excerpt}, but {right_excerpt}")

    def add_first_sentence_mismatch(self, left: Annotation, right: Annotation) -> None:
        """Explain why two annotations have no sentence in common."""
        if left.sentences and right.sentences:
            self.add_text_mismatch(left, 0, right, 0)

    def create_empty_comparison_error(self) -> InputError:
        return InputError(". ".join(["Nothing can be compared", *self.lines()]))

    def lines(self) -> list[str]:
        """Return all messages. The name is part of the public API."""
        return [*self.warnings.values(), *map(str, self.omissions.values())]


def _format_excerpt(annotation: Annotation, index: int, offset: int) -> str:
    tokens = annotation.sentences[index].tokens
    for token_index, token in enumerate(tokens):
        offset -= len(SPACES.sub("", token.form))
        if offset < 0:
            forms = " ".join(row.form for row in tokens[token_index : token_index + 4])
            return f"{annotation.format_location(index, token.span[0])} has “{forms}”"
    return f"{annotation.format_location(index)} ends after “{tokens[-1].form}”"
