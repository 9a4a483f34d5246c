"""Classifiers of a word's UPOS, XPOS, FEATS and lemma rule."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from annotator.parser.modules.architecture import Architecture
from annotator.parser.vocabulary import TAG_COLUMNS, Vocabulary

LEMMA_RANK = 256
MIN_SPARSE_BUNDLES = 1000


class FeatsTagger(nn.Module):
    """Scores a FEATS bundle as the sum of its features' scores, so rare bundles can win too.

    With `has_bundle_weights`, each bundle adds a score of its own.
    """

    def __init__(self, input_size: int, bundles: Sequence[str], has_bundle_weights: bool) -> None:
        super().__init__()
        indices: dict[str, int] = {}
        pairs = [
            (indices.setdefault(feature, len(indices)), column)
            for column, bundle in enumerate(bundles or ["_"])
            for feature in bundle.split("|")
        ]
        features, owners = torch.tensor(pairs).T
        sizes = owners.bincount()
        self.member_features = nn.Buffer(features.contiguous(), persistent=False)
        self.member_offsets = nn.Buffer(sizes.cumsum(0) - sizes, persistent=False)
        self.bundles = nn.Linear(input_size, len(sizes)) if has_bundle_weights else None
        self.features = nn.Linear(input_size, len(indices), bias=not has_bundle_weights)

    @cached_property
    def _members(self) -> Tensor:
        """[feature, bundle]"""
        return self._sum_features(torch.eye(self.features.out_features).to(self.features.weight))

    def _sum_features(self, scores: Tensor) -> Tensor:
        table = scores.flatten(0, -2).T.contiguous()
        sums = nn.functional.embedding_bag(
            self.member_features, table, self.member_offsets, mode="sum"
        )
        return torch.unflatten(sums.T, 0, scores.shape[:-1])

    def forward(self, vectors: Tensor) -> Tensor:
        scores: Tensor = self.features(vectors)
        # With thousands of bundles, a dense product is only faster on a GPU.
        is_dense = scores.is_cuda or len(self.member_offsets) < MIN_SPARSE_BUNDLES
        scores = scores @ self._members if is_dense else self._sum_features(scores)
        return scores if self.bundles is None else scores + self.bundles(vectors)


def create_taggers(architecture: Architecture, vocabulary: Vocabulary, size: int) -> nn.ModuleDict:
    """Return a classifier over word vectors of `size` for each of TAG_COLUMNS."""

    def create_tagger(column: str) -> nn.Module:
        class_count = max(1, vocabulary.count_values(column))
        if column == "feats" and architecture.has_word_features:
            return FeatsTagger(size, vocabulary.values[column], not architecture.is_multilingual)
        if column == "lemma" and architecture.is_multilingual:
            return nn.Sequential(nn.Linear(size, LEMMA_RANK), nn.Linear(LEMMA_RANK, class_count))
        return nn.Linear(size, class_count)

    return nn.ModuleDict({column: create_tagger(column) for column in TAG_COLUMNS})
