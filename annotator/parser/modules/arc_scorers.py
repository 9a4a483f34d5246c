"""Scores for arcs and for their labels (after Dozat and Manning 2017)."""

from functools import cache

import torch
from torch import Tensor, nn

from annotator.parser.modules.batch import gather_vectors
from annotator.parser.modules.dropout import Dropout

MASKED_SCORE = -1e4
DISTANCE_STEPS = (1, 2, 3, 4, 5, 7, 10, 15, 25)
DISTANCE_CLASS_COUNT = 2 * len(DISTANCE_STEPS) + 2


@cache
def _get_distance_steps(device: torch.device) -> Tensor:
    return torch.tensor(DISTANCE_STEPS, device=device)


def classify_distances(dependents: Tensor, heads: Tensor) -> Tensor:
    """Return signed distance buckets that widen with distance; the root as head has class 0."""
    offset = heads - dependents
    steps = _get_distance_steps(offset.device)
    coarse = torch.bucketize(offset.abs(), steps, right=True)
    return (coarse * offset.sign() + len(DISTANCE_STEPS) + 1) * (heads > 0)


class ArcScorer(nn.Module):
    def __init__(self, inputs: int, size: int, dropout: float) -> None:
        super().__init__()
        self.roles = nn.Sequential(nn.Linear(inputs, 2 * size), nn.GELU(), Dropout(dropout))
        self.biaffine = nn.Linear(size, size)
        self.distance = nn.Linear(size, DISTANCE_CLASS_COUNT)
        nn.init.zeros_(self.biaffine.weight)

    def forward(self, vectors: Tensor) -> Tensor:
        """[B, dependent, head] from [B, N, inputs]."""
        dependents, heads = self.roles(vectors).chunk(2, -1)
        positions = torch.arange(vectors.shape[1], device=vectors.device)
        classes = classify_distances(positions[:, None], positions).expand(len(vectors), -1, -1)
        scores: Tensor = self.biaffine(dependents) @ heads.mT
        by_distance: Tensor = self.distance(dependents).gather(2, classes)
        return scores + by_distance


def mask_arcs(scores: Tensor, is_word: Tensor) -> Tensor:
    """Mask padding, and each word itself, as a head."""
    positions = torch.arange(is_word.shape[1], device=is_word.device)
    allowed = (is_word[:, None] & (positions[:, None] != positions)) | (positions == 0)
    return scores.masked_fill(~allowed, MASKED_SCORE)


class LabelScorer(nn.Module):
    def __init__(self, inputs: int, size: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.dependent = nn.Linear(inputs, 2 * size)
        self.head = nn.Linear(inputs, 2 * size)
        self.distance = nn.Embedding(DISTANCE_CLASS_COUNT, size)
        self.out = nn.Sequential(Dropout(dropout), nn.Linear(2 * size, labels))
        nn.init.normal_(self.distance.weight, std=0.1)

    def forward(self, vectors: Tensor, heads: Tensor) -> Tensor:
        """[B, N, labels] for the arcs from `heads` [B, N]."""
        own, own_factor = self.dependent(vectors).chunk(2, -1)
        other, other_factor = self.head(gather_vectors(vectors, heads)).chunk(2, -1)
        positions = torch.arange(heads.shape[1], device=heads.device)
        summed = nn.functional.gelu(
            own + other + self.distance(classify_distances(positions, heads))
        )
        scores: Tensor = self.out(torch.cat([summed, own_factor * other_factor.tanh()], -1))
        return scores
