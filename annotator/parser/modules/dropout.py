"""Dropout that is fast on a CPU, where torch's own spends its time drawing random numbers."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Takes eight decisions from each random number, so `rate` is rounded to steps of 1/256."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = round(256 * rate)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        if values.is_cuda:
            return nn.functional.dropout(values, self.threshold / 256)
        count = values.numel()
        draws = torch.empty(count // 8 + 1, dtype=torch.int64)
        octets = draws.random_(-(2**63), None).view(torch.uint8)[:count].view(values.shape)
        return values * octets.float().ge_(self.threshold).mul_(256 / (256 - self.threshold))
