"""Averages an adapted multilingual network with a BiLSTM that was trained from scratch.

In a language that the pretrained encoder does not know, the two make different errors.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from annotator.parser.example import Example
from annotator.parser.modules.arc_scorers import MASKED_SCORE
from annotator.parser.modules.network import Network, SlotScorer
from annotator.parser.modules.scores import Scores
from annotator.parser.modules.two_pass import TwoPassScorer

COMPANION_WEIGHT = 0.5
MIN_LOG_PROBABILITY = -12.0  # also that of a class that the companion does not know
COLUMNS = ("upos", "xpos", "feats", "deprel")


class EnsembleScorer(TwoPassScorer):
    """Its word vectors are the two networks' vectors, concatenated."""

    def __init__(self, network: Network, companion: Network) -> None:
        super().__init__(network)
        self._companion = TwoPassScorer(companion.to(network.device))
        self._sizes = [network.encoder.size, companion.encoder.size]
        # Per column, the index in `network` of each of the companion's classes.
        self._class_indices = {
            column: torch.tensor([network.vocabulary.indices[column][value] for value in values])
            for column in COLUMNS
            if (values := companion.vocabulary.values[column])
        }

    def score_examples(self, examples: Sequence[Example]) -> Scores:
        own, other = super().score_examples(examples), self._companion.score_examples(examples)
        arcs = _average_logits(own.arcs, other.arcs).masked_fill(
            own.arcs <= MASKED_SCORE, MASKED_SCORE
        )
        tags = {
            c: self._average_classes(c, logits, other.tags[c]) for c, logits in own.tags.items()
        }
        return Scores(own.words, torch.cat([own.vectors, other.vectors], -1), arcs, tags)

    def score_labels(self, vectors: Tensor, heads: Tensor) -> Tensor:
        own, other = torch.split(vectors, self._sizes, -1)
        return self._average_classes(
            "deprel", super().score_labels(own, heads), self._companion.score_labels(other, heads)
        )

    def prepare_transitions(self, scores: Scores) -> SlotScorer:
        own, other = torch.split(scores.vectors, self._sizes, -1)
        score_own = super().prepare_transitions(scores._replace(vectors=own))
        score_other = self._companion.prepare_transitions(scores._replace(vectors=other))
        return lambda *slots: torch.lerp(score_own(*slots), score_other(*slots), COMPANION_WEIGHT)

    def _average_classes(self, column: str, own: Tensor, other: Tensor) -> Tensor:
        if column not in self._class_indices:
            return own
        aligned = torch.full_like(own, MIN_LOG_PROBABILITY)
        indices = self._class_indices[column].to(own.device)
        aligned[..., indices] = other.log_softmax(-1).clamp(min=MIN_LOG_PROBABILITY)
        return _average_logits(own, aligned)


def create_scorer(network: Network) -> TwoPassScorer:
    return (
        EnsembleScorer(network, *network.companions)
        if network.companions
        else TwoPassScorer(network)
    )


def _average_logits(own: Tensor, other: Tensor) -> Tensor:
    return torch.lerp(own.log_softmax(-1), other.log_softmax(-1), COMPANION_WEIGHT)
