"""Refines the BiLSTM's input vectors so that they explain the pins.

A network trained on little text makes few errors on that text, so its second pass has seen few
corrections. This step needs no training: one gradient step moves the words' vectors in the
direction that best explains the pins, and the predictions that depended on them move too. It
would triple the time of a transformer, which gains least, so only the BiLSTM uses it.
"""

import torch

from annotator.parser.modules.batch import Cells, EncoderInput, EncoderState, sum_cross_entropy
from annotator.parser.modules.network import Network

STEP_SIZE = 1.1  # relative to the variance of a word's vector
TEMPERATURE = 2.0


def refine_encoder_state(network: Network, state: EncoderState, pins: Cells) -> EncoderState:
    if network.architecture.transformer:
        return state
    spelling = state.spelling.detach().requires_grad_()
    batch = EncoderInput(state.words, spelling)
    # cuDNN computes an LSTM's gradients only in training mode.
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        scores = network.score_first_pass(network.encoder.run_lower_layers(batch))
        labels = network.labels(scores.vectors, scores.complete_heads(pins))
        loss = (
            sum_cross_entropy(scores.arcs / TEMPERATURE, pins["head"])
            + sum_cross_entropy(labels, pins["deprel"])
            + sum_cross_entropy(scores.tags["upos"] / TEMPERATURE, pins["upos"])
        )
        (gradient,) = torch.autograd.grad(loss, spelling)
    is_word = state.words.is_word[..., None]
    variance = (spelling.square() * is_word).mean(2, True).sum(1, True) / is_word.sum(1, True)
    return network.encoder.run_lower_layers(batch, -STEP_SIZE * variance * gradient)
