"""Training pins: a simulated user corrects the errors of the network's first pass."""

import torch
from torch import Tensor

from annotator.parser.modules.batch import Cells
from annotator.parser.modules.constraint_encoder import FirstPassOutput
from annotator.parser.vocabulary import UNKNOWN

# The fraction of sentences for each way in which users work.
OUT_OF_ORDER = 0.2
CONFIRMING = 0.1  # right arcs are pinned as well, as in a partly annotated file
DRAGGING = 0.15  # heads without labels
RELABELLING = 0.1  # labels without heads, where the head is right
RETAGGING = 0.12
ALL_TAGGED = 0.04


def simulate_pins(first_pass: FirstPassOutput, gold: Cells) -> Cells:
    """Return the pins at a random moment of correcting each sentence."""
    heads = gold["head"]
    wrong_head, wrong_label, wrong_tag = (
        (getattr(first_pass, column).argmax(-1) != gold[column]) & (gold[column] != UNKNOWN)
        for column in ("head", "deprel", "upos")
    )
    wrong = wrong_head | wrong_label

    def sample_per_sentence() -> Tensor:
        return torch.rand(len(heads), 1, device=heads.device)

    def sample_per_word() -> Tensor:
        return torch.rand(heads.shape, device=heads.device)

    in_order = wrong.cumsum(1) <= (wrong.sum(1, keepdim=True) * sample_per_sentence()).ceil()
    fixed = wrong & torch.where(
        sample_per_sentence() < OUT_OF_ORDER, sample_per_word() < 0.5, in_order
    )
    fixed |= (sample_per_sentence() < CONFIRMING) & (sample_per_word() < sample_per_sentence())
    pinned = {
        "head": fixed & ~((sample_per_sentence() < RELABELLING) & ~wrong_head),
        "deprel": fixed & ~((sample_per_sentence() < DRAGGING) & wrong_head),
        "upos": (wrong_tag & (sample_per_sentence() < RETAGGING))
        | (sample_per_sentence() < ALL_TAGGED),
    }
    return {column: gold[column].masked_fill(~mask, UNKNOWN) for column, mask in pinned.items()}
