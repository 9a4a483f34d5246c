"""The types in which the scorers report to the ranking."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Numbers = NDArray[np.integer]
type Mask = NDArray[np.bool_]

type WordLocation = tuple[int, int]
"""A sentence index and a word number."""

MAX_EXAMPLE_COUNT = 5
MIN_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Evidence:
    kind: str
    reason: str
    examples: tuple[WordLocation, ...] = ()
    """Words in other sentences that support the reason."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """The values that this evidence proposes for the word, by column."""


class Signal(NamedTuple):
    """One input of the ranking. `explain` is called only for the nodes that are reported."""

    values: Floats
    """One value per node; 0 is no evidence."""
    explain: Callable[[int], Evidence | None] | None = None


type Signals = dict[str, Signal]


def compute_surprisal(probabilities: Floats) -> Floats:
    return np.asarray(-np.log(np.minimum(probabilities + MIN_PROBABILITY, 1)), np.float32)


def compute_log(probabilities: Floats) -> Floats:
    return np.log(probabilities + np.float32(MIN_PROBABILITY))


def format_frequency(count: float) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(int(count)) or f"{int(count):,} times"
