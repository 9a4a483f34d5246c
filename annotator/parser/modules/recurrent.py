"""The encoder without pretrained weights: a BiLSTM over the words' spelling features."""

import torch
from torch import Tensor, nn

from annotator.parser.modules.architecture import Architecture
from annotator.parser.modules.batch import EncoderInput, EncoderState, gather_vectors

WORD_DROPOUT = 0.04


class BiLSTM(nn.Module):
    """Two one-way LSTMs: padding stays at the end for both, and no slow packing is needed."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(input_size, size // 2, batch_first=True)
        self.backwards = nn.LSTM(input_size, size // 2, batch_first=True)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        positions = torch.arange(mask.shape[1], device=mask.device)
        mirror = (mask.sum(1, keepdim=True) - 1 - positions) % mask.shape[1]
        backwards = gather_vectors(self.backwards(gather_vectors(states, mirror))[0], mirror)
        return torch.cat([self.forwards(states)[0], backwards], -1)


class RecurrentEncoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.size, self.dropout = architecture.recurrent_size, architecture.dropout
        self.layers = nn.ModuleList(
            BiLSTM(self.size if depth else architecture.spelling_size, self.size)
            for depth in range(architecture.recurrent_layers)
        )
        self.spelling_out = nn.Linear(architecture.spelling_size, self.size, bias=False)

    def run_lower_layers(
        self, batch: EncoderInput, perturbation: Tensor | float = 0
    ) -> EncoderState:
        inputs = spelling = batch.spelling + perturbation
        is_word = batch.words.is_word
        starts = torch.arange(is_word.shape[1], device=is_word.device).expand_as(is_word)
        mask = is_word | (starts == 0)
        if self.training:
            spelling = spelling * (torch.rand_like(spelling[..., :1]) > WORD_DROPOUT)
        states = self.layers[0](self._apply_dropout(spelling), mask)
        for layer in self.layers[1:-1]:
            states = states + layer(self._apply_dropout(states), mask)
        return EncoderState(batch.words, inputs, mask, states, mask, starts, spelling)

    def run_upper_layers(self, state: EncoderState, messages: Tensor | None) -> Tensor:
        """Return word vectors [B, N, size]. `messages` about pins have the same shape."""
        states = self._apply_dropout(state.states)
        if messages is not None:
            states = states + messages
        states = states + self.layers[-1](states, state.mask)
        vectors: Tensor = states + self.spelling_out(state.spelling)
        return vectors

    def _apply_dropout(self, states: Tensor) -> Tensor:
        """Use one dropout mask for a whole sentence (Gal and Ghahramani 2016)."""
        if not self.training:
            return states
        return states * nn.functional.dropout(torch.ones_like(states[:, :1]), self.dropout)
