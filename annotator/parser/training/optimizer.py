"""AdamW with gradient clipping, on torch's functional interface.

`torch.optim.Optimizer` imports the compiler stack, which takes seconds and is not used.
"""

from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

MAX_GRADIENT_NORM = 1.0


class AdamW:
    def __init__(self) -> None:
        # By peak learning rate and weight decay: parameter, gradient, both moments, step count.
        self._groups: dict[tuple[float, float], list[tuple[Tensor, ...]]] = defaultdict(list)

    def add_parameter(self, weights: nn.Parameter, peak_rate: float, weight_decay: float) -> None:
        """Train `weights` unless they are frozen. Only matrices decay."""
        if weights.requires_grad:
            # A permanent dense gradient, into which sparse ones accumulate too.
            weights.grad, *moments = (torch.zeros_like(weights) for _ in range(3))
            state = weights, weights.grad, *moments, weights.new_zeros(())
            self._groups[peak_rate, weight_decay * (weights.dim() > 1)].append(state)

    @torch.no_grad()
    def apply_gradients(self, rate_factor: float) -> None:
        """Take a step at `rate_factor` times each peak learning rate, and zero the gradients."""
        all_gradients = [state[1] for states in self._groups.values() for state in states]
        norm = nn.utils.get_total_norm(all_gradients, foreach=True)
        divisor = (norm / MAX_GRADIENT_NORM).clamp(min=1)
        for (rate, decay), states in self._groups.items():
            weights, gradients, means, variances, steps = map(list, zip(*states, strict=True))
            adamw(
                *(weights, gradients, means, variances, [], steps),
                fused=True,
                grad_scale=divisor,
                amsgrad=False,
                beta1=0.9,
                beta2=0.98,
                lr=rate * rate_factor,
                weight_decay=decay,
                eps=1e-8,
                maximize=False,
            )
        torch._foreach_zero_(all_gradients)
