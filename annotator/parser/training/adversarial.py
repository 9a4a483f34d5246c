"""Adversarial training (Miyato, Dai and Goodfellow 2017).

Each batch is run a second time, with each word's vector perturbed along the gradient of the loss.
The network can then no longer memorize sentences from small differences between words.
"""

from torch import Tensor, nn

from annotator.parser.modules.batch import EncoderState


def compute_perturbation(encoder_state: EncoderState, strength: float) -> Tensor:
    """Return the term to add to the encoder's inputs, whose gradient must have been computed.

    `strength` is the norm per word, relative to the root mean square norm in its sentence.
    """
    inputs, mask = encoder_state.inputs.detach(), encoder_state.input_mask[..., None]
    assert encoder_state.inputs.grad is not None
    squares = (inputs * mask).square().sum((1, 2), keepdim=True) / mask.sum(1, keepdim=True)
    perturbation = (
        strength * squares.sqrt() * nn.functional.normalize(encoder_state.inputs.grad, dim=2)
    )
    perturbation[:, 0] = 0  # The root is the same in every sentence.
    return perturbation
