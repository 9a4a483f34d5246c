"""Encodes a user's pins as input to the second pass.

Forbidding the arcs that contradict a pin saves few corrections. It helps more to know which
prediction the pin overturned: when a word is detached from its head, its siblings often follow,
and the old head is often demoted. So the network first parses without pins, and then runs its
upper layers again, given both the pins and how they differ from the first pass.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from annotator.parser.modules.arc_scorers import DISTANCE_CLASS_COUNT, classify_distances
from annotator.parser.modules.batch import Cells

PIN_COLUMNS = ("head", "deprel", "upos")
FLAG_COUNT = 6
MESSAGE_COUNT = 8
ARC_HINT_COUNT = 12
GATE_GAIN = 3  # a hint must be able to outweigh a confident first pass


class FirstPassOutput(NamedTuple):
    """The first pass, without gradients: word vectors and probabilities."""

    vectors: Tensor  # [B, N, size]
    head: Tensor  # [B, dependent, head]
    deprel: Tensor  # [B, N, labels] for the likeliest head
    upos: Tensor  # [B, N, tags]

    def select_rows(self, rows: Tensor) -> FirstPassOutput:
        return FirstPassOutput(*(tensor[rows] for tensor in self))


class ConstraintEncoder(nn.Module):
    def __init__(self, size: int, inner: int, labels: int, tags: int) -> None:
        super().__init__()
        self.content = nn.Linear(size, inner)
        self.label = nn.Embedding(labels + 1, inner)
        self.tag = nn.Embedding(tags + 1, inner)
        self.distance = nn.Embedding(DISTANCE_CLASS_COUNT + 1, inner)
        self.first_pass_label = nn.Linear(labels, inner, bias=False)
        self.flags = nn.Linear(FLAG_COUNT, inner)
        self.out = nn.Sequential(
            nn.Linear(MESSAGE_COUNT * inner, 3 * inner), nn.GELU(), nn.Linear(3 * inner, size)
        )
        self.gates = nn.Linear(size, ARC_HINT_COUNT)
        for table in (self.label, self.tag, self.distance):
            nn.init.normal_(table.weight, std=0.5)
        nn.init.zeros_(self.gates.weight)

    def forward(self, first_pass: FirstPassOutput, pins: Cells) -> tuple[Tensor, Tensor]:
        """Return the vector to add to each word [B, N, size], and arc hints [B, hints, N, N]."""
        positions = torch.arange(first_pass.head.shape[1], device=first_pass.head.device)
        has_head = pins["head"] >= 0
        surprises = [
            _compute_surprise(getattr(first_pass, column), pins[column]) for column in PIN_COLUMNS
        ]
        surprise = torch.stack(surprises).amax(0)
        is_pinned = find_pinned_words(pins)
        # Users tend to correct from left to right, so words before a correction are often right.
        is_reviewed = surprise.flip(1).cummax(1).values.flip(1)
        flags = torch.stack([*surprises, is_pinned, is_reviewed, surprise.cummax(1).values], -1)

        pinned = (pins["head"][..., None] == positions).float()
        gained = pinned * surprises[0][..., None]
        lost = first_pass.head * (1 - pinned) * has_head[..., None]
        kept = first_pass.head * ~has_head[..., None]

        distances = (classify_distances(positions, pins["head"]) + 1) * has_head
        own = (
            self.content(first_pass.vectors)
            + self.label(pins["deprel"] + 1)
            + self.tag(pins["upos"] + 1)
            + self.distance(distances)
            + self.first_pass_label(first_pass.deprel)
            + self.flags(flags)
        )
        pinned_vectors = nn.functional.gelu(own) * is_pinned[..., None]
        unexpected = pinned_vectors * surprise[..., None]
        messages = [
            own,
            pinned @ own,  # my pinned head
            pinned.mT @ pinned_vectors,  # my pinned children
            pinned.mT @ unexpected,  # those of them that are unexpected
            lost.mT @ pinned_vectors,  # children taken from me
            kept @ unexpected,  # my head was corrected
            kept @ (lost.mT @ pinned_vectors),  # my siblings left
            kept @ (pinned.mT @ unexpected),  # I have new siblings
        ]
        hints = [
            kept @ gained,  # follow my head to its new head
            kept @ gained.mT,  # move to my head's new child
            kept @ (lost.mT @ gained),  # follow a sibling
            lost.mT @ gained,  # follow a child that left me
            gained.mT @ lost,  # attach to my new child's old head
            gained.mT @ (lost @ first_pass.head),  # take that old head's place
            lost.sum(1, keepdim=True).clamp(max=1).expand_as(lost),
            gained.sum(1, keepdim=True).clamp(max=1).expand_as(lost),
            pinned.mT,
            _find_crossings(pins["head"], positions),
            kept,
            kept * is_reviewed[..., None],
        ]
        return self.out(torch.cat(messages, -1)), torch.stack(hints, 1)

    def score_hints(self, vectors: Tensor, hints: Tensor) -> Tensor:
        """Return the term [B, N, N] that `hints` add to the arc scores, gated by each dependent."""
        gates: Tensor = GATE_GAIN * self.gates(vectors)
        return (gates.mT[..., None] * hints).sum(1)


def select_pinned_sentences(pins: Cells) -> tuple[Tensor, Cells]:
    """Return the rows that have any pin, and their pins."""
    rows = find_pinned_words(pins).any(1).nonzero()[:, 0]
    return rows, {column: cells[rows] for column, cells in pins.items()}


def find_pinned_words(pins: Cells) -> Tensor:
    return torch.stack([pins[column] >= 0 for column in PIN_COLUMNS]).any(0)


def _compute_surprise(probabilities: Tensor, pins: Tensor) -> Tensor:
    expected = probabilities.gather(2, pins.clamp(min=0)[..., None]).squeeze(2)
    return (1 - expected) * (pins >= 0)


def _find_crossings(heads: Tensor, positions: Tensor) -> Tensor:
    """Return 1 where an arc would cross a pinned one."""
    low, high = (
        torch.minimum(heads, positions)[..., None],
        torch.maximum(heads, positions)[..., None],
    )
    inside = ((low < positions) & (positions < high) & (low >= 0)).float()
    outside = ((positions < low) | (high < positions)).float()
    one_way = inside.mT @ outside
    return (one_way + one_way.mT).clamp(max=1)
