"""The output of one pass of the network for a batch."""

from typing import NamedTuple

from torch import Tensor

from annotator.parser.modules.batch import Cells, WordBatch


class Scores(NamedTuple):
    words: WordBatch
    vectors: Tensor  # [B, N, size]
    arcs: Tensor  # [B, dependent, head]
    tags: dict[str, Tensor]  # for each of TAG_COLUMNS [B, N, values]

    def select_rows(self, rows: Tensor) -> Scores:
        tags = {column: scores[rows] for column, scores in self.tags.items()}
        return Scores(self.words.select_rows(rows), self.vectors[rows], self.arcs[rows], tags)

    def complete_heads(self, known: Cells) -> Tensor:
        """Return [B, N]: the known head of each word, or else its likeliest."""
        return known["head"].where(known["head"] >= 0, self.arcs.argmax(-1))

    def replace_rows(self, rows: Tensor, other: Scores) -> None:
        self.vectors[rows] = other.vectors
        self.arcs[rows] = other.arcs
        for column, scores in self.tags.items():
            scores[rows] = other.tags[column]
