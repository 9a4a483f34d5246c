"""Products of large matrices in bfloat16, on processors that multiply it natively.

That about doubles a transformer's speed. The BiLSTM's matrices are too small to gain.
"""

import torch
from torch import nn


def has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def enable_autocast(device: torch.device, is_enabled: bool = True) -> torch.autocast:
    return torch.autocast(
        device.type, torch.bfloat16, enabled=is_enabled and has_native_bfloat16(device)
    )


def convert_to_bfloat16(layers: nn.Module) -> None:
    """Convert once what `enable_autocast` would at each call. This rules out training."""
    for module in layers.modules():
        if isinstance(module, nn.Linear) and has_native_bfloat16(module.weight.device):
            module.to(torch.bfloat16)
